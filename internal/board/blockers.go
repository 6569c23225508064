package board

// Issues that wait for others. Only a blocker that is done stops blocking.

import (
	"cmp"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

func bindBlockers(b binder) {
	query(b, api.IssueRelations, func(s *scope, p api.RowRef) (api.Relations, error) {
		i, err := issues.show(s, p)
		if err != nil {
			return api.Relations{}, err
		}
		return s.relations(&i)
	})
	command(b, api.IssueBlock, block)
	dispatch.Admit(b.table, api.IssueRelations, nil)
	dispatch.Admit(b.table, api.IssueBlock, nil)
}

func (s *scope) relations(i *api.Issue) (r api.Relations, err error) {
	if r.BlockedBy, err = s.blockers(i); err != nil {
		return r, err
	}
	r.Blocks, err = s.blockedBy(i)
	return r, err
}

func (s *scope) blockers(i *api.Issue) ([]api.IssueSummary, error) {
	return store.All(s.q, store.JSON[api.IssueSummary], "SELECT doc FROM json_each(?) CROSS JOIN board_issues i ON i.id = value",
		string(encode(append([]string{}, i.BlockedByIssueIDs...))))
}

// blockedBy returns the issues that i blocks.
func (s *scope) blockedBy(i *api.Issue) ([]api.IssueSummary, error) {
	return store.All(s.q, store.JSON[api.IssueSummary], "SELECT doc FROM issue_links CROSS JOIN board_issues ON seq = issue WHERE target = ?", i.ID)
}

// waitsFor returns the identifier of a blocker that is not done, or "".
func (s *scope) waitsFor(i *api.Issue) (string, error) {
	blockers, err := s.blockers(i)
	for _, b := range blockers {
		if b.Status != api.IssueDone {
			return b.Identifier, nil
		}
	}
	return "", err
}

func block(s *scope, p api.BlockParams) (none api.Relations, err error) {
	i, err := issues.show(s, api.RowRef{ID: p.ID})
	if err != nil {
		return none, err
	}
	blockers := append(i.BlockedByIssueIDs, p.Add...)
	for _, ref := range p.Remove {
		gone, err := issues.get(s, ref)
		if err != nil {
			return none, about("blockedByIssueIds", err)
		}
		blockers = slices.DeleteFunc(blockers, func(id string) bool { return id == gone.ID })
	}
	if i, err = editIssue(s, api.EditParams{ID: i.ID, Patch: doc{"blockedByIssueIds": encode(blockers)}}); err != nil {
		return none, err
	}
	return s.relations(&i)
}

func without(all, some []string) []string {
	return slices.DeleteFunc(append([]string{}, all...), func(id string) bool { return slices.Contains(some, id) })
}

// checkBlockers refuses a new blocker that waits for the issue, however indirectly.
func (s *scope) checkBlockers(before, i *api.Issue) error {
	added := without(i.BlockedByIssueIDs, before.BlockedByIssueIDs)
	if len(added) == 0 {
		return nil
	}
	culprit, found, err := store.One(s.q, store.Value[string], `
		WITH RECURSIVE waiting (id, identifier) AS (
			VALUES (?, ?) UNION
			SELECT i.id, doc->>'identifier' FROM waiting CROSS JOIN issue_links ON target = waiting.id CROSS JOIN board_issues i ON seq = issue
		) SELECT identifier FROM waiting WHERE id IN (SELECT value FROM json_each(?)) LIMIT 1`, i.ID, i.Identifier, string(encode(added)))
	if found {
		return wire.Errorf(api.CodeConflict, "blockedByIssueIds: %s cannot block %s, since that makes a cycle", culprit, i.Identifier)
	}
	return err
}

func (s *scope) tellBlockers(before, i *api.Issue) error {
	added, removed := without(i.BlockedByIssueIDs, before.BlockedByIssueIDs), without(before.BlockedByIssueIDs, i.BlockedByIssueIDs)
	if len(added)+len(removed) == 0 {
		return nil
	}
	return s.emit("issue.relations.updated", "issue", i.ID, map[string]any{
		"identifier": i.Identifier, "blockedByIssueIds": i.BlockedByIssueIDs, "addedBlockedByIssueIds": added, "removedBlockedByIssueIds": removed,
	})
}

// noteDeferral keeps the run, or "", that last changed an issue with blockers.
func (s *scope) noteDeferral(i *api.Issue) (err error) {
	if len(i.BlockedByIssueIDs) > 0 && s.actor.Type != api.ActorSystem {
		_, err = s.tx.Exec("INSERT OR REPLACE INTO deferrals VALUES (?, ?)", i.ID, s.actor.RunID)
	}
	return err
}

// unblockOthers wakes the issues whose last blocker has just been done.
func (s *scope) unblockOthers(before, i *api.Issue) error {
	if i.Status != api.IssueDone || before.Status == api.IssueDone {
		return nil
	}
	waiting, err := s.blockedBy(i)
	for _, summary := range waiting {
		if err == nil {
			err = s.unblock(summary.ID, "its last blocker, "+i.Identifier+", is done")
		}
	}
	return err
}

// unblock is berth's own act: whoever set the blocker asked for it. Towards the limit on runs in a row it counts
// once as theirs, so that a long plan goes through, and after that as the actor's, so that a loop does not.
func (s *scope) unblock(id, reason string) error {
	i, err := issues.get(s, id)
	blocker, failure := s.waitsFor(&i)
	if err = cmp.Or(err, failure); err != nil || blocker != "" {
		return err
	}
	system := s.asSystem()
	run, deferred, err := store.One(s.q, store.Value[string], "DELETE FROM deferrals WHERE issue = ? RETURNING run", id)
	if system.actor.RunID = s.actor.RunID; deferred {
		system.actor.RunID = run
	}
	if err == nil && i.Status == api.IssueBlocked {
		i, err = issueKind().update(system, id, func(i *api.Issue) error { i.Status = api.IssueTodo; return nil })
	}
	if err == nil {
		_, err = system.wake(&i, byAutomation, reason)
	}
	return err
}
