package manifest

// The rules for what a plugin keeps on the work board.

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/plugin"
)

func (c *checker) agent(at string, a plugin.ManagedAgent) {
	c.key(at, "agentKey", a.AgentKey, keyForm)
	c.text(at+".displayName", a.DisplayName, 100)
	c.atMost(at+".role", a.Role, 100)
	c.atMost(at+".title", a.Title, 200)
	c.atMost(at+".capabilities", a.Capabilities, 2000)
	c.maybe(at+".status", a.Status, "idle paused")
	if a.BudgetMonthlyCents < 0 {
		c.fail(at+".budgetMonthlyCents", "it may not be negative")
	}
	if in := a.Instructions; in != nil {
		c.atMost(at+".instructions.content", in.Content, maxProse)
		if in.EntryFile != "" {
			c.inside(at+".instructions.entryFile", in.EntryFile)
		}
		if in.AssetPath != "" {
			c.inside(at+".instructions.assetPath", in.AssetPath)
		}
		each(c, at+".instructions.files", slices.Sorted(maps.Keys(in.Files)), func(_, name string) {
			c.inside(at+".instructions.files", name)
			c.atMost(at+".instructions.files", in.Files[name], maxProse)
		})
	}
}

func (c *checker) project(at string, p plugin.ManagedProject) {
	c.key(at, "projectKey", p.ProjectKey, keyForm)
	c.text(at+".displayName", p.DisplayName, 120)
	c.atMost(at+".description", p.Description, 2000)
	c.atMost(at+".color", p.Color, 32)
	c.maybe(at+".status", p.Status, "backlog planned in_progress completed cancelled")
}

func (c *checker) routine(at string, r plugin.ManagedRoutine) {
	c.key(at, "routineKey", r.RoutineKey, keyForm)
	c.text(at+".title", r.Title, 200)
	c.atMost(at+".description", r.Description, 10_000)
	c.ref(at+".assigneeRef", r.AssigneeRef, "agent")
	c.ref(at+".projectRef", r.ProjectRef, "project")
	c.maybe(at+".status", r.Status, "active paused archived")
	c.maybe(at+".priority", r.Priority, "critical high medium low")
	c.maybe(at+".concurrencyPolicy", r.ConcurrencyPolicy, "coalesce_if_active always_enqueue skip_if_active")
	c.maybe(at+".catchUpPolicy", r.CatchUpPolicy, "skip_missed enqueue_missed_with_cap")
	c.maybe(at+".activityGatePolicy", r.ActivityGatePolicy, "always require_external_activity")
	c.maybe(at+".activityGateScope", r.ActivityGateScope, "company project")
	if r.IssueTemplate != nil {
		c.maybe(at+".issueTemplate.surfaceVisibility", r.IssueTemplate.SurfaceVisibility, "default plugin_operation")
	}
	each(c, at+".triggers", r.Triggers, c.trigger)
	each(c, at+".variables", r.Variables, func(field string, v plugin.RoutineVariable) {
		c.match(field+".name", v.Name, variableForm)
		c.unique(field+".name", at, v.Name)
		c.maybe(field+".type", v.Type, "text textarea number boolean select date")
		if (v.Type == "select") != (len(v.Options) > 0) {
			c.fail(field+".options", "a variable has them if, and only if, its type is select")
		}
	})
}

func (c *checker) ref(at string, ref *plugin.ResourceRef, kind string) {
	if ref != nil {
		c.oneOf(at+".resourceKind", ref.ResourceKind, kind)
		c.match(at+".resourceKey", ref.ResourceKey, keyForm)
	}
}

func (c *checker) trigger(at string, t plugin.RoutineTrigger) {
	c.oneOf(at+".kind", t.Kind, "schedule webhook api")
	if t.CronExpression != nil {
		c.cron(at+".cronExpression", *t.CronExpression, *cmp.Or(t.Timezone, new("")))
	}
	if t.SigningMode != nil {
		c.oneOf(at+".signingMode", *t.SigningMode, "bearer hmac_sha256 github_hmac none")
	}
	if t.ReplayWindowSec != nil {
		c.within(at+".replayWindowSec", *t.ReplayWindowSec, 30, 86_400)
	}
}

func (c *checker) skill(at string, s plugin.ManagedSkill) {
	c.key(at, "skillKey", s.SkillKey, keyForm)
	c.text(at+".displayName", s.DisplayName, 100)
	c.atMost(at+".description", s.Description, 2000)
	c.atMost(at+".markdown", s.Markdown, maxProse)
	if s.Slug != "" {
		c.match(at+".slug", s.Slug, keyForm)
	}
	each(c, at+".files", s.Files, func(field string, f plugin.SkillFile) {
		c.inside(field+".path", f.Path)
		c.unique(field+".path", at, path.Clean(f.Path))
		c.atMost(field+".content", f.Content, maxProse)
		if strings.EqualFold(path.Clean(f.Path), "SKILL.md") {
			c.fail(field+".path", "SKILL.md is the skill's markdown")
		}
	})
}
