// Package sshtest runs a real sshd for tests, on loopback, with keys and
// configuration of its own. Links to it pass through a cable that a test can cut.
package sshtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
)

// A Server is an sshd, started for each connection as inetd would.
type Server struct {
	t        testing.TB
	dir      string
	listener net.Listener
	work     sync.WaitGroup

	mu       sync.Mutex
	cut      bool
	dropping bool
	dropped  int
	conns    []net.Conn
}

// Start starts a server. Call it after berthtest.New, so that it ends first.
func Start(t testing.TB) *Server {
	t.Helper()
	need.Program(t, sshd)
	s := &Server{t: t, dir: t.TempDir()}
	for _, key := range []string{"host", "user"} {
		if out, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(s.dir, key)).CombinedOutput(); err != nil {
			t.Fatalf("ssh-keygen: %v: %s", err, out)
		}
	}
	if os.Geteuid() == 0 {
		s.check(os.MkdirAll("/run/sshd", 0o755)) // which sshd insists on, and only its service makes
	}
	hostKey, err := os.ReadFile(filepath.Join(s.dir, "host.pub"))
	s.check(err)
	ssh, err := exec.LookPath("ssh")
	s.check(err)
	s.write("known_hosts", "test %s", hostKey)
	s.write("sshd_config", "HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/user.pub\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nPermitUserRC no\nSetEnv HOME=%[1]s\n", s.dir)
	s.write("ssh_config", "HostName 127.0.0.1\nHostKeyAlias test\nUserKnownHostsFile %[1]s/known_hosts\nIdentityFile %[1]s/user\nIdentitiesOnly yes\nKexAlgorithms curve25519-sha256\n", s.dir)
	s.write("ssh", "#!/bin/sh\nexec %s -F %s/ssh_config \"$@\"\n", ssh, s.dir) // it finds ~ in /etc/passwd, not in HOME

	s.listener, err = net.Listen("tcp", "127.0.0.1:0")
	s.check(err)
	s.work.Go(func() {
		for conn, err := s.listener.Accept(); err == nil; conn, err = s.listener.Accept() {
			s.work.Go(func() { s.serve(conn) })
		}
	})
	t.Cleanup(func() {
		s.listener.Close()
		s.Cut()
		s.work.Wait()
	})
	return s
}

const sshd = "/usr/sbin/sshd"

func (s *Server) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *Server) write(name, format string, args ...any) {
	s.check(os.WriteFile(filepath.Join(s.dir, name), fmt.Appendf(nil, format, args...), 0o700))
}

// Reach gives from an ssh that knows this server, and returns the address at
// which it finds to. Call it before the first command of from.
func (s *Server) Reach(from, to *berthtest.Berth) string {
	me, err := user.Current()
	s.check(err)
	name := "berth-" + filepath.Base(to.Dir)
	s.write(name, "#!/bin/sh\nexport HOME=%s SHELL=/bin/sh GORACE='atexit_sleep_ms=0 log_path=%[1]s/race' PATH=%s:'%s'\ncd && exec %s \"$@\"\n",
		to.Dir, filepath.Dir(to.Binary), os.Getenv("PATH"), to.Binary)
	from.Env = append(from.Env, "PATH="+s.dir+":"+filepath.Dir(from.Binary)+":"+os.Getenv("PATH"))
	return fmt.Sprintf("ssh://%s@%s?berth=%s&home=%s", me.Username, s.listener.Addr(), filepath.Join(s.dir, name), to.Home)
}

func (s *Server) serve(conn net.Conn) {
	defer conn.Close()
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	syscall.CloseOnExec(pair[0])
	syscall.CloseOnExec(pair[1])
	syscall.ForkLock.RUnlock()
	if err != nil {
		s.t.Error(err)
		return
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "cable"), os.NewFile(uintptr(pair[1]), "sshd")
	inner, err := net.FileConn(ours)
	ours.Close()
	cmd := exec.Command(sshd, "-i", "-e", "-f", filepath.Join(s.dir, "sshd_config"))
	cmd.Stdin, cmd.Stdout, cmd.Env = theirs, theirs, []string{}
	s.mu.Lock()
	if err == nil && !s.cut {
		s.conns, err = append(s.conns, conn, inner), cmd.Start()
	}
	s.mu.Unlock()
	if theirs.Close(); err != nil {
		s.t.Error(err)
		return
	}
	s.work.Go(func() { s.carry(inner, conn) })
	if s.carry(conn, inner); cmd.Process != nil {
		_ = cmd.Wait() // a cut link is a failure to it
	}
}

func (s *Server) carry(to, from net.Conn) {
	defer to.Close()
	for buf := make([]byte, 32<<10); ; {
		n, err := from.Read(buf)
		s.mu.Lock()
		if s.dropping {
			s.dropped, n = s.dropped+n, 0
		}
		s.mu.Unlock()
		if _, failed := to.Write(buf[:n]); err != nil || failed != nil {
			return
		}
	}
}

// Freeze has the cable swallow all that either side sends, and tell neither.
func (s *Server) Freeze() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropping, s.dropped = true, 0
}

// Swallowed returns how many bytes were lost since Freeze.
func (s *Server) Swallowed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dropped
}

// Cut ends every link, and refuses new ones until Mend.
func (s *Server) Cut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		conn.Close()
	}
	s.cut, s.conns = true, nil
}

// Mend undoes Cut, and with it a Freeze that came before.
func (s *Server) Mend() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cut, s.dropping = false, false
}
