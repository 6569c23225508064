package sshlink

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"
)

// mark starts the line after which a link carries wire.
const mark = "berth-link "

// A greeting is the rest of that line.
type greeting struct {
	Dir   string `json:"dir,omitempty"`
	Error string `json:"error,omitempty"`
}

// abandoned is how long the far end of a link waits to hear a beat. sshd may take hours to notice.
const abandoned = time.Minute

// Serve is the far end of a link. It joins in and out to the daemon that dial reaches, until either side ends.
func Serve(in io.Reader, out io.Writer, dial func() (io.ReadWriteCloser, error)) error {
	var g greeting
	g.Dir, _ = os.Getwd() // without it, paths must be absolute
	daemon, failure := dial()
	if failure != nil {
		g.Error = failure.Error()
	} else {
		defer daemon.Close()
	}
	text, _ := json.Marshal(g) // it is plain data
	if _, err := fmt.Fprintf(out, "\n%s%s\n", mark, text); err != nil || failure != nil {
		return err
	}
	ended, silence := make(chan struct{}, 2), time.NewTimer(abandoned)
	pass := func(to io.Writer, from io.Reader) {
		_, _ = io.Copy(to, from) // the other end sees a broken link, however this one ends
		ended <- struct{}{}
	}
	go pass(out, daemon)
	go pass(daemon, io.TeeReader(in, heard{silence}))
	select {
	case <-ended:
	case <-silence.C:
	}
	return nil
}

type heard struct{ silence *time.Timer }

func (h heard) Write(p []byte) (int, error) {
	h.silence.Reset(abandoned)
	return len(p), nil
}
