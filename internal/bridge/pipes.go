package bridge

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

const (
	maxLine = 64 << 20
	// maxStray is how many lines in a row may be no part of the protocol. Some agents print a banner.
	maxStray = 20
)

// An object is a JSON object.
type object = map[string]any

// pipes carry JSON objects, one a line, to and from an agent.
type pipes struct {
	lines *bufio.Scanner
	notes *transcript

	mu sync.Mutex // held to write
	in io.WriteCloser
}

func newPipes(output io.Reader, notes *transcript) *pipes {
	p := &pipes{lines: bufio.NewScanner(output), notes: notes}
	p.lines.Buffer(nil, maxLine+len("\n"))
	return p
}

// Write sends whole lines. It blocks while the agent does not read.
func (p *pipes) Write(lines []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.in.Write(lines)
}

// send fails only if the agent did not get the whole line.
func (p *pipes) send(message object) error { return json.NewEncoder(p).Encode(message) }

// reply is send for the listener, which must never wait for the agent to read.
// An agent that has gone needs no reply.
func (p *pipes) reply(message object) { go func() { _ = p.send(message) }() }

// listen calls hear with each object, until that fails or the output ends.
func (p *pipes) listen(hear func(line []byte) error) error {
	for stray := 0; p.lines.Scan(); {
		line := bytes.TrimSpace(p.lines.Bytes())
		switch {
		case len(line) == 0:
		case line[0] == '{' && json.Valid(line):
			stray = 0
			if err := hear(line); err != nil {
				return err
			}
		case stray == maxStray:
			return fmt.Errorf("after %d such lines it prints %.80q, which is not its protocol; check its command and --agent", maxStray, line)
		default:
			stray++
			p.notes.stray(string(line))
		}
	}
	if errors.Is(p.lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("it printed a line over the limit of %d MiB", maxLine>>20)
	}
	return p.lines.Err()
}

// decode fills in what fits of valid JSON. Messages that a driver has no use
// for give the same fields other types, which is no error.
func decode[T any](data []byte) (v T) {
	_ = json.Unmarshal(data, &v)
	return v
}
