package bridge

import (
	"bufio"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/nap"
)

// refusalPause keeps work that an agent has just refused from coming straight back.
const refusalPause = 5 * time.Second

// fetchWork passes the daemon's work to the agent until ctx ends.
//
// A new fetch takes back whatever earlier ones gave out and no report has
// named. So a fetch can be given up at any time, but the next must wait until
// the daemon has the reports on all that the agent was given.
func fetchWork(ctx context.Context, t *talk, d driver) {
	for t.until(ctx, opened) == nil && t.daemon.flush(ctx) == nil {
		work, err := fetch(ctx, t)
		if err == nil {
			err = pass(t, d, work)
		}
		if err != nil && ctx.Err() == nil {
			t.out.warn(err)
			nap.For(ctx, refusalPause)
		}
	}
}

// fetch waits for work, or returns none once the agent can take other sorts.
func fetch(ctx context.Context, t *talk) (api.Work, error) {
	p := api.FetchParams{Op: newOp(), Prompts: t.is(takesPrompt), Mail: t.is(takesMail)}
	ctx, outdated := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer outdated()
	watcher.Go(func() {
		defer outdated()
		_ = t.until(ctx, func(t *talk) bool { return takesPrompt(t) != p.Prompts || takesMail(t) != p.Mail })
	})
	work, err := call(ctx, t.daemon, api.AgentFetch, p)
	if err != nil && ctx.Err() != nil {
		return api.Work{}, nil
	}
	return work, err
}

func pass(t *talk, d driver, work api.Work) error {
	if work.Answer != nil {
		t.answered(*work.Answer)
	}
	var inputs []input
	takes := takesMail
	if work.Prompt != nil {
		inputs, takes = append(inputs, input{*work.Prompt, false, uuid.NewString()}), takesPrompt
	}
	for _, message := range work.Mail {
		inputs = append(inputs, input{message, true, uuid.NewString()})
	}
	if len(inputs) == 0 || !t.take(inputs, takes) {
		return nil
	}
	n, err := d.submit(inputs)
	t.handed(inputs, n)
	if err != nil {
		return fmt.Errorf("the agent did not take its input: %w", err)
	}
	return nil
}

func newOp() api.Op { return api.Op{OperationID: api.BriefOperation + rand.Text()} }

// readPrompts queues each line as a prompt, behind those from elsewhere. At the
// end, it closes the talk once every prompt has had its turn.
func readPrompts(ctx context.Context, stdin io.Reader, t *talk) {
	d, lines := t.daemon, bufio.NewScanner(stdin)
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		if strings.TrimSpace(lines.Text()) == "" {
			continue
		}
		if _, err := call(ctx, d, api.AgentPrompt, api.PromptParams{Op: newOp(), Session: d.session, Text: lines.Text()}); ctx.Err() != nil {
			return
		} else if err != nil {
			t.out.warn(fmt.Errorf("a line of input was not submitted: %w", err))
		}
	}
	if err := lines.Err(); err != nil {
		t.out.warn(fmt.Errorf("the rest of the input was not submitted: %w", err))
	}
	for t.until(ctx, idle) == nil && d.flush(ctx) == nil {
		turn, err := call(ctx, d, api.AgentWait, api.AgentWaitParams{Session: d.session})
		if err != nil || turn.Done {
			break
		}
	}
	t.set(func() { t.closing = true })
}
