package bridge

import (
	"testing"

	"github.com/berth/berth/api"
)

func TestReportsBeyondTheBacklogLoseOnlyTheirHistory(t *testing.T) {
	const limit = 4096
	var d daemon
	for range limit + 1 {
		d.report(api.Report{Activity: "working", Said: make([]api.Entry, 1)})
	}
	if len(d.backlog) != limit+1 {
		t.Fatalf("%d reports wait", len(d.backlog))
	}
	if at, over := d.backlog[limit-1], d.backlog[limit]; len(at.Said) != 1 || len(over.Said) != 0 || over.Activity != at.Activity {
		t.Errorf("the report at the limit is %+v, and the next %+v", at, over)
	}
}
