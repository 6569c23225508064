package board

// What is asked of a person on an issue. interactions_kinds.go has what differs between the kinds.

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/wire"
)

var interactions = table[api.Interaction]{noun: "interaction"}

func bindInteractions(b binder) {
	command(b, api.IssueAsk, askQuestion)
	command(b, api.InteractionAdd, addInteraction)
	listing(b, api.InteractionList, kind[api.Interaction]{table: interactions, rules: map[string]rule{
		"issueId": ref(issues), "status": oneOf(api.StatusPending, "answered", "accepted", "rejected", "cancelled", "expired"),
	}})
	query(b, api.InteractionShow, interactions.show)
	command(b, api.InteractionRespond, respond)
	command(b, api.InteractionCancel, func(s *scope, p api.RowChange) (api.Responded, error) {
		x, err := interactions.show(s, api.RowRef{ID: p.ID})
		if err = cmp.Or(err, s.checkOwn(x.CreatedByAgentID)); err != nil || x.Status != api.StatusPending {
			return api.Responded{Interaction: x}, err
		}
		err = s.conclude(&x, "cancelled", "withdrawn", "")
		return api.Responded{Interaction: x, Applied: true}, err
	})
	dispatch.Admit(b.table, api.IssueAsk, nil)
	dispatch.Admit(b.table, api.InteractionAdd, nil)
	dispatch.Admit(b.table, api.InteractionList, nil)
	dispatch.Admit(b.table, api.InteractionShow, nil)
	dispatch.Admit(b.table, api.InteractionCancel, nil)
}

// checkPerson refuses an agent, and a plugin that acts for no person.
func (s *scope) checkPerson(act string) error {
	switch {
	case s.actor.Type == api.ActorAgent, s.actor.AgentID != "":
		return wire.Errorf(api.CodeForbidden, "only a person can %s, and the caller is an agent", act)
	case s.actor.UserID == "":
		return wire.Errorf(api.CodeForbidden, "actorUserId: only a person can %s, and none is named", act)
	}
	return nil
}

// checkOwn keeps an agent from withdrawing what another has asked.
func (s *scope) checkOwn(asker *string) error {
	if s.actor.Type == api.ActorAgent && (asker == nil || *asker != s.actor.AgentID) {
		return wire.Errorf(api.CodeForbidden, "an agent of the board withdraws only its own requests")
	}
	return nil
}

func askQuestion(s *scope, p api.AskParams) (api.Interaction, error) {
	q := api.UserQuestion{ID: "question", Prompt: p.Question, SelectionMode: "single", Required: true}
	if p.Multiple {
		q.SelectionMode = "multi"
	}
	for n, label := range p.Options {
		q.Options = append(q.Options, api.InteractionOption{ID: strconv.Itoa(n + 1), Label: label})
	}
	if q.Options == nil {
		q.Options = []api.InteractionOption{{ID: "text", Label: "Your answer", FreeText: true}}
	}
	if err := checkText(p.Question); err != nil {
		return api.Interaction{}, about("question", err)
	}
	return addInteraction(s, api.InteractionParams{
		IssueID: p.IssueID, Kind: api.AskQuestions, IdempotencyKey: p.IdempotencyKey, Payload: api.InteractionPayload{Questions: []api.UserQuestion{q}},
	})
}

func addInteraction(s *scope, p api.InteractionParams) (x api.Interaction, _ error) {
	i, err := s.changeable(p.IssueID)
	if err != nil {
		return x, err
	}
	policy := "wake_assignee"
	if p.Kind == api.AskConfirmation {
		policy = "none"
	}
	x = api.Interaction{
		Row: s.newRow(), IssueID: i.ID, Kind: p.Kind, Status: api.StatusPending, Summary: nullable(p.Summary), Payload: p.Payload,
		ContinuationPolicy: cmp.Or(p.ContinuationPolicy, policy), IdempotencyKey: nullable(p.IdempotencyKey),
		SourceCommentID: nullable(p.SourceCommentID), SourceRunID: nullable(cmp.Or(p.SourceRunID, s.actor.RunID)),
		CreatedByAgentID: nullable(s.actor.AgentID), CreatedByUserID: nullable(s.actor.UserID),
	}
	if p.AddresseeUserID != "" {
		user, err := s.person(p.AddresseeUserID)
		if x.AddresseeUserID = &user; err != nil {
			return x, about("addresseeUserId", err)
		}
	}
	if err := cmp.Or(
		s.vet("title", p.Title, line()), s.vet("summary", p.Summary, text()), s.vet("idempotencyKey", p.IdempotencyKey, line()),
		s.vet("continuationPolicy", p.ContinuationPolicy, oneOf("none", "wake_assignee", "wake_assignee_on_accept")),
		s.vet("sourceCommentId", p.SourceCommentID, ref(comments)), s.vet("sourceRunId", p.SourceRunID, ref(runs)),
		s.settlePayload(&x),
	); err != nil {
		return x, err
	}
	x.Title = new(cmp.Or(p.Title, fmt.Sprintf("%.200s", strings.Join(strings.Fields(cmp.Or(x.Payload.Title, promptOf(&x))), " "))))
	switch first, err := interactions.first(s, is("issueId", i.ID).is("idempotencyKey", p.IdempotencyKey)); {
	case err != nil:
		return x, err
	case first != nil && (first.Kind != x.Kind || !bytes.Equal(encode(first.Payload), encode(x.Payload))):
		return x, wire.Errorf(api.CodeConflict, "idempotencyKey: it was used for a different request on %s", i.Identifier)
	case first != nil:
		return *first, nil
	case closed(&i):
		return x, wire.Errorf(api.CodeConflict, "issueId: %s is %s; reopen it first", i.Identifier, i.Status)
	}
	return x, cmp.Or(
		room(s, interactions, is("issueId", i.ID).is("status", api.StatusPending), api.MaxPending, "issueId: it has too many pending interactions"),
		s.checkFresh(x.Payload.Target),
		s.saveInteraction(&x, "issue.interaction.created"),
	)
}

func (s *scope) saveInteraction(x *api.Interaction, event string) error {
	i, err := issues.get(s, x.IssueID)
	if x.UpdatedAt = s.now; x.Status != api.StatusPending {
		x.ResolvedAt, x.ResolvedByUserID = new(s.now), nullable(s.actor.UserID)
	}
	return cmp.Or(err, interactions.put(s, x), s.tell(&i, event, map[string]any{"interactionId": x.ID, "kind": x.Kind, "status": x.Status, "title": x.Title}))
}

// conclude ends an interaction that is not accepted, with the result that its kind has for that.
func (s *scope) conclude(x *api.Interaction, status, outcome, reason string) error {
	r := cmp.Or(x.Result, &api.InteractionResult{Version: 1})
	r.Outcome, r.Reason = outcome, reason
	declined, expired := outcome == "rejected", status == "expired"
	switch x.Kind {
	case api.AskQuestions:
		if r.Answers = []api.UserAnswer{}; declined {
			r.Outcome, r.Cancelled, r.CancellationReason = "", true, reason
		} else if expired {
			r.Outcome, r.ExpirationReason = "", outcome
		}
	case api.AskTasks:
		if declined {
			r.Outcome, r.RejectionReason = "", reason
		}
	case api.AskVerdicts:
		if r.Items, r.Complete = append([]api.ItemVerdict{}, r.Items...), new(false); declined {
			r.Outcome = "cancelled"
		}
	}
	x.Status, x.Result = status, r
	return s.saveInteraction(x, "issue.interaction.resolved")
}

// dismiss ends the pending interactions that meet w, and wakes nobody.
func (s *scope) dismiss(w where, status, outcome string) error {
	open, err := interactions.all(s, w.is("status", api.StatusPending))
	for _, x := range open {
		err = cmp.Or(err, s.asSystem().conclude(&x, status, outcome, ""))
	}
	return err
}

func (s *scope) dismissOnClose(before, i *api.Issue) error {
	if closed(before) || !closed(i) {
		return nil
	}
	return s.dismiss(is("issueId", i.ID), "cancelled", "issue_closed")
}

func (s *scope) dismissOnComment(c *api.Comment) error {
	if c.AuthorUserID == nil {
		return nil
	}
	return s.dismiss(is("issueId", c.IssueID).and("doc->>'$.payload.supersedeOnUserComment'"), "expired", "superseded_by_comment")
}

func respond(s *scope, p api.RespondParams) (none api.Responded, _ error) {
	x, err := interactions.show(s, api.RowRef{ID: p.ID})
	_, bad := oneOf("accept", "reject")(s, encode(p.Action))
	if err = cmp.Or(s.checkPerson("answer"), err, about("action", bad), checkWhole("the answer", p)); err != nil {
		return none, err
	}
	switch i, err := issues.show(s, api.RowRef{ID: cmp.Or(p.IssueID, x.IssueID)}); {
	case err != nil:
		return none, err
	case i.ID != x.IssueID:
		return none, wire.Errorf(api.CodeNotFound, "interactionId: %s has no such interaction", i.Identifier)
	case x.AddresseeUserID != nil && *x.AddresseeUserID != s.actor.UserID && s.actor.UserID != api.Owner:
		return none, wire.Errorf(api.CodeForbidden, "interactionId: it is addressed to %s", *x.AddresseeUserID)
	case x.Status != api.StatusPending:
		return api.Responded{Interaction: x}, nil
	}
	if err := s.resolve(&x, p); err != nil {
		return none, err
	}
	if x.Status != api.StatusPending && (x.ContinuationPolicy == "wake_assignee" || x.ContinuationPolicy == "wake_assignee_on_accept" && p.Action == "accept") {
		err = s.resume(x.IssueID, "a person has answered")
	}
	return api.Responded{Interaction: x, Applied: true}, err
}

func (s *scope) resolve(x *api.Interaction, p api.RespondParams) error {
	if p.Action == "reject" {
		if x.Payload.RejectRequiresReason && strings.TrimSpace(p.Reason) == "" {
			return invalid("reason: rejecting this needs one")
		}
		return s.conclude(x, "rejected", "rejected", p.Reason)
	}
	x.Status, x.Result = "accepted", cmp.Or(x.Result, &api.InteractionResult{Version: 1})
	x.Result.Reason = p.Reason
	if err := askings()[x.Kind].accept(s, x, p); err != nil {
		return err
	} else if x.Status == api.StatusPending {
		return s.saveInteraction(x, "issue.interaction.updated")
	}
	return s.saveInteraction(x, "issue.interaction.resolved")
}

// resume wakes an issue for a person's answer. That is berth's act, so an
// answer to a harmless question does not free an issue that is held.
func (s *scope) resume(issue, reason string) error {
	i, err := issues.get(s, issue)
	if err == nil {
		_, err = s.asSystem().wake(&i, byAutomation, reason)
	}
	return err
}
