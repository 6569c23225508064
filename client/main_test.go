package client_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// TestMain gives the examples a berth on PATH, and a home of their own.
func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "berth-example")
	check(err)
	defer os.RemoveAll(dir)
	berth := filepath.Join(dir, "berth")
	build := exec.Command("go", "build", "-o", berth, "-ldflags", "-w", "github.com/berth/berth/cmd/berth")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(build.Run())
	check(os.Setenv("PATH", dir+":"+os.Getenv("PATH")))
	check(os.Setenv("HOME", dir))
	check(os.Setenv("SHELL", "/bin/sh"))
	check(os.Setenv("BERTH_HOME", filepath.Join(dir, "state")))
	defer func() { check(exec.Command(berth, "daemon", "stop").Run()) }()
	m.Run()
}
