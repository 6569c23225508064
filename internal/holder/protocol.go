// Package holder is the process that keeps one session alive: its terminal or
// pipes, its output log, its screen and its exit record. It needs nothing from
// the daemon once the program has started, and does nothing while the program
// is idle.
//
// A holder outlives upgrades, so every later daemon and client must speak to
// it: its protocol and its files only ever gain fields, and it ignores fields
// that it does not know. Beside the methods below it serves, with api's types,
// session.attach, view, detach, ack, type, keys, resize, screen, processes,
// signal and stop.
package holder

import (
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/proctree"
)

// Feature names the holder's protocol in the handshake, and Version is its number.
const (
	Feature = "holder"
	Version = 1
)

// FeatureRaw says in the handshake that the holder knows api.AttachParams.Raw.
const FeatureRaw = "holder.raw"

// The holder's own methods.
const (
	// MethodStart takes a Spec and returns a State. Only the daemon that
	// spawned the holder can call it, once.
	MethodStart = "holder.start"
	// MethodWatch takes a Watch and returns a State.
	MethodWatch = "holder.watch"
	// MethodAwait takes an Await, and returns a Length.
	MethodAwait = "holder.await"
	// MethodInherit returns the program's environment, as an api.Inherit.
	MethodInherit = "holder.inherit"
	// MethodGoroutines returns how many the holder has, by which a leak shows.
	MethodGoroutines = "holder.goroutines"
)

// RememberedActs is how many keyed calls a holder can recognise a retry of.
const RememberedActs = 1024

// A Spec is one run of a session.
type Spec struct {
	Session     string        `json:"session"`
	Run         int           `json:"run"`
	Dir         Dir           `json:"dir"`
	Socket      string        `json:"socket"`
	AgentLink   string        `json:"agentLink,omitempty"` // follows viewers' SSH agents
	Agent       string        `json:"agent,omitempty"`     // where AgentLink points at first
	DaemonPID   int           `json:"daemonPid"`
	Path        string        `json:"path"`
	Argv        []string      `json:"argv"`
	Env         [][]byte      `json:"env"`
	Umask       int           `json:"umask"`
	Cwd         string        `json:"cwd"`
	Mode        api.Mode      `json:"mode"`
	Size        api.Size      `json:"size"`
	Terminal    *api.Terminal `json:"terminal,omitempty"`
	Lossless    bool          `json:"lossless,omitempty"`
	Trace       bool          `json:"trace,omitempty"`
	Bare        bool          `json:"bare,omitempty"`
	AwaitAttach bool          `json:"awaitAttach,omitempty"`
	LogLimit    int64         `json:"logLimit"`
	Grace       time.Duration `json:"grace"`
	Box         *box.Address  `json:"box,omitempty"` // the sandbox to run in
}

// A Record is what a holder keeps on disk about its run.
type Record struct {
	Version   int         `json:"version"`
	Run       int         `json:"run"`
	HolderPID int         `json:"holderPid"`
	Leader    proctree.ID `json:"leader"`
	Holder    proctree.ID `json:"holder,omitzero"`    // in a sandbox, where it is not the leader's parent
	InnerPID  int         `json:"innerPid,omitempty"` // the leader's, in a sandbox
	StartedAt time.Time   `json:"startedAt"`
	Size      api.Size    `json:"size"`
	Marks     [2]Marks    `json:"marks"` // by Stream
	Exit      *Exit       `json:"exit,omitempty"`
}

// Marks are places in one log.
type Marks struct {
	Start int64 `json:"start"` // where this run began
	Input int64 `json:"input"` // where the log ended at the last input
	Acked int64 `json:"acked"`
	End   int64 `json:"end"` // where this run ended, once it has an Exit
}

// An Exit says how a run ended. It is recorded once the whole tree is gone and
// all its output is stored.
type Exit struct {
	At      time.Time `json:"at"`
	Code    *int      `json:"code,omitempty"`
	Signal  *string   `json:"signal,omitempty"`
	Stopped bool      `json:"stopped,omitempty"`
}

// A State is a holder's Record as it stands in memory.
type State struct {
	Record
	// Seq starts at 1, and rises with each resize, process event and the exit.
	Seq int64 `json:"seq"`
	// Acts counts the keyed calls served.
	Acts int64 `json:"acts"`
}

// A Watch waits for a State whose Seq is not Seen. The zero Watch does not wait.
type Watch struct {
	Seen int64 `json:"seen"`
}

// An Await waits until a log is longer than Offset, or the run has ended.
type Await struct {
	Stream Stream `json:"stream"`
	Offset int64  `json:"offset"`
}

// A Length is where a log ends, as far as one run goes.
type Length struct {
	End     int64 `json:"end"`
	Growing bool  `json:"growing"`
}

// A Stream is one of a session's two output logs.
type Stream int

// The streams. A terminal has only Stdout.
const (
	Stdout Stream = iota
	Stderr
)

// StreamOf returns the stream that a parameter named stderr selects.
func StreamOf(stderr bool) Stream {
	if stderr {
		return Stderr
	}
	return Stdout
}

func (s Stream) String() string {
	if s == Stderr {
		return "stderr"
	}
	return "stdout"
}

// A Note is one line of the journal: a process event that waits for the daemon.
type Note struct {
	Type string           `json:"type"`
	Time time.Time        `json:"time"`
	Data api.ProcessEvent `json:"data"`
}
