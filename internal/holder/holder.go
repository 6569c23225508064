package holder

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/outlog"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/rawio"
	"github.com/berth/berth/internal/unixsock"
	"github.com/berth/berth/internal/vt"
	"github.com/berth/berth/wire"
)

const (
	// attachWait is how long AwaitAttach holds output back.
	attachWait = 2 * time.Second
	// hangupWait is how long a program has to act on SIGHUP with its terminal still open.
	hangupWait = 250 * time.Millisecond
)

// A holder's run goes through these steps, in order:
//
//  1. start locks the folder, listens, starts the program and records that.
//  2. The leader exits, by itself or after stop.
//  3. finish ends what is left of the tree, and stores the last output.
//  4. It saves the screen and the exit, closes the socket and unlocks.
//  5. It publishes the exit, and viewers get their last bytes.
//
// So whoever learns of the exit finds everything on disk, and can start the next run.
type holder struct {
	options wire.Options
	work    sync.WaitGroup // the run, and each connection
	started atomic.Bool    // the fields up to mu are set

	spec     Spec
	lock     *os.File
	listener *net.UnixListener
	record   *os.File
	journal  *outlog.Writer
	tree     tree
	gate     *gate         // nil outside a sandbox
	stdin    *os.File      // the terminal's master, or a pipe
	slave    *os.File      // the program's end of the terminal; nil when piped
	input    *rawio.Writer // writes stdin
	outputs  []*output     // by Stream
	pumps    sync.WaitGroup
	turn     chan struct{} // held while writing to stdin
	written  atomic.Int64  // bytes written to stdin
	watched  func()        // lets the pumps begin
	ended    chan struct{}

	changed bell.Bell // state has changed
	moved   bell.Bell // a log has grown or been acknowledged, or the run is stopping or over

	mu        sync.Mutex
	state     State
	stopping  bool
	term      *vt.Terminal // nil when piped
	final     bool         // term has been saved, and must not change
	viewers   []*viewer    // the one that attached or typed last is last
	viewerID  int
	tickets   []*ticket // the one that was used last is last
	inputs    int64
	lastInput time.Time
	replies   []byte // answers to queries, on their way to the program
	replying  bool
	unswept   int // bytes of output since memory was last given back
	sweeper   *time.Timer
}

func newHolder() *holder {
	return &holder{turn: make(chan struct{}, 1), ended: make(chan struct{})}
}

func (h *holder) start(spec Spec) (_ State, err error) {
	h.spec = spec
	if h.lock, err = spec.Dir.Lock(); err != nil {
		return State{}, err
	}
	defer func() {
		if err != nil {
			h.abandon()
		}
	}()
	// A new daemon that found the lock free has taken this run to be void.
	if os.Getppid() != spec.DaemonPID {
		return State{}, errors.New("the daemon that asked for this session is gone")
	}
	if h.listener, err = unixsock.Listen(spec.Socket); err != nil {
		return State{}, err
	}
	if spec.AgentLink != "" {
		if err := linkAgent(spec.AgentLink, spec.Agent); err != nil {
			return State{}, err
		}
	}
	begin := h.startOnHost
	if spec.Box != nil {
		begin = h.startInSandbox
	}
	stdio, err := begin()
	if err != nil {
		return State{}, err
	}
	// The terminal's end stays open here, so that a program can close and reopen it.
	if spec.Mode == api.Pipe {
		for _, f := range stdio {
			f.Close()
		}
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	h.state.Leader = h.tree.Leader()
	h.save()
	h.startPumps()
	h.started.Store(true)
	h.acceptAll(h.listener)
	h.work.Go(func() {
		h.finish()
		stdio[0].Close()
	})
	return h.state, nil
}

// openFiles opens the logs where the last run left them, and takes the record's space.
func (h *holder) openFiles() (err error) {
	dir := h.spec.Dir
	h.state = State{Seq: 1, Record: Record{
		Version: Version, Run: h.spec.Run, HolderPID: os.Getpid(), StartedAt: time.Now().UTC(), Size: h.spec.Size,
	}}
	last, _ := dir.Record(h.spec.Run - 1) // without it, a reader starts again at the oldest byte
	for s, o := range h.outputs {
		extent, err := dir.Extent(Stream(s))
		if err != nil {
			return err
		}
		if o.log, err = outlog.Open(string(dir), Stream(s).String(), h.spec.LogLimit); err != nil {
			return err
		}
		o.end = o.log.End()
		h.state.Marks[s] = Marks{Start: o.end, Input: o.end, Acked: min(max(last.Marks[s].Acked, extent.Oldest), o.end)}
	}
	if h.journal, err = outlog.Open(string(dir), journalName, journalLimit); err != nil {
		return err
	}
	if h.record, err = os.OpenFile(dir.file("run", h.spec.Run), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
		return err
	}
	return writeRecord(h.record, h.state.Record)
}

// abandon undoes a start that failed. Descriptors go with the process.
func (h *holder) abandon() {
	if h.listener != nil {
		h.listener.Close()
	}
	h.gate.close()
	if h.record != nil {
		h.spec.Dir.Forget(h.spec.Run)
	}
	Unlock(h.lock)
}

// save writes the record. The caller holds mu.
func (h *holder) save() { h.warn("save the record", writeRecord(h.record, h.state.Record)) }

// publish tells watchers of a change. The caller holds mu.
func (h *holder) publish() {
	h.state.Seq++
	h.changed.Ring()
}

func (h *holder) warn(what string, err error) {
	if err != nil {
		slog.Warn("a holder cannot "+what, "session", h.spec.Session, "error", err)
	}
}

// finish waits for the leader, and takes the run through its last steps.
func (h *holder) finish() {
	<-h.tree.Exited()
	exit := &Exit{At: time.Now().UTC()}
	exit.Code, exit.Signal = outcome(h.tree.Status())
	h.mu.Lock()
	exit.Stopped = h.stopping
	h.mu.Unlock()

	if exit.Stopped { // the rest has had stop's signal, and has stop's grace
		h.warn("end its tree", h.tree.End(0, time.Duration(1<<62)))
	} else {
		h.warn("end its tree", h.tree.End(syscall.SIGTERM, h.spec.Grace))
	}
	h.gate.close()
	for _, o := range h.outputs {
		o.drain()
	}
	h.moved.Ring()
	h.pumps.Wait()
	h.stdin.Close()
	var screen sync.WaitGroup
	screen.Go(h.saveScreen) // while the disk takes the log
	for _, o := range h.outputs {
		o.src.Close()
		h.warn("sync its log", o.log.Close())
	}
	h.warn("sync its journal", h.journal.Close())
	screen.Wait()

	h.mu.Lock()
	defer h.mu.Unlock()
	h.state.Exit = exit
	for s, o := range h.outputs {
		h.state.Marks[s].End = o.end
	}
	h.save()
	h.warn("sync the record", errors.Join(h.record.Sync(), h.lock.Sync()))
	h.listener.Close()
	Unlock(h.lock)

	h.publish()
	h.moved.Ring()
	close(h.ended)
	for _, v := range h.viewers {
		v.leave(h.term)
	}
}

// saveScreen saves the last screen, whose size is then final.
func (h *holder) saveScreen() {
	if h.term == nil {
		return
	}
	h.mu.Lock()
	h.final = true
	snapshot := h.term.Snapshot()
	h.mu.Unlock()
	h.warn("save the screen", h.spec.Dir.saveScreen(h.spec.Run, snapshot))
}

func (h *holder) watch(ctx context.Context, p Watch) (state State, err error) {
	err = h.changed.Until(ctx, func() (bool, error) {
		h.mu.Lock()
		defer h.mu.Unlock()
		state = h.state
		return state.Seq != p.Seen, nil
	})
	return state, err
}

// stop ends the tree, and returns once the run is over. Having begun, it goes
// on whether or not its caller stays.
func (h *holder) stop(_ context.Context, p api.StopParams) (api.Empty, error) {
	sig, grace := syscall.SIGHUP, h.spec.Grace
	if !p.Hangup {
		var err error
		if sig, err = proctree.ParseSignal(p.Signal); err != nil {
			return api.Empty{}, err
		}
	}
	if p.GraceMs != nil {
		grace = time.Duration(*p.GraceMs) * time.Millisecond
	}
	h.mu.Lock()
	h.stopping = true
	h.mu.Unlock()
	h.moved.Ring()
	h.watched()

	if p.Hangup {
		defer time.AfterFunc(hangupWait, func() { h.stdin.Close() }).Stop()
	}
	if err := h.tree.End(sig, grace); err != nil {
		return api.Empty{}, err
	}
	<-h.ended
	return api.Empty{}, nil
}

func errEnded() error { return wire.Errorf(api.CodeSessionEnded, "the session has ended") }
