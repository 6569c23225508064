package attention

// An agent decides for itself when it is blocked, so its share of commands is bounded.

import (
	"maps"
	"time"
)

// A source gets burst commands at once, and earns one more in each interval.
const (
	burst    = 10
	interval = time.Minute
)

// A pace holds, for each source that has used some of its burst, when it will have all of it again.
type pace map[string]time.Time

// take books a source's next command, and returns how long that has to wait.
func (p pace) take(source string, now time.Time) time.Duration {
	maps.DeleteFunc(p, func(_ string, whole time.Time) bool { return whole.Before(now) })
	whole, found := p[source]
	if !found {
		whole = now
	}
	p[source] = whole.Add(interval)
	return max(0, p[source].Sub(now)-burst*interval)
}
