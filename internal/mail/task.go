package mail

// The tasks of the board's runs. Their sender has no inbox: it gets no notices,
// reads a reply as it is sent, and itself withdraws what was not delivered.

import (
	"cmp"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
)

var taskmaster = party{api.Taskmaster, api.Taskmaster}

const taskTimeoutMs = 365 * 24 * 60 * 60 * 1000 // a run takes as long as it takes

// Assign queues a request for a session that is about to start, in place of any undelivered task, and returns its id.
func (s *Service) Assign(tx *store.Tx, to api.Session, task api.Content) (id string, err error) {
	draft := message{kind: api.Request, from: taskmaster, timeout: taskTimeoutMs}
	draft.setBody(task)
	err = s.writeIn(tx, taskmaster.id, func(c *change) error {
		c.withdrawTasks(to.ID)
		sent, err := c.post(draft, []party{{to.ID, to.Name}}, "")
		if err == nil {
			id = sent.Results[0].ID
		}
		return err
	})
	return id, err
}

// Withdraw cancels a session's undelivered task.
func (s *Service) Withdraw(session string) error {
	return s.write(taskmaster.id, func(c *change) error {
		c.withdrawTasks(session)
		return nil
	})
}

func (c *change) withdrawTasks(session string) {
	for _, m := range append(c.inStatus(session, api.MailPending), c.inStatus(session, api.MailHeld)...) {
		if m.from == taskmaster {
			c.move(m, cancel)
		}
	}
}

// Task returns a task, and the text of its reply if it has one. Of one that has expired it returns nothing.
func (s *Service) Task(id string) (task api.Message, reply string, err error) {
	v := s.view()
	m := v.find(id)
	if m == nil {
		return task, "", v.err
	}
	return m.view(), cmp.Or(v.get(m.reply), new(message)).body().Text, v.err
}
