package attention

import (
	"testing"
	"time"
)

func TestAFloodIsSlowedAndOthersAreNot(t *testing.T) {
	p, now := pace{}, time.Now()
	for i := range burst + 3 {
		if wait, want := p.take("flood", now), max(0, time.Duration(i+1-burst)*interval); wait != want {
			t.Fatalf("command %d waits %v, want %v", i+1, wait, want)
		}
	}
	if wait := p.take("other", now); wait != 0 {
		t.Errorf("another source waits %v", wait)
	}
	if wait := p.take("flood", now.Add(time.Hour)); wait != 0 || len(p) != 1 {
		t.Errorf("an hour later it waits %v, and %d sources are remembered", wait, len(p))
	}
}
