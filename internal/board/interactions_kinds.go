package board

// What each kind of interaction takes as a payload, and as an answer.

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

type asking struct {
	fields string // those of its payload that it acts on
	// settle checks a new payload, and fills in its defaults.
	settle func(*scope, *api.InteractionPayload) error
	// accept fills in the result, and the status if that is not accepted.
	accept func(*scope, *api.Interaction, api.RespondParams) error
}

func askings() map[string]asking {
	return map[string]asking{
		api.AskQuestions:    {"questions supersedeOnUserComment", settleQuestions, acceptAnswers},
		api.AskConfirmation: {"prompt target supersedeOnUserComment", settlePrompt, acceptPrompt},
		api.AskCheckboxes:   {"prompt target supersedeOnUserComment options", settleCheckboxes, acceptCheckboxes},
		api.AskVerdicts:     {"prompt target supersedeOnUserComment items", settleItems, acceptVerdicts},
		api.AskTasks:        {"tasks", settleTasks, acceptTasks},
	}
}

func (s *scope) settlePayload(x *api.Interaction) error {
	all, p := askings(), &x.Payload
	_, err := oneOf(slices.Sorted(maps.Keys(all))...)(s, encode(x.Kind))
	if err = cmp.Or(about("kind", err), checkWhole("payload", p)); err != nil {
		return err
	} else if p.Version = cmp.Or(p.Version, 1); p.Version != 1 {
		return invalid("payload: version: it is 1, not %d", p.Version)
	}
	given := docOf(p)
	for _, name := range []string{"questions", "prompt", "target", "supersedeOnUserComment", "options", "items", "tasks"} {
		if given[name] != nil && !slices.Contains(strings.Fields(all[x.Kind].fields), name) {
			return invalid("payload: %s is no field of %s", name, x.Kind)
		}
	}
	return about("payload", cmp.Or(all[x.Kind].settle(s, p), about("target", s.settleTarget(x.IssueID, p.Target))))
}

func (s *scope) settleTarget(issue string, t *api.InteractionTarget) error {
	if t == nil {
		return nil
	}
	_, err := oneOf("issue_document", "custom")(s, encode(t.Type))
	if err = cmp.Or(about("type", err), about("key", checkLine(t.Key)), s.checkHref(t.Href)); err != nil || t.Type == "custom" {
		return err
	}
	d, err := s.document(cmp.Or(t.IssueID, issue), t.Key)
	t.IssueID, t.DocumentID, t.RevisionID = d.IssueID, d.ID, cmp.Or(t.RevisionID, d.LatestRevisionID)
	return err
}

// checkFresh refuses a request about a revision that has been replaced.
func (s *scope) checkFresh(t *api.InteractionTarget) error {
	if t == nil || t.Type == "custom" {
		return nil
	}
	d, err := documents.get(s, t.DocumentID)
	if err == nil && d.LatestRevisionID != t.RevisionID {
		return wire.Errorf(api.CodeConflict, "payload: target: revisionId: it is not the latest revision of %s", d.Key)
	}
	return err
}

func (s *scope) checkHref(href string) error {
	return s.vet("href", href, like(`^(#|/$|/[^/\\\s]|(?i:https?)://)`, "a path, a fragment or an http(s) URL"))
}

// checkKeys wants from 1 to most ids, all different.
func checkKeys(name string, ids []string, most int) error {
	if len(ids) == 0 || len(ids) > most {
		return invalid("%s: it takes 1 to %d, not %d", name, most, len(ids))
	}
	for n, id := range ids {
		if checkLine(id) != nil || slices.Contains(ids[:n], id) {
			return invalid("%s: each needs an id of its own, which %.80q is not", name, id)
		}
	}
	return nil
}

// checkAmong wants only ids that were offered, each once.
func checkAmong(name string, ids, offered []string) error {
	for n, id := range ids {
		if !slices.Contains(offered, id) || slices.Contains(ids[:n], id) {
			return invalid("%s: it takes each of %.300s at most once, not %.80q", name, strings.Join(offered, ", "), id)
		}
	}
	return nil
}

func keysOf[T any](all []T, key func(T) string) []string {
	keys := make([]string, len(all))
	for n, v := range all {
		keys[n] = key(v)
	}
	return keys
}

func optionIDs(options []api.InteractionOption) []string {
	return keysOf(options, func(o api.InteractionOption) string { return o.ID })
}

func questionIDs(p *api.InteractionPayload) []string {
	return keysOf(p.Questions, func(q api.UserQuestion) string { return q.ID })
}

func (s *scope) checkOptions(name string, options []api.InteractionOption) error {
	err := checkKeys(name, optionIDs(options), 200)
	for _, o := range options {
		err = cmp.Or(err, about(name, cmp.Or(about("label", checkText(o.Label)), s.checkHref(o.Href), s.vet("attachmentId", o.AttachmentID, ref(attachments)))))
	}
	return err
}

func settleQuestions(s *scope, p *api.InteractionPayload) error {
	err := checkKeys("questions", questionIDs(p), 64)
	for _, q := range p.Questions {
		_, bad := oneOf("single", "multi")(s, encode(q.SelectionMode))
		err = cmp.Or(err, about("questions", cmp.Or(about("prompt", checkText(q.Prompt)), about("selectionMode", bad), s.checkOptions("options", q.Options))))
	}
	return err
}

func acceptAnswers(_ *scope, x *api.Interaction, p api.RespondParams) error {
	answered := keysOf(p.Answers, func(a api.UserAnswer) string { return a.QuestionID })
	if err := checkAmong("answers: questionId", answered, questionIDs(&x.Payload)); err != nil {
		return err
	}
	x.Status, x.Result.Answers = "answered", []api.UserAnswer{}
	for _, q := range x.Payload.Questions {
		a := api.UserAnswer{QuestionID: q.ID}
		if n := slices.Index(answered, q.ID); n >= 0 {
			a = p.Answers[n]
		}
		free := func(o api.InteractionOption) bool { return o.FreeText }
		plain := slices.ContainsFunc(q.Options, func(o api.InteractionOption) bool { return !o.FreeText && slices.Contains(a.OptionIDs, o.ID) })
		written := strings.TrimSpace(a.OtherText) != ""
		switch err := checkAmong("answers: optionIds", a.OptionIDs, optionIDs(q.Options)); {
		case err != nil:
			return err
		case q.SelectionMode == "single" && len(a.OptionIDs) > 1:
			return invalid("answers: optionIds: %.80q takes one choice", q.Prompt)
		case written && q.AllowOther != nil && !*q.AllowOther && !slices.ContainsFunc(q.Options, free):
			return invalid("answers: otherText: %.80q takes only its options", q.Prompt)
		case plain || written:
			a.OptionIDs = append([]string{}, a.OptionIDs...)
			x.Result.Answers = append(x.Result.Answers, a)
		case q.Required:
			return invalid("answers: %.80q needs one", q.Prompt)
		}
	}
	return nil
}

func settlePrompt(_ *scope, p *api.InteractionPayload) error {
	return about("prompt", checkText(p.Prompt))
}

func acceptPrompt(_ *scope, x *api.Interaction, _ api.RespondParams) error {
	x.Result.Outcome = "accepted"
	return nil
}

func mostSelected(p *api.InteractionPayload) int { return *cmp.Or(p.MaxSelected, new(len(p.Options))) }

func settleCheckboxes(s *scope, p *api.InteractionPayload) error {
	err := cmp.Or(settlePrompt(s, p), s.checkOptions("options", p.Options), checkAmong("defaultSelectedOptionIds", p.DefaultSelectedOptionIDs, optionIDs(p.Options)))
	if most := mostSelected(p); err == nil && (p.MinSelected < 0 || p.MinSelected > most || most > len(p.Options)) {
		return invalid("minSelected and maxSelected: they go from 0 to %d, in that order", len(p.Options))
	}
	return err
}

func acceptCheckboxes(_ *scope, x *api.Interaction, p api.RespondParams) error {
	chosen := p.SelectedOptionIDs
	if chosen == nil {
		chosen = append([]string{}, x.Payload.DefaultSelectedOptionIDs...)
	}
	if least, most := x.Payload.MinSelected, mostSelected(&x.Payload); len(chosen) < least || len(chosen) > most {
		return invalid("selectedOptionIds: it takes %d to %d, not %d", least, most, len(chosen))
	}
	x.Result.Outcome, x.Result.SelectedOptionIDs = "accepted", chosen
	return checkAmong("selectedOptionIds", chosen, optionIDs(x.Payload.Options))
}

func settleItems(s *scope, p *api.InteractionPayload) error {
	if p.Verdicts == nil {
		p.Verdicts = []string{"approve", "reject"}
	} else if !slices.Contains(p.Verdicts, "approve") || !slices.Contains(p.Verdicts, "reject") {
		return invalid("verdicts: it must have approve and reject")
	}
	if p.RequireReasonOn == nil {
		p.RequireReasonOn = []string{"reject"}
	}
	return cmp.Or(settlePrompt(s, p), s.checkOptions("items", p.Items),
		checkAmong("verdicts", p.Verdicts, []string{"approve", "reject", "defer"}), checkAmong("requireReasonOn", p.RequireReasonOn, p.Verdicts))
}

func acceptVerdicts(s *scope, x *api.Interaction, p api.RespondParams) error {
	id := func(v api.ItemVerdict) string { return v.ID }
	left := without(optionIDs(x.Payload.Items), keysOf(x.Result.Items, id))
	if len(p.Verdicts) == 0 {
		if bulk := x.Payload.AllowBulkApprove; bulk != nil && !*bulk {
			return invalid("verdicts: each item needs its own")
		}
		for _, item := range left {
			p.Verdicts = append(p.Verdicts, api.ItemVerdict{ID: item, Verdict: "approve", Reason: p.Reason})
		}
	}
	err := checkAmong("verdicts: id", keysOf(p.Verdicts, id), left)
	for _, v := range p.Verdicts {
		err = cmp.Or(err, checkAmong("verdicts: verdict", []string{v.Verdict}, x.Payload.Verdicts))
		if slices.Contains(x.Payload.RequireReasonOn, v.Verdict) && strings.TrimSpace(v.Reason) == "" {
			err = cmp.Or(err, invalid("verdicts: reason: to %s %.80q needs one", v.Verdict, v.ID))
		}
		v.ResolvedByUserID, v.ResolvedAt = s.actor.UserID, s.now
		x.Result.Items = append(x.Result.Items, v)
	}
	x.Status, x.Result.Outcome, x.Result.Complete = "answered", "resolved", new(len(p.Verdicts) == len(left))
	if !*x.Result.Complete {
		x.Status = api.StatusPending
	}
	return err
}
