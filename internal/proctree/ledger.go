package proctree

import (
	"slices"
	"sync"
	"time"
)

// ledger remembers the processes seen in a tree, and reports each one's start
// and exit once and in order. A start is held back until announce, so that it
// can carry the arguments of the program that a fork goes on to run.
type ledger struct {
	members map[int]*member
	emit    func(Event)
	found   func(pid int) // may be nil
	changes int           // how many times a process came or went
}

type member struct {
	proc
	parent    *member // as first seen; nil for the leader and for orphans
	noted     time.Time
	announced bool
}

// note records a process, or the news about a known one.
func (l *ledger) note(p proc) *member {
	m := l.members[p.PID]
	if m != nil && m.start != p.start && m.start != 0 && p.start != 0 {
		l.retire(p.PID, nil) // its pid has been recycled
		m = nil
	}
	if m == nil {
		m = &member{proc: p, parent: l.members[p.ParentPID], noted: time.Now()}
		l.members[p.PID] = m
		l.changes++
		if l.found != nil {
			l.found(p.PID)
		}
	}
	if len(p.Argv) == 0 {
		p.Argv = m.Argv
	}
	if !m.announced {
		p.ParentPID = m.ParentPID // a start names who forked it, even if that has exited
	}
	m.proc = p
	return m
}

// announce reports the start of a process, if that is still to do.
func (l *ledger) announce(pid int) { l.announceMember(l.members[pid]) }

func (l *ledger) announceMember(m *member) {
	if m == nil || m.announced {
		return
	}
	m.announced = true
	l.announceMember(m.parent)
	m.parent = nil
	l.emit(Event{Process: m.describe()})
}

// retire reports the exit of a process, if it is known.
func (l *ledger) retire(pid int, status *Status) {
	m := l.members[pid]
	if m == nil {
		return
	}
	l.announceMember(m)
	delete(l.members, pid)
	l.changes++
	m.State = "Z"
	l.emit(Event{Process: m.describe(), Exited: true, Status: status})
}

// release drops a process that has come to be spared, with all that is under
// it. Those whose start was not reported leave no trace.
func (l *ledger) release(pid int) {
	m := l.members[pid]
	delete(l.members, pid)
	for _, child := range l.members {
		if child.ParentPID == pid {
			l.release(child.PID)
		}
	}
	if m != nil && m.announced {
		l.emit(Event{Process: m.describe(), Exited: true})
	}
}

// describe is the process for others to keep. Where its arguments could never
// be read, its name stands in for them.
func (p proc) describe() Process {
	out := p.Process
	if out.Argv = slices.Clone(p.Argv); len(out.Argv) == 0 && p.comm != "" {
		out.Argv = []string{p.comm}
	}
	return out
}

// maxBacklog is how many events may await delivery before tracees have to wait.
const maxBacklog = 1024

// queue delivers events in order, from a goroutine that runs only while there
// are any, so that a slow handler holds no lock and delays no reaping.
type queue struct {
	deliver func(Event)

	mu        sync.Mutex
	delivered sync.Cond
	backlog   []Event // the first is being delivered
}

func (q *queue) init(deliver func(Event)) {
	q.deliver = deliver
	q.delivered.L = &q.mu
}

func (q *queue) push(e Event) {
	if q.deliver == nil {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.backlog = append(q.backlog, e); len(q.backlog) == 1 {
		go q.drain()
	}
}

func (q *queue) drain() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.backlog) > 0 {
		e := q.backlog[0]
		q.mu.Unlock()
		q.deliver(e)
		q.mu.Lock()
		q.backlog = q.backlog[1:]
		q.delivered.Broadcast()
	}
	q.backlog = nil
}

// await blocks until at most n events are undelivered.
func (q *queue) await(n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.backlog) > n {
		q.delivered.Wait()
	}
}
