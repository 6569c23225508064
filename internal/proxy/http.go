package proxy

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/berth/berth/wire"
)

const (
	maxHead = 64 << 10        // bytes before the body of a request or a response
	linger  = 2 * time.Second // for a client to read its last answer
)

// A reader reads HTTP messages whose heads are bounded.
type reader struct {
	*bufio.Reader
	limit io.LimitedReader
}

func newReader(src io.Reader) *reader {
	r := &reader{limit: io.LimitedReader{R: src}}
	r.Reader = bufio.NewReader(&r.limit)
	return r
}

var errLongHead = fmt.Errorf("the headers pass the limit of %d bytes", maxHead)

func readHead[T any](r *reader, read func(*bufio.Reader) (T, error)) (T, error) {
	r.limit.N = int64(maxHead - r.Buffered())
	message, err := read(r.Reader)
	if err != nil && r.limit.N == 0 {
		err = errLongHead
	}
	r.limit.N = math.MaxInt64
	return message, err
}

// serveHTTP serves one client of the proxy. Each of its requests is checked and
// dialled anew, so an earlier one opens nothing for a later one.
func (p *Proxy) serveHTTP(ctx context.Context, client net.Conn) {
	for in := newReader(client); p.serveRequest(ctx, client, in); {
	}
	// Closing with unread bytes would reset the connection, and lose the answer.
	hangUp(client)
	_, _ = io.Copy(io.Discard, client)
}

func hangUp(client net.Conn) {
	closeWrite(client)
	_ = client.SetReadDeadline(time.Now().Add(linger)) // fails only once it is closed
}

// serveRequest reports whether another request may follow.
func (p *Proxy) serveRequest(ctx context.Context, client net.Conn, in *reader) bool {
	req, err := readHead(in, http.ReadRequest)
	switch {
	case errors.Is(err, io.EOF):
		return false
	case errors.Is(err, errLongHead):
		answer(client, http.StatusRequestHeaderFieldsTooLarge, err.Error())
		return false
	case err != nil:
		answer(client, http.StatusBadRequest, "this is the sandbox's HTTP proxy, and that was not an HTTP request")
		return false
	}
	target, err := targetOf(req)
	if err != nil {
		answer(client, http.StatusBadRequest, err.Error())
		return false
	}
	server, err := p.guard.dial(ctx, target)
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		p.journal.add(refusal, time.Now())
		answer(client, http.StatusForbidden, p.advice(refusal))
		return false
	} else if err != nil {
		answer(client, http.StatusBadGateway, fmt.Sprintf("cannot reach %s: %v", target, err))
		return false
	}
	defer hold(ctx, server)()
	if req.Method != http.MethodConnect {
		return exchange(client, in, req, server)
	}
	if _, err := io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n"); err == nil {
		join(client, in, server)
	}
	return false
}

func targetOf(req *http.Request) (Rule, error) {
	switch {
	case req.ProtoMajor != 1:
	case req.Method == http.MethodConnect:
		return parseTarget(req.RequestURI, 0)
	case req.URL.Scheme == "http":
		return parseTarget(req.URL.Host, 80)
	}
	return Rule{}, wire.Errorf(wire.CodeInvalidArgument, "this is the sandbox's proxy: ask it for a whole http:// URL, or use CONNECT, as https needs")
}

func (p *Proxy) advice(r *Refusal) string {
	if r.Fix() == "" || p.plugin {
		return r.PluginAdvice(p.name)
	}
	return fmt.Sprintf("%v. Outside the sandbox, run: berth sandbox allow %s %s (or start it with --allow %[3]s)", r, p.name, r.Needs.quoted())
}

// answer is the proxy's own last word. The text is in the status line too, which is all that many clients show.
func answer(client net.Conn, status int, text string) {
	text = "berth: " + strings.Map(func(r rune) rune {
		if r < ' ' || r > '~' {
			return '?'
		}
		return r
	}, text)
	fmt.Fprintf(client, "HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\nContent-Length: %d\r\nConnection: close\r\n\r\n%[2]s\n", status, text, len(text)+1)
}

func answerBusy(client net.Conn) {
	answer(client, http.StatusServiceUnavailable, fmt.Sprintf("the sandbox has %d connections open, which is the limit", maxConnections))
}

// What a connection is good for after a response.
type sequel int

const (
	nothing sequel = iota
	nextRequest
	otherProtocol
)

// exchange passes on one request and its response, which may overlap. It reports whether another may follow.
func exchange(client net.Conn, in *reader, req *http.Request, server net.Conn) bool {
	after, done := make(chan sequel, 1), make(chan struct{})
	go func() {
		defer close(done)
		next := relayResponse(client, req, server)
		after <- next
		if next == otherProtocol {
			pour(client, server, server)
			return
		}
		server.Close()
		if next == nothing {
			hangUp(client)
		}
	}()
	defer func() { <-done }()

	err := sendRequest(server, req)
	if err == nil {
		_, err = in.Peek(1) // so that the server learns of a client that has left
	}
	if err != nil {
		closeWrite(server)
		return false
	}
	next := <-after
	if next == otherProtocol {
		pour(server, client, in)
	}
	return next == nextRequest
}

// sendRequest writes req for its server. The Host is the one that was checked, and the body is framed anew.
func sendRequest(server io.Writer, req *http.Request) error {
	for _, name := range []string{"Host", "Proxy-Authorization", "Proxy-Connection"} {
		req.Header.Del(name)
	}
	chunked := len(req.TransferEncoding) > 0
	if chunked {
		req.Header.Set("Transfer-Encoding", "chunked")
	}
	head := bytes.NewBuffer(fmt.Appendf(nil, "%s %s %s\r\nHost: %s\r\n", req.Method, req.URL.RequestURI(), req.Proto, req.URL.Host))
	_ = req.Header.Write(head) // a Buffer takes all
	head.WriteString("\r\n")
	if _, err := head.WriteTo(server); err != nil {
		return err
	}
	if !chunked {
		_, err := io.Copy(server, req.Body)
		return err
	}
	if _, err := io.Copy(chunkWriter{server}, req.Body); err != nil {
		return err
	}
	head.WriteString("0\r\n")
	_ = req.Trailer.Write(head)
	head.WriteString("\r\n")
	_, err := head.WriteTo(server)
	return err
}

type chunkWriter struct{ w io.Writer }

func (c chunkWriter) Write(p []byte) (int, error) {
	if _, err := fmt.Fprintf(c.w, "%x\r\n%s\r\n", len(p), p); err != nil {
		return 0, err
	}
	return len(p), nil
}

// relayResponse gives the client the server's bytes as they come, and reads along to find their end.
func relayResponse(client net.Conn, req *http.Request, server net.Conn) sequel {
	tee := &countingTee{r: server, w: client}
	out := newReader(tee)
	for {
		resp, err := readHead(out, func(r *bufio.Reader) (*http.Response, error) { return http.ReadResponse(r, req) })
		switch {
		case err != nil:
			if tee.n == 0 {
				answer(client, http.StatusBadGateway, "the connection to the server ended with no answer")
			}
			return nothing
		case resp.StatusCode == http.StatusSwitchingProtocols:
			return otherProtocol
		case resp.StatusCode >= http.StatusOK:
			sink := struct{ io.Writer }{io.Discard} // whose own ReadFrom takes small steps
			if _, err := io.Copy(sink, resp.Body); err != nil || resp.Close || req.Close || out.Buffered() > 0 {
				return nothing
			}
			return nextRequest
		}
	}
}

// A countingTee is an io.TeeReader that knows how much has passed.
type countingTee struct {
	r io.Reader
	w io.Writer
	n int64
}

func (t *countingTee) Read(p []byte) (int, error) {
	n, err := io.TeeReader(t.r, t.w).Read(p)
	t.n += int64(n)
	return n, err
}
