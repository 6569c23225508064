package api

import (
	"slices"
	"strings"
)

// Said returns an interaction's result in words, for a person or a model.
func (x Interaction) Said() (lines []string) {
	r := x.Result
	if r == nil {
		return nil
	}
	for _, q := range x.Payload.Questions {
		if n := slices.IndexFunc(r.Answers, func(a UserAnswer) bool { return a.QuestionID == q.ID }); n >= 0 {
			if len(x.Payload.Questions) > 1 {
				lines = append(lines, q.Prompt)
			}
			words := labelsOf(q.Options, r.Answers[n].OptionIDs)
			if text := r.Answers[n].OtherText; text != "" {
				words = append(words, text)
			}
			lines = append(lines, "Answer: "+strings.Join(words, "; "))
		}
	}
	for _, label := range labelsOf(x.Payload.Options, r.SelectedOptionIDs) {
		lines = append(lines, "Chosen: "+label)
	}
	for _, v := range r.Items {
		lines = append(lines, strings.TrimSuffix(strings.Join(labelsOf(x.Payload.Items, []string{v.ID}), "")+": "+v.Verdict+": "+v.Reason, ": "))
	}
	for _, t := range r.CreatedTasks {
		lines = append(lines, "Added "+t.Identifier+": "+t.Title)
	}
	if r.Reason != "" {
		lines = append(lines, "Reason: "+r.Reason)
	}
	return lines
}

func labelsOf(options []InteractionOption, ids []string) (labels []string) {
	for _, o := range options {
		if !o.FreeText && slices.Contains(ids, o.ID) {
			labels = append(labels, o.Label)
		}
	}
	return labels
}
