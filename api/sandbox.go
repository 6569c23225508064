package api

import (
	"slices"
	"strings"
	"time"
)

// Methods for a sandbox's life. Any that needs a stopped sandbox to run starts it.
var (
	SandboxCreate = declare[SandboxCreateParams, Sandbox]("sandbox.create", PermControl,
		"Makes a sandbox, and starts it.")
	SandboxList = declare[Empty, []Sandbox]("sandbox.list", PermObserve,
		"Lists the sandboxes, oldest first.")
	SandboxShow = declare[SandboxTarget, Sandbox]("sandbox.show", PermObserve,
		"Describes a sandbox, and all that it was given.")
	SandboxStop = declare[SandboxStopParams, Sandbox]("sandbox.stop", PermControl,
		"Ends a sandbox's sessions and other processes, and keeps its files.")
	SandboxRemove = declare[SandboxRemoveParams, Sandbox]("sandbox.remove", PermControl,
		"Stops a sandbox and deletes its files. One with a running session, or with work that is nowhere else, needs force.")
	SandboxGrantMail = declare[SandboxMailParams, Sandbox]("sandbox.grantMail", PermAdmin,
		"Lets a sandbox's sessions write to more sessions, or to fewer.")
	SandboxSupport = declare[Empty, Support]("sandbox.support", PermObserve,
		"Tries to make a sandbox on this machine, and says how its limits are enforced.")
)

// Events of sandboxes. The data of each is a Sandbox.
const (
	EventSandboxCreated = "sandbox.created"
	EventSandboxChanged = "sandbox.changed" // what it is given
	EventSandboxStarted = "sandbox.started"
	EventSandboxStopped = "sandbox.stopped"
	EventSandboxRemoved = "sandbox.removed"
)

// CodeUnsupported says that this machine cannot do what was asked, and how to change that.
const CodeUnsupported = "unsupported"

// MaxGrants bounds each of a sandbox's lists: mounts, rules, secrets and addressees.
const MaxGrants = 256

// MaxEphemeral bounds the ephemeral sandboxes of one home.
const MaxEphemeral = 64

// The kinds of network.
const (
	NetProxy = "proxy" // its own loopback, and the hosts that its rules allow
	NetHost  = "host"  // the machine's, with no rules
)

// A Sandbox is a confined place for programs to run in.
type Sandbox struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Status    Status    `json:"status"` // running or stopped
	PID       *int      `json:"pid"`    // of its parent process on the host; null unless running
	CreatedAt time.Time `json:"createdAt"`
	Dir       string    `json:"dir"`  // its working folder, inside
	Home      string    `json:"home"` // its private HOME, inside
	Cow       bool      `json:"cow,omitempty"`
	Empty     bool      `json:"empty,omitempty"`
	Ephemeral bool      `json:"ephemeral,omitempty"`
	Template  string    `json:"template,omitempty"`
	// Session is the id of the session that it was made for. It goes with the last of its sessions.
	Session   string       `json:"session,omitempty"`
	Mounts    []Mount      `json:"mounts"`
	Net       string       `json:"net"`
	Allow     []string     `json:"allow"`
	Ports     []PortMap    `json:"ports"`
	Secrets   []string     `json:"secrets"`
	Variables []string     `json:"variables"`          // the names of those taken from the host
	Settings  []string     `json:"settings,omitempty"` // the host's files that an agent's settings came from
	MailTo    []string     `json:"mailTo"`
	Tools     []string     `json:"tools,omitempty"` // the plugins' tools that its sessions may use
	Limits    SandboxLimit `json:"limits"`
	// ExpiresAt is when its processes are killed, with or without a daemon. It never starts again.
	ExpiresAt time.Time `json:"expiresAt,omitzero"`
}

// Expired reports whether the sandbox's time is up.
func (s Sandbox) Expired() bool { return !s.ExpiresAt.IsZero() && !time.Now().Before(s.ExpiresAt) }

// A Mount is a file or folder of the host that a sandbox sees at the same path.
type Mount struct {
	Path     string `json:"path"`
	Writable bool   `json:"writable,omitempty"`
	// Why is set by berth: system, toolchain, command, git, working folder or mount.
	Why string `json:"why,omitempty"`
}

// A PortMap is a loopback port of the host that leads to one inside.
type PortMap struct {
	Port     int `json:"port"`
	HostPort int `json:"hostPort"`
}

// A SandboxLimit bounds what a sandbox's processes use. Zero is no limit of berth's.
type SandboxLimit struct {
	MemoryBytes int64 `json:"memoryBytes,omitempty"`
	Processes   int   `json:"processes,omitempty"`
}

// SandboxOptions say what a new sandbox is given, beside the defaults in config.toml.
type SandboxOptions struct {
	// Cow gives it a copy of the working folder; false overrides config.toml.
	Cow     *bool    `json:"cow,omitempty"`
	Mounts  []Mount  `json:"mounts,omitempty"`
	Allow   []string `json:"allow,omitempty"` // HOST, *.HOST or an address, each with an optional :PORT
	Net     string   `json:"net,omitempty"`
	Secrets []string `json:"secrets,omitempty"`
	MailTo  []string `json:"mailTo,omitempty"` // sessions' names or ids
	Tools   []string `json:"tools,omitempty"`  // PLUGIN or PLUGIN:NAME
	SandboxLimit
}

// Validate reports the first bad option.
func (o SandboxOptions) Validate() error {
	switch {
	case max(len(o.Mounts), len(o.Allow), len(o.Secrets), len(o.MailTo)) > MaxGrants:
		return invalid("a sandbox takes at most %d each of mounts, rules, secrets and addressees", MaxGrants)
	case o.Net != "" && o.Net != NetProxy && o.Net != NetHost:
		return invalid(`the network is "proxy" or "host", not %.80q`, o.Net)
	case o.MemoryBytes != 0 && o.MemoryBytes < 16<<20:
		return invalid("a sandbox needs at least 16 MiB of memory, not %d bytes", o.MemoryBytes)
	case o.Processes != 0 && o.Processes < 32:
		return invalid("a sandbox needs room for at least 32 processes and threads, not %d", o.Processes)
	}
	for _, m := range o.Mounts {
		if err := CheckPath(m.Path); err != nil {
			return err
		}
	}
	if err := checkTools(o.Tools); err != nil {
		return err
	}
	return checkNames(o.MailTo)
}

func checkNames(names []string) error {
	for _, ref := range names {
		name, node, far := strings.Cut(ref, "@")
		if err := CheckName(name); err != nil && name != Owner {
			return err
		} else if err := CheckName(node); err != nil && far {
			return err
		}
	}
	return nil
}

// CheckPath reports whether path is absolute, and can be given to the kernel.
func CheckPath(path string) error {
	if !strings.HasPrefix(path, "/") || strings.Contains(path, "\x00") || len(path) >= 4096 {
		return invalid("bad path %.200q: it must be absolute, without NUL, and shorter than 4096 bytes", path)
	}
	return nil
}

// A SandboxTarget names a sandbox by its name, its id or a unique prefix of its id.
type SandboxTarget struct {
	Sandbox string `json:"sandbox"`
}

// SandboxCreateParams describes a sandbox to make.
type SandboxCreateParams struct {
	Op
	Name string `json:"name,omitempty"` // by default berth chooses one
	// Dir is a folder of the host that becomes the working folder. Without one that is a private /workspace.
	Dir  string `json:"dir,omitempty"`
	From string `json:"from,omitempty"` // a template
	// Empty leaves out all of the host's files.
	Empty bool `json:"empty,omitempty"`
	// Ephemeral has it removed, with its sessions and their output, when this connection closes.
	Ephemeral bool      `json:"ephemeral,omitempty"`
	ExpiresAt time.Time `json:"expiresAt,omitzero"` // as in Sandbox
	SandboxOptions
	// Inherit is where its PATH and the rest of its environment come from, in place of the user's login environment.
	Inherit *Inherit `json:"inherit,omitempty"`
}

// Validate reports the first bad parameter.
func (p SandboxCreateParams) Validate() error {
	if p.Name != "" {
		if err := CheckName(p.Name); err != nil {
			return err
		}
	}
	if p.Dir != "" {
		if err := CheckPath(p.Dir); err != nil {
			return err
		}
	} else if p.Cow != nil && *p.Cow {
		return invalid("--cow copies the working folder; name one with --dir")
	}
	return p.SandboxOptions.Validate()
}

// SandboxStopParams names a sandbox to stop.
type SandboxStopParams struct {
	Op
	Sandbox string `json:"sandbox"`
	GraceMs *int64 `json:"graceMs,omitempty"`
}

// Validate reports a bad grace.
func (p SandboxStopParams) Validate() error { return StopParams{GraceMs: p.GraceMs}.Validate() }

// SandboxRemoveParams names a sandbox to delete.
type SandboxRemoveParams struct {
	Op
	Sandbox string `json:"sandbox"`
	Force   bool   `json:"force,omitempty"`
}

// SandboxMailParams names the sessions to add to a sandbox's MailTo, and those to take from it.
type SandboxMailParams struct {
	Op
	Sandbox string   `json:"sandbox"`
	Add     []string `json:"add,omitempty"`
	Remove  []string `json:"remove,omitempty"`
}

// Validate reports the first bad name.
func (p SandboxMailParams) Validate() error { return checkNames(slices.Concat(p.Add, p.Remove)) }

// Support says whether a machine can make sandboxes.
type Support struct {
	Problem string `json:"problem,omitempty"` // why it cannot, and the way out
	Limits  string `json:"limits,omitempty"`  // cgroup or rlimit
}
