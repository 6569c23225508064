package proctree

import (
	"os"
	"slices"
)

// lineage follows a tree without being its subreaper. A process belongs if it
// did at the last walk, or is in a session that a member founded, or descends
// from one of those. Only a process that both leaves its session and loses its
// parent between two walks escapes.
type lineage struct {
	leader   key
	members  map[key]bool
	sessions map[int]uint64 // the start of each session's founder
}

func newLineage(leader proc) lineage {
	l := lineage{leader: leader.key(), members: map[key]bool{leader.key(): true}}
	if leader.PGID == leader.PID {
		l.sessions = map[int]uint64{leader.PID: leader.start}
	}
	return l
}

// walk returns the live processes of the tree, parents first.
func (l *lineage) walk() []proc {
	table := slices.DeleteFunc(scan(), func(p proc) bool { return p.dead || p.PID == os.Getpid() })
	for _, p := range table {
		// A session's number is its founder's pid, and is recycled with it.
		if start, ok := l.sessions[p.PID]; ok && start != p.start {
			delete(l.sessions, p.PID)
		}
	}
	belongs := map[int]bool{}
	for _, p := range table {
		_, inSession := l.sessions[p.session]
		belongs[p.PID] = inSession || l.members[p.key()]
	}
	var roots []proc
	for _, p := range table {
		if belongs[p.PID] && !belongs[p.ParentPID] && !p.sheltered(l.leader) {
			roots = append(roots, p)
		}
	}
	tree := descend(roots, l.leader, childrenIn(table))

	members, sessions := map[key]bool{}, map[int]uint64{}
	for _, p := range tree {
		members[p.key()] = true
		if start, ok := l.sessions[p.session]; ok {
			sessions[p.session] = start
		} else if p.session == p.PID {
			sessions[p.PID] = p.start
		}
	}
	l.members, l.sessions = members, sessions
	return tree
}
