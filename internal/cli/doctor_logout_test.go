package cli

import (
	"strings"
	"testing"
)

func TestLogoutAdviceLeadsToALingeringUnit(t *testing.T) {
	const (
		login = "0::/user.slice/user-1000.slice/session-3.scope\n"
		unit  = "0::/user.slice/user-1000.slice/user@1000.service/app.slice/berth.service\n"
		kills = "[Login]\nKillUserProcesses = yes\n"
	)
	for _, c := range []struct {
		cgroup, logind string
		lingers        bool
		advice         string
	}{
		{login, "#KillUserProcesses=yes\n", false, ""},
		{login, kills, true, "systemctl --user enable --now berth"},
		{unit, "", false, "loginctl enable-linger"},
		{unit, kills, true, ""},
	} {
		_, err := logoutAdvice(c.cgroup, c.logind, c.lingers)
		if (err == nil) != (c.advice == "") || err != nil && !strings.Contains(err.Error(), c.advice) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
