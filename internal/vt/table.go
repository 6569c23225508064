package vt

const (
	maxLinks    = 4096
	maxClusters = 32768
	// sweepEvery is how many new strings a table is offered between sweeps.
	sweepEvery = 1024
)

// table numbers the strings that cells refer to, from 1.
type table struct {
	strings []string // by id-1; "" where free
	ids     map[string]int
	free    []int
	offered int
}

func (tb *table) get(id int) string {
	if id == 0 {
		return ""
	}
	return tb.strings[id-1]
}

// add returns the id of s: 0 if s is empty or the table already has limit strings.
func (tb *table) add(s []byte, limit int) int {
	id, ok := tb.ids[string(s)]
	if ok || len(s) == 0 {
		return id
	}
	tb.offered++
	switch n := len(tb.free); {
	case n > 0:
		id, tb.free = tb.free[n-1], tb.free[:n-1]
	case len(tb.strings) < limit:
		tb.strings = append(tb.strings, "")
		id = len(tb.strings)
	default:
		return 0
	}
	if tb.ids == nil {
		tb.ids = map[string]int{}
	}
	tb.strings[id-1] = string(s)
	tb.ids[tb.strings[id-1]] = id
	return id
}

// sweep frees every id that is not live.
func (tb *table) sweep(live []bool) {
	tb.offered = 0
	for i, s := range tb.strings {
		if s != "" && !live[i+1] {
			delete(tb.ids, s)
			tb.strings[i] = ""
			tb.free = append(tb.free, i+1)
		}
	}
}

// collect frees, when a sweep is due, the links and clusters that no screen,
// no pen and none of the extra rows uses.
func (t *Terminal) collect(extra []row) {
	if t.links.offered+t.clusters.offered < sweepEvery {
		return
	}
	links := make([]bool, len(t.links.strings)+1)
	clusters := make([]bool, len(t.clusters.strings)+1)
	links[t.pen.link] = true
	for _, rows := range [][]row{t.main.rows, t.alt.rows, extra} {
		for _, r := range rows {
			for _, c := range r.cells {
				links[c.link] = true
				clusters[max(-c.r, 0)] = true
			}
		}
	}
	t.links.sweep(links)
	t.clusters.sweep(clusters)
}
