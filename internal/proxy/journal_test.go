package proxy

import (
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
)

func TestAnUnreadJournalDropsItsOldest(t *testing.T) {
	const limit = 4 << 20
	j, first := &journal{dir: box.Dir(t.TempDir())}, time.Now().Truncate(time.Second)
	defer j.close()
	target, added := Rule{name: strings.Repeat("x.", 120) + "test", port: 80}, 0
	refuse := func() {
		j.add(&Refusal{target, api.RefusedNoRule, target}, first.Add(time.Duration(added)*window))
		added++
	}
	kept := func() int {
		all, _, _, err := ReadJournal(j.dir, 0)
		if err != nil || !all[len(all)-1].Time.Equal(first.Add(time.Duration(added-1)*window)) {
			t.Fatalf("the newest is missing (%v)", err)
		}
		return len(all)
	}
	refuse()
	for size := j.log.End(); j.log.End()+size <= limit; {
		refuse()
	}
	if n := kept(); n != added {
		t.Errorf("at the limit, %d are kept of %d", n, added)
	}
	refuse()
	if n := kept(); n >= added || n < added*9/10 {
		t.Errorf("over the limit, %d are kept of %d", n, added)
	}
}
