package fleet

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
)

// vetted returns as much of a node's sessions as a list needs, and of those only the well-formed.
func vetted(sessions []api.Session) []api.Session {
	const maxWords, maxQuestion = 16, 16 << 10
	kept := []api.Session{}
	for _, s := range sessions {
		if uuid.Validate(s.ID) != nil || api.CheckName(s.ID) != nil || api.CheckName(s.Name) != nil {
			continue
		}
		s.Node, s.Offline, s.Labels, s.EnvNames, s.SandboxID = "", false, api.Labels{}, nil, ""
		s.Command = append([]string{}, s.Command[:min(len(s.Command), maxWords)]...)
		texts := []*string{
			&s.ActivityReason, &s.ActivitySource, &s.Cwd, &s.Agent, &s.Worktree, &s.Branch, &s.Base, &s.Sandbox,
			(*string)(&s.Status), (*string)(&s.Activity), (*string)(&s.Mode),
		}
		for i := range s.Command {
			texts = append(texts, &s.Command[i])
		}
		for _, text := range texts {
			*text = clip(*text)
		}
		if s.Signal != nil {
			s.Signal = new(clip(*s.Signal))
		}
		if text, _ := json.Marshal(s.Question); len(text) > maxQuestion {
			s.Question = nil
		}
		kept = append(kept, s)
	}
	over := len(kept) - api.MaxNodeSessions // the oldest that have ended go first
	kept = slices.DeleteFunc(kept, func(s api.Session) bool {
		if over <= 0 || live(s) {
			return false
		}
		over--
		return true
	})
	return kept[:min(len(kept), api.MaxNodeSessions)]
}

func clip(text string) string {
	const maxText = 1024
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "…"
}
