package limits

// The ways to try a limit.

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// background has the events that earlier probes' processes cause.
var background = []string{"process.", "session.ended", "agent.activity", "plugin.status", "sandbox.stopped", "node.changed"}

var inWords = strings.NewReplacer("a week", "7 days", "a year", "365 days", "1h", "1 hour", "shorter than 4096", "4095", "KiB", " KiB", "GiB", " GiB")

// refused wants an error that names the limit, and no event: every change commits with one.
func (t *trial) refused(limit int, try func() error) {
	t.Helper()
	before := t.do("events.recent", nil).num("cursor")
	t.names(limit, try())
	if events := t.do("events.list", obj{"after": before, "exclude": background}); events.len("events") > 0 {
		t.Errorf("what was refused caused %s", events.str("events.0.type"))
	}
}

func (t *trial) names(limit int, err error) {
	t.Helper()
	if err == nil {
		t.Errorf("more than %d is taken", limit)
	} else if text := strings.ReplaceAll(inWords.Replace(err.Error()), "  ", " "); !slices.Contains(quantities(text), limit) {
		t.Errorf("the error does not name the limit of %d: %.500v", limit, err)
	}
}

// edge wants one over the limit refused, and then the limit taken.
func (t *trial) edge(limit int, try func(n int) error) {
	t.Helper()
	t.edges(limit, func(n int) func() error { return func() error { return try(n) } })
}

// edges is edge for a try that is prepared by changes of its own.
func (t *trial) edges(limit int, prepare func(n int) (try func() error)) {
	t.Helper()
	t.refused(limit, prepare(limit+1))
	if err := prepare(limit)(); err != nil {
		t.Errorf("at the limit of %d: %.500v", limit, err)
	}
}

// it stands for the value that field tries.
const it = "<it>"

// field is edge for a value in a call's parameters. The result must have it whole, or
// else what back returns for that result.
func (t *trial) field(limit int, value maker, method string, params obj, back ...func(reply) reply) {
	t.Helper()
	t.edge(limit, func(n int) error {
		v, mark := value(n)
		r, err := t.call(method, put(params, v).(obj))
		if err == nil && len(back) > 0 {
			r = back[0](r)
		}
		if err == nil && !r.has(mark) {
			t.Errorf("%s does not give back a value of %d whole", method, n)
		}
		return err
	})
}

// field returns the probe of a row that is only that.
func field(value maker, method string, params obj) func(*trial) {
	return func(t *trial) { t.field(t.n(0), value, method, params) }
}

func put(in, value any) any {
	switch in := in.(type) {
	case obj:
		out := obj{}
		for key, member := range in {
			out[key] = put(member, value)
		}
		return out
	case []any:
		return many(len(in), func(i int) any { return put(in[i], value) })
	case string:
		if in == it {
			return value
		}
	}
	return in
}

// A maker returns a value of some size, and what the JSON of its echo must hold.
type maker func(n int) (value any, mark string)

func text(n int) (any, string)   { return xs(n), xs(n) }
func chars(n int) (any, string)  { s := strings.Repeat("é", n); return s, s }
func object(n int) (any, string) { s := xs(n - len(`{"k":""}`)); return obj{"k": s}, s }
func number(n int) (any, string) { return n, "" }

// listOf makes lists of texts or objects. The format has a verb for the item's number.
func listOf(format string) maker {
	return func(n int) (any, string) {
		return many(n, func(i int) any { return json.RawMessage(fmt.Sprintf(format, i)) }), fmt.Sprintf("i%d", n-1)
	}
}

// unseen is for a value that no result has.
func unseen(m maker) maker { return func(n int) (any, string) { v, _ := m(n); return v, "" } }

// count adds things from those that there are up to the limit, and wants the next refused.
func (t *trial) count(limit, have int, add func(i int) error) {
	t.Helper()
	t.each(limit-have, add)
	t.refused(limit, func() error { return add(limit - have) })
}

// each does n things, some at a time.
func (t *trial) each(n int, do func(i int) error) {
	t.Helper()
	var next atomic.Int64
	var workers sync.WaitGroup
	errs := make([]error, 16)
	for w := range errs {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < n && errs[w] == nil; i = int(next.Add(1)) - 1 {
				if err := do(i); err != nil {
					errs[w] = fmt.Errorf("number %d of %d: %w", i+1, n, err)
				}
			}
		})
	}
	workers.Wait()
	t.ok(errors.Join(errs...))
}

// keeps adds things up to the limit and then one more, and wants as many as the limit both times.
func (t *trial) keeps(limit int, add func(i int) error, kept func() int) {
	t.Helper()
	t.each(limit, add)
	t.equal("kept at the limit", kept(), limit)
	t.ok(add(limit))
	t.equal("kept over the limit", kept(), limit)
}

// cuts wants all of the limit kept, and of one more no more, give or take a mark of the cut.
func (t *trial) cuts(limit int, kept func(n int) int) {
	t.Helper()
	t.equal("kept at the limit", kept(limit), limit)
	if n := kept(limit + 1); n > limit || n < limit-len("…") && limit > 1000 || n < limit && limit <= 1000 {
		t.Errorf("%d are kept of %d", n, limit+1)
	}
}

// fits wants the limit to fit, and one more not to.
func (t *trial) fits(limit int, fits func(n int) bool) {
	t.Helper()
	t.between(limit, limit+1, fits)
}

// between is fits for a limit that is checked only now and then.
func (t *trial) between(under, over int, fits func(n int) bool) {
	t.Helper()
	t.equal(fmt.Sprint(under, " fits"), fits(under), true)
	t.equal(fmt.Sprint(over, " fits"), fits(over), false)
}

// lasts wants a wait in real time to end no sooner than its limit. The bound above only tells it from another limit's.
func (t *trial) lasts(limit time.Duration, wait func()) {
	t.Helper()
	began := time.Now()
	wait()
	if took := time.Since(began); took < limit || took > limit+max(limit/4, 15*time.Second) {
		t.Errorf("it took %v, and the limit is %v", took, limit)
	}
}

func (t *trial) fails(err error, with string) {
	t.Helper()
	if err == nil || !strings.Contains(fmt.Sprint(wire.CodeOf(err), err), with) {
		t.Errorf("got %.500v, want an error with %q", err, with)
	}
}

func xs(n int) string   { return strings.Repeat("x", n) }
func item(i int) string { return fmt.Sprint("i", i) }

func many[T any](n int, each func(i int) T) []T {
	all := make([]T, n)
	for i := range all {
		all[i] = each(i)
	}
	return all
}

func with(base, more obj) obj {
	both := maps.Clone(base)
	maps.Copy(both, more)
	return both
}

// padded returns what build makes of so much padding that its JSON has n bytes.
func padded(n int, build func(padding string) any) any {
	return build(xs(n - len(plugin.JSON(build("x"))) + 1))
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func errOf[T any](_ T, err error) error { return err }

// writeFile keeps forks away while the file is open, or running it could fail as busy.
func writeFile(path, text string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(path, []byte(text), 0o755)
}
