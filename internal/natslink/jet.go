package natslink

// The few JetStream requests that berth makes. The jetstream package would
// create consumers, which a node may not, and add to every holder's start.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
)

// A jetError is JetStream's refusal.
type jetError struct {
	Code        int    `json:"err_code"`
	Description string `json:"description"`
}

func (e *jetError) Error() string { return "JetStream says: " + e.Description }

// The codes of a jetError that are handled.
const (
	noStream        = 10059
	wrongRevision   = 10071
	revisionPending = 10164 // an earlier write is still being replicated
)

func refused(err error, code int) bool {
	e, ok := errors.AsType[*jetError](err)
	return ok && e.Code == code
}

// A jet is a connection to JetStream.
type jet struct {
	*nats.Conn
	scoped bool // it is in a node's account
}

func (j jet) local(subject string) string {
	if j.scoped {
		return imported(subject)
	}
	return subject
}

// An answer has what berth reads of any JetStream response.
type answer struct {
	Error *jetError
	Seq   uint64
	State struct{ Subjects map[string]int }
}

func (j jet) request(ctx context.Context, m *nats.Msg) (*nats.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	m.Subject = j.local(m.Subject)
	return j.RequestMsgWithContext(ctx, m)
}

// put stores a message, or makes any other request that JSON answers.
func (j jet) put(ctx context.Context, subject string, header nats.Header, data []byte) (a answer, err error) {
	m, err := j.request(ctx, &nats.Msg{Subject: subject, Header: header, Data: data})
	if err == nil {
		err = json.Unmarshal(m.Data, &a)
	}
	if err == nil && a.Error != nil {
		err = a.Error
	}
	return a, err
}

func (j jet) call(ctx context.Context, subject string, params any) (answer, error) {
	return j.put(ctx, subject, nil, encode(params))
}

// deletion returns the header that deletes a key.
func deletion() nats.Header { return nats.Header{"KV-Operation": {"DEL"}} }

// A stored is the last message of a subject. With none, it is zero.
type stored struct {
	subject  string // as a header has it, and so as its writer likes
	data     []byte
	revision uint64
	at       time.Time // by the server's clock
}

// get may be answered by a replica that is a moment behind.
func (j jet) get(ctx context.Context, stream, subject string) (s stored, err error) {
	m, err := j.request(ctx, &nats.Msg{Subject: getSubject(stream, subject)})
	if err != nil || m.Header.Get("Status") == "404" {
		return s, err
	}
	s.subject, s.data, s.revision = m.Header.Get("Nats-Subject"), m.Data, revision(m)
	if s.at, err = time.Parse(time.RFC3339Nano, m.Header.Get("Nats-Time-Stamp")); err != nil {
		return s, fmt.Errorf("JetStream says: %.80s", m.Header.Get("Description"))
	}
	return s, nil
}

func revision(m *nats.Msg) uint64 {
	n, _ := strconv.ParseUint(m.Header.Get("Nats-Sequence"), 10, 64)
	return n
}

func (j jet) getKey(ctx context.Context, bucket, node string) (stored, error) {
	return j.get(ctx, bucketStream(bucket), key(bucket, node))
}

// nodes returns the names that have ever been present.
func (j jet) nodes(ctx context.Context) (names []string, err error) {
	a, err := j.call(ctx, streamAPI("INFO", bucketStream(presenceBucket)), map[string]string{"subjects_filter": key(presenceBucket, "*")})
	for subject := range a.State.Subjects {
		names = append(names, subject[len(key(presenceBucket, "")):])
	}
	return names, err
}

// create makes the streams that are missing.
func (j jet) create(ctx context.Context, all []stream) error {
	for _, s := range all {
		_, err := j.put(ctx, streamAPI("INFO", s.Name), nil, nil)
		if refused(err, noStream) {
			_, err = j.call(ctx, streamAPI("CREATE", s.Name), s)
		}
		if err != nil {
			return fmt.Errorf("cannot create the stream %s: %w", s.Name, err)
		}
	}
	return nil
}

func encode(v any) []byte {
	text, _ := json.Marshal(v) // it is plain data
	return text
}
