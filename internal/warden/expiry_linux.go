package warden

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// at calls f when the wall clock reaches t. Go's timers would not count the time that the machine sleeps.
func at(t time.Time, f func()) error {
	when, err := unix.TimeToTimespec(t)
	if err != nil {
		return err
	}
	fd, err := unix.TimerfdCreate(unix.CLOCK_REALTIME, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK)
	if err != nil {
		return os.NewSyscallError("timerfd_create", err)
	}
	timer := os.NewFile(uintptr(fd), "expiry")
	if err := unix.TimerfdSettime(fd, unix.TFD_TIMER_ABSTIME, &unix.ItimerSpec{Value: when}, nil); err != nil {
		timer.Close()
		return os.NewSyscallError("timerfd_settime", err)
	}
	go func() {
		defer timer.Close()
		_, _ = timer.Read(make([]byte, 8)) // a timer that fails must not let the sandbox run on
		f()
	}()
	return nil
}
