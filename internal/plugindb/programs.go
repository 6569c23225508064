package plugindb

// Finding the machine's PostgreSQL programs.

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// oldestVersion is the first with DROP DATABASE … FORCE and gen_random_uuid.
const oldestVersion = 13

// places are where packages put the programs without adding them to PATH.
var places = []string{
	"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/lib*/postgresql*/bin", "/usr/libexec/postgresql*", "/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin", "/Applications/Postgres.app/Contents/Versions/*/bin",
}

// programs are a folder that has initdb and postgres.
type programs struct {
	dir     string
	version int // the major one
}

// findPrograms returns the version that wrote the data in dir, or without any, the newest.
// If configured is not "", it looks nowhere else.
func findPrograms(ctx context.Context, configured, dir string) (best programs, err error) {
	candidates, where := []string{configured}, "in "+configured+", which programs in [database] of config.toml names"
	if configured == "" {
		candidates, where = filepath.SplitList(os.Getenv("PATH")), "on this machine"
		for _, pattern := range places {
			matches, _ := filepath.Glob(pattern) // the patterns are valid
			candidates = append(candidates, matches...)
		}
	}
	stamp, _ := os.ReadFile(filepath.Join(dir, "data", "PG_VERSION")) // there may be no data yet
	needed, _ := strconv.Atoi(strings.TrimSpace(string(stamp)))
	for _, candidate := range candidates {
		if v := versionIn(ctx, candidate); v >= oldestVersion && v > best.version && (needed == 0 || v == needed) {
			best = programs{candidate, v}
		}
	}
	switch {
	case best.dir != "":
		return best, nil
	case needed != 0:
		return best, fmt.Errorf("the data in %s needs PostgreSQL %d, which is not %s; install that version, or convert the data with pg_upgrade", dir, needed, where)
	}
	return best, fmt.Errorf("there is no PostgreSQL %d or later %s; install it (apt install postgresql, dnf install postgresql-server "+
		"or brew install postgresql), or set url in [database] of config.toml", oldestVersion, where)
}

// versionIn returns 0 unless a folder has both programs.
func versionIn(ctx context.Context, dir string) (version int) {
	if _, err := os.Stat(filepath.Join(dir, "initdb")); err != nil || !filepath.IsAbs(dir) {
		return 0
	}
	out, _ := exec.CommandContext(ctx, filepath.Join(dir, "postgres"), "--version").Output() // a failure prints no version
	_, _ = fmt.Sscanf(string(out), "postgres (PostgreSQL) %d", &version)
	return version
}
