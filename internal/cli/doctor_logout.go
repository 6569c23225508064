package cli

import (
	"context"
	"fmt"
	"os"
	"os/user"
	"strings"

	"github.com/berth/berth/internal/launcher"
)

// checkLogout says whether new sessions outlive the user's logins. A file that is missing means no.
func (a *app) checkLogout(context.Context) (string, error) {
	pid, _ := a.home.DaemonPID()
	cgroup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
	logind, _ := os.ReadFile("/etc/systemd/logind.conf")
	account, err := user.Current()
	if err == nil {
		_, err = os.Stat("/var/lib/systemd/linger/" + account.Username)
	}
	return logoutAdvice(string(cgroup), string(logind), err == nil)
}

func logoutAdvice(cgroup, logind string, lingers bool) (string, error) {
	inUnit := strings.Contains(cgroup, "/"+launcher.Unit+"\n")
	switch {
	case inUnit && lingers:
		return "the daemon is in " + launcher.Unit + ", which outlives your logins", nil
	case inUnit:
		return "", caution("systemd ends " + launcher.Unit + " and its sessions at your last logout; run loginctl enable-linger")
	}
	for line := range strings.Lines(logind) {
		if strings.ReplaceAll(strings.TrimSpace(line), " ", "") == "KillUserProcesses=yes" {
			return "", caution("logind kills a login's processes at logout; run loginctl enable-linger, " +
				"and systemctl --user enable --now berth, with the unit from berth's archive or .deb")
		}
	}
	return "logind.conf does not kill a login's processes", nil
}
