package foreman

// What a run is told.

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
)

// The bytes that each part of a task may have. Together they stay within a message's limit.
const maxDescription, maxThread, maxRemark, maxInstructions, maxSkillList, maxReasons = 16 << 10, 16 << 10, 8 << 10, 16 << 10, 8 << 10, 2 << 10

const howTo = `Work in the current folder, and commit what you change if it is a git checkout. Use the board through berth's board_* tools, or:
  berth issue show %[1]s
  berth issue comment %[1]s TEXT
  berth issue ask %[1]s QUESTION
  berth issue edit %[1]s --status done      (or in_review, or blocked)
The run ends with your turn. If you need a person's answer, ask with board_ask or berth issue ask, and end your turn: the answer starts another run.`

// remoteHowTo is for a run in an environment.
const remoteHowTo = `Work in the current folder, which is a copy without git: the files that you change are copied back, so do not commit.
You cannot reach the board. The run ends when you exit, and what you print is your answer.`

// kitText is the kit of a run that cannot read its folder.
func (l *launch) kitText() (text string) {
	if l.Agent.Instructions != "" {
		text = "\n\nYour standing instructions:\n" + l.Agent.Instructions
	}
	for _, skill := range l.Skills {
		text += "\n\nYour skill " + skill.Slug + ":\n" + quote(skill.Markdown, maxInstructions)
	}
	return text
}

// task puts first what was asked, since a long message may first be shown in part. kit is where the session sees its kit.
func (l *launch) task(kit string) api.Content {
	var parts []string
	add := func(format string, args ...any) { parts = append(parts, fmt.Sprintf(format, args...)) }
	subject, reasons := "A prompt for "+l.Agent.Name, cut(strings.Join(l.Run.Reasons, "; "), maxReasons)
	if i := l.Issue; l.Run.Prompt != nil {
		add("%s", *l.Run.Prompt)
		add("You are the agent %s on berth's board. Why you run: %s. What you say in this turn is your answer.", l.Agent.Name, reasons)
	} else {
		subject = fmt.Sprintf("%s: %.100s", i.Identifier, i.Title)
		add("You are the agent %s on berth's board, and have the issue %s (priority %s): %s\nWhy you run: %s.", l.Agent.Name, i.Identifier, i.Priority, i.Title, reasons)
		if i.Description != nil {
			add("Description:\n%s", quote(*i.Description, maxDescription))
		}
		parts = append(parts, l.news()...)
		if l.Agent.Node != "" {
			add(pinnedHowTo)
		} else if l.Agent.Environment == "" {
			add(howTo, i.Identifier)
		}
	}
	if l.Agent.Environment != "" {
		return api.Content{Subject: subject, Text: strings.Join(append(parts, remoteHowTo), "\n\n")}
	}
	if l.Agent.Node != "" {
		return api.Content{Subject: subject, Text: strings.Join(parts, "\n\n")}
	}
	if text := l.Agent.Instructions; len(text) > maxInstructions {
		add("Read your standing instructions first, in %s", filepath.Join(kit, instructionsName))
	} else if text != "" {
		add("Your standing instructions:\n%s", text)
	}
	if len(l.Skills) > 0 {
		var list strings.Builder
		for _, skill := range l.Skills {
			fmt.Fprintf(&list, "%s: %.200s\n", skill.Slug, strings.Join(strings.Fields(*cmp.Or(skill.Description, &skill.Name)), " "))
		}
		add("Your skills, of which you read %s before you use one:\n%s", filepath.Join(kit, skillsPath, "NAME", "SKILL.md"), quote(list.String(), maxSkillList))
	}
	return api.Content{Subject: subject, Text: strings.Join(parts, "\n\n")}
}

// news quotes the newest remarks that the session has not been given by a run that succeeded.
func (l *launch) news() (parts []string) {
	size := 0
	for _, r := range slices.Backward(l.Thread) {
		if l.resumes && l.Agent.Environment == "" && l.Last.Status == api.RunSucceeded && !r.At.After(*l.Last.StartedAt) {
			break
		}
		part := r.Heading + ":\n" + quote(r.Text, maxRemark)
		if size += len(part); size > maxThread {
			parts = append(parts, "Earlier comments are left out here; the issue has them.")
			break
		}
		parts = append(parts, part)
	}
	slices.Reverse(parts)
	return parts
}

// quote marks each line of someone's text, so that none passes for the task's own.
func quote(text string, limit int) string {
	return cut("> "+strings.ReplaceAll(strings.TrimRight(text, "\r\n"), "\n", "\n> "), limit)
}

func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return clip.Text(text, limit) + "… (cut short; the board has the rest)"
}
