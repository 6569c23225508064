package cli

// What a command does when a signal would end it.

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// interruptible gives a command the time to clean up after one signal. A second one ends it.
func interruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE}
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, signals...)
	context.AfterFunc(ctx, func() { signal.Reset(os.Interrupt, syscall.SIGTERM) })
	return ctx, stop
}

// warnIfInterrupted prints a warning if Ctrl-C comes before done is called.
// The command still dies of the signal, so that a shell's loop ends with it.
func (a *app) warnIfInterrupted(warning error) (done func()) {
	if signal.Ignored(os.Interrupt) { // as in a script's background job
		return func() {}
	}
	interrupts, spared := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(interrupts, os.Interrupt)
	go func() {
		if _, interrupted := <-interrupts; !interrupted {
			close(spared)
			return
		}
		signal.Reset(os.Interrupt)
		a.warn(warning)
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT) // a process may always signal itself
	}()
	return func() {
		signal.Stop(interrupts)
		close(interrupts)
		<-spared
	}
}
