package plugin

// A worker's life, from the first message to the last.

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"reflect"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/berth/berth/wire"
)

const shutdownTimeout = 10 * time.Second

// Run serves the host on standard input and output, until [Shutdown], EOF or
// SIGTERM. The program should then exit.
//
// Run keeps both streams to itself. From then on, what the program or its children
// print to standard output goes to standard error, which the host logs.
func (w *Worker) Run() error {
	in, out, err := takeStdio()
	if err != nil {
		return fmt.Errorf("take over standard input and output: %w", err)
	}
	// End any line that the program began before now.
	if _, err := out.WriteString("\n"); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	return w.Serve(ctx, stdio{in, out})
}

type stdio struct {
	io.Reader
	io.WriteCloser
}

// Serve is [Worker.Run] on any stream, which it closes. It also stops when ctx
// ends. The error is that of the [Shutdown] handler.
func (w *Worker) Serve(ctx context.Context, stream io.ReadWriteCloser) error {
	lifetime, stop := context.WithCancel(ctx)
	defer stop()
	s := &session{worker: w, stop: stop, connected: make(chan struct{})}
	// Unlike a host's calls, a worker's do not wait for earlier notifications, or a
	// slow event handler would hold up every tool.
	conn := newConn(stream, s.serve, wire.Limits{}, &wire.Dialect{Lane: lane})
	defer conn.Close()
	s.host = &Host{conn: conn, lifetime: lifetime, session: s}
	close(s.connected)

	select {
	case <-conn.Done():
	case <-lifetime.Done():
	}
	stop()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer cancel()
	return s.shutdown(ctx)
}

// lane keeps in order the calls whose order matters.
func lane(r *wire.Request) string {
	switch r.Method {
	case ConfigChanged.Name:
		return r.Method
	case DuplexChannelWrite.Name, LoginPTYInput.Name:
		var p struct{ WorkerSessionID string }
		_ = json.Unmarshal(r.Params, &p) // the handler reports it
		return r.Method + " " + p.WorkerSessionID
	}
	return ""
}

// A session is a Worker serving one host.
type session struct {
	worker    *Worker
	host      *Host
	connected chan struct{} // closed once host is set
	stop      func()
	info      atomic.Pointer[InitializeParams]

	shutdownOnce sync.Once
	shutdownErr  error

	configMu sync.Mutex
	config   Object
	company  string // whose config that is
}

func (s *session) serve(ctx context.Context, r *wire.Request) (any, error) {
	<-s.connected
	var inv Invocation
	if json.Unmarshal(r.Member(memberInvocation), &inv) == nil && inv.ID != "" {
		ctx = context.WithValue(ctx, invocationKey{}, inv)
	}
	ctx = context.WithValue(ctx, requestKey{}, r)
	var result any
	err := guard(r.Method, func() (err error) {
		result, err = s.dispatch(ctx, r)
		return err
	})
	if err != nil {
		return nil, toWire(err, CodeWorkerError)
	}
	return result, nil
}

type requestKey struct{}

// AfterReply has f run once the answer to the handler's call is on its way, so that
// the host hears of a channel before its data. Only a handler may call it, with its
// own context, and f must not block. For a notification it does nothing.
func AfterReply(ctx context.Context, f func()) {
	if r, ok := ctx.Value(requestKey{}).(*wire.Request); ok {
		r.AfterReply(f)
	}
}

// guard turns a panic into an error, and prints its stack for the host's log.
func guard(method string, f func() error) (err error) {
	defer func() {
		if v := recover(); v != nil {
			err = Errorf(CodeWorkerError, "the handler of %s panicked: %v", method, v)
			fmt.Fprintf(os.Stderr, "%v\n%s", err, debug.Stack())
		}
	}()
	return f()
}

func (s *session) dispatch(ctx context.Context, r *wire.Request) (any, error) {
	kind, key := keyOf(r.Method, r.Params)
	h := s.worker.handler(route{r.Method, key})
	if h == nil {
		h = s.worker.handler(route{method: r.Method})
	}
	var err error
	switch r.Method {
	case Initialize.Name:
		return s.initialize(ctx, r.Params)
	case Shutdown.Name:
		if r.AfterReply(s.stop); r.Member("id") == nil {
			defer s.stop()
		}
		return nil, s.shutdown(ctx)
	case ConfigChanged.Name:
		err = s.acceptConfig(r.Params)
	case OnEvent.Name:
		err = s.deliver(ctx, r.Params)
	}
	switch {
	case err != nil:
		return nil, err
	case h != nil:
		return h(ctx, s.host, r.Params)
	case r.Method == ConfigChanged.Name, r.Method == OnEvent.Name:
		return nil, nil
	case r.Method == Health.Name:
		return HealthResult{Status: "ok"}, nil
	case kind != "" && (r.Method != HandleWebhook.Name && r.Method != HandleAPIRequest.Name || slices.Contains(s.worker.supported(), r.Method)):
		// A worker with no webhooks or routes at all does not implement those methods.
		return nil, Errorf(CodeWorkerError, "the plugin has no handler for %s %q", kind, key)
	case slices.Contains(workerMethods, r.Method):
		return nil, Errorf(CodeNotImplemented, "the plugin does not implement %s", r.Method)
	}
	return nil, Errorf(CodeMethodNotFound, "method %.200q not found", r.Method)
}

func (s *session) initialize(ctx context.Context, params json.RawMessage) (any, error) {
	var info InitializeParams
	if err := decodeParams(Initialize.Name, params, &info); err != nil {
		return nil, err
	}
	if !s.info.CompareAndSwap(nil, &info) {
		return nil, Errorf(CodeWorkerError, "the worker is already initialized")
	}
	if s.worker.Setup != nil {
		if err := s.worker.Setup(ctx, s.host); err != nil {
			return nil, err
		}
	}
	result := InitializeResult{OK: true}
	if h := s.worker.handler(route{method: Initialize.Name}); h != nil {
		own, err := h(ctx, s.host, params)
		if err != nil {
			return nil, err
		}
		result = own.(InitializeResult)
	}
	subscribed := map[string]bool{}
	for _, sub := range s.worker.subscriptions() {
		if subscribed[sub.pattern] {
			continue
		}
		subscribed[sub.pattern] = true
		if _, err := EventsSubscribe.Call(ctx, s.host, SubscribeParams{EventPattern: sub.pattern}); err != nil {
			return nil, fmt.Errorf("subscribe to %s: %w", sub.pattern, err)
		}
	}
	if result.SupportedMethods == nil {
		result.SupportedMethods = s.worker.supported()
	}
	return result, nil
}

func (s *session) shutdown(ctx context.Context) error {
	s.shutdownOnce.Do(func() {
		if h := s.worker.handler(route{method: Shutdown.Name}); h != nil {
			s.shutdownErr = guard(Shutdown.Name, func() error {
				_, err := h(ctx, s.host, nil)
				return err
			})
		}
	})
	return s.shutdownErr
}

// acceptConfig keeps a worker that holds one config from acting for one company
// with another's credentials.
func (s *session) acceptConfig(params json.RawMessage) error {
	var p ConfigChangedParams
	if err := decodeParams(ConfigChanged.Name, params, &p); err != nil || s.worker.MultiCompanyConfig {
		return err
	}
	s.configMu.Lock()
	defer s.configMu.Unlock()
	if p.CompanyID != "" {
		if s.company != "" && s.company != p.CompanyID && !reflect.DeepEqual(p.Config, s.config) {
			return Errorf(CodeCrossTenantConfig, "the worker holds the config of company %s, and refuses a different one for %s; "+
				"a plugin that keeps them apart sets MultiCompanyConfig", s.company, p.CompanyID)
		}
		s.company = p.CompanyID
	}
	s.config = p.Config
	return nil
}

func (s *session) deliver(ctx context.Context, params json.RawMessage) error {
	var p OnEventParams
	if err := decodeParams(OnEvent.Name, params, &p); err != nil {
		return err
	}
	for _, sub := range s.worker.subscriptions() {
		if !p.Event.Matches(sub.pattern) {
			continue
		}
		if err := guard(OnEvent.Name, func() error { return sub.handle(ctx, s.host, p.Event) }); err != nil {
			message := fmt.Sprintf("the handler of %s failed: %v", sub.pattern, err)
			// This fails only if the host is gone.
			_, _ = Log.Call(ctx, s.host, LogParams{Level: "error", Message: message, Meta: Object{"eventType": p.Event.EventType}})
		}
	}
	return nil
}

// Matches reports whether the event's type is pattern, or starts with a prefix that
// pattern gives as "prefix.*".
func (e Event) Matches(pattern string) bool {
	return e.EventType == pattern || strings.HasSuffix(pattern, ".*") && strings.HasPrefix(e.EventType, pattern[:len(pattern)-1])
}
