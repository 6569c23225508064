package cli

// Members, invites, grants, policies and the audit.

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
)

func (a *app) accessCommands() []*cobra.Command {
	role := option{"role", "membershipRole", "its `ROLE`: owner, admin, operator or viewer (a new one's default)", asString}
	member := noun{
		name: "member", short: "Say who belongs to a company, and in which role", arg: "NAME", key: "name",
		options: []option{role, {"status", "status", "its `STATUS`: pending, active or suspended", asString}},
		filters: []option{{"all", "includeArchived", "list removed ones too", asSwitch}},
		columns: []string{"NAME:name", "TYPE:principalType", "ROLE:membershipRole", "STATUS:status"},
	}
	invite := noun{
		name:    "invite",
		filters: []option{{"state", "state", "list those in `STATE`: active, accepted, revoked or expired", asString}},
		columns: []string{"ID:id", "STATE:state", "FOR:allowedJoinTypes", "ROLE:humanRole", "NAME:memberId|name", "EXPIRES:expiresAt"},
	}
	grant := noun{
		name:    "grant",
		filters: []option{{"to", "principalId", "list those of one member or agent, by `NAME`", asString}},
		columns: []string{"TO:principalId", "KEY:permissionKey", "SCOPE:scope"},
	}
	policy := noun{name: "policy", columns: []string{"TYPE:resourceType", "ID:resourceId", "POLICY:policy"}}
	return []*cobra.Command{
		a.nounCommand(member),
		group("invite", "Let a teammate or an outside agent in",
			a.inviteCommand(), a.listCommand(invite, api.InviteList.Name), a.act("rm INVITE", "Revoke an invite", api.InviteRemove.Name)),
		group("grant", "Give a member or an agent one more right",
			a.grantCommand("add", "Give a permission key, such as tasks:assign or users:invite", option{"scope", "scope", "limit it by `JSON`, such as {\"projectId\": \"api\"}", asString}),
			a.listCommand(grant, api.GrantList.Name), a.grantCommand("rm", "Take a permission key away, in all its scopes")),
		group("policy", "Limit who may assign work", a.policyCommands(a.listCommand(policy, api.PolicyList.Name))...),
		a.auditCommand(),
	}
}

func (a *app) inviteCommand() *cobra.Command {
	return a.verb("add [NAME]", "Print a link that lets one person or agent join", api.InviteAdd.Name, []option{
		{"role", "humanRole", "a person's `ROLE`: owner, admin, operator or viewer (the default)", asString},
		{"agent", "agent", "give an outside agent a token, in place of signing a person in", asSwitch},
		{"member", "memberId", "sign `MEMBER` in again, in place of adding one", asString},
		{"message", "agentMessage", "tell an agent `TEXT` when it joins; - reads standard input", asText},
		{"expires", "expires", "let it expire after `DURATION` (default 72h)", asString},
	}, func(ctx context.Context, c *boardCall, args []string) error {
		if len(args) > 0 {
			c.fields["name"] = args[0]
		}
		if c.fields["agent"] == true {
			c.fields["allowedJoinTypes"] = "agent"
		}
		if text, given := c.fields["expires"].(string); given {
			lifetime, err := time.ParseDuration(text)
			if err != nil {
				return usage("--expires takes a duration like 30m or 48h, not %q", text)
			}
			c.fields["expiresInSeconds"] = int64(lifetime.Seconds())
		}
		delete(c.fields, "agent")
		delete(c.fields, "expires")
		return answer(ctx, c, api.InviteAdd.Name, c.fields, func(made api.NewInvite) (string, error) {
			if strings.HasPrefix(made.URL, "/") {
				fmt.Fprintln(os.Stderr, "berth: nothing serves HTTP yet; run berth web, and put its origin in front of this path")
			}
			return made.URL + "\n", nil
		})
	})
}

func objectArgument(name, text string) (value object, _ error) {
	if json.Unmarshal([]byte(text), &value) != nil || value == nil {
		return nil, usage("%s takes a JSON object, not %.80q", name, text)
	}
	return value, nil
}

// grantCommand returns add or rm. Both set the whole list, so repeating one changes nothing.
func (a *app) grantCommand(verb, short string, options ...option) *cobra.Command {
	return a.verb(verb+" NAME KEY", short, api.GrantList.Name, options, func(ctx context.Context, c *boardCall, args []string) (err error) {
		var held []api.GrantParams
		if err := c.call(ctx, api.GrantList.Name, object{"principalId": args[0]}, &held); err != nil {
			return err
		}
		g := api.GrantParams{PermissionKey: args[1]}
		if text, given := c.fields["scope"].(string); given {
			if g.Scope, err = objectArgument("--scope", text); err != nil {
				return err
			}
		}
		named := func(other api.GrantParams) bool { return other.PermissionKey == g.PermissionKey }
		switch {
		case verb == "add":
			held = append(held, g)
		case !slices.ContainsFunc(held, named):
			return usage("%.80q has no grant %.80q; berth grant ls lists them", args[0], args[1])
		default:
			held = slices.DeleteFunc(held, named)
		}
		return answer[any](ctx, c, api.GrantSet.Name, object{"principalId": args[0], "grants": held}, nil)
	})
}

func (a *app) policyCommands(list *cobra.Command) []*cobra.Command {
	resource := func(args []string) object { return object{"resourceType": args[0], "resourceId": append(args, "")[1]} }
	set := a.verb("set TYPE [NAME]", "Replace the policy of the company, or of an agent, project or issue", api.PolicySet.Name, []option{
		{"protected", "protected", "let only admins, and those with a grant, assign", asSwitch},
		{"block", "block", "let nobody assign, for `REASON`", asString},
		{"policy", "policy", "give the whole policy as `JSON`; - reads standard input", asText},
	}, func(ctx context.Context, c *boardCall, args []string) (err error) {
		params := resource(args)
		switch text, whole := c.fields["policy"].(string); {
		case len(c.fields) != 1:
			return usage("give one of --protected, --block and --policy")
		case whole:
			if params["policy"], err = objectArgument("--policy", text); err != nil {
				return err
			}
		case c.fields["block"] != nil:
			params["policy"] = object{"protectedAgent": object{"blockAssignment": true, "blockReason": c.fields["block"]}}
		case c.fields["protected"] == true:
			params["policy"] = object{"assignmentPolicy": object{"mode": "protected"}}
		}
		return answer[any](ctx, c, api.PolicySet.Name, params, nil)
	})
	show := a.verb("show TYPE [NAME]", "Print a policy, or null", api.PolicyShow.Name, nil, func(ctx context.Context, c *boardCall, args []string) error {
		return answer(ctx, c, api.PolicyShow.Name, resource(args), func(p struct{ Policy json.RawMessage }) (string, error) {
			return plain(string(p.Policy)) + "\n", nil
		})
	})
	remove := a.verb("rm TYPE [NAME]", "Remove a policy", api.PolicySet.Name, nil, func(ctx context.Context, c *boardCall, args []string) error {
		return answer[any](ctx, c, api.PolicySet.Name, resource(args), nil)
	})
	explain := a.verb("explain", "Say whether an assignment would be allowed, and why", api.PolicyPreview.Name, []option{
		{"as", "actorUserId", "the `MEMBER` who would assign (default: you)", asString},
		{"as-agent", "actorAgentId", "the `AGENT` that would assign", asString},
		{"assign", "assigneeAgentId", "the `AGENT` that would get it", asString},
		{"assign-user", "assigneeUserId", "the `MEMBER` who would get it", asString},
		{"issue", "issueId", "the `ISSUE` (default: a new one)", asString},
		{"project", "projectId", "its `PROJECT`", asString},
		{"parent", "parentIssueId", "its parent `ISSUE`", asString},
	}, func(ctx context.Context, c *boardCall, _ []string) error {
		return answer(ctx, c, api.PolicyPreview.Name, c.fields, func(d api.Decision) (string, error) {
			return d.Reason + ": " + plain(d.Explanation) + "\n", nil
		})
	})
	return []*cobra.Command{set, list, show, remove, explain}
}

func (a *app) auditCommand() *cobra.Command {
	return a.verb("audit [TEXT]", "Search the decisions on access, newest first", api.AuditList.Name, []option{
		{"action", "action", "list those on `ACTION`, such as issue.assign or member.edit", asString},
		{"actor", "actorId", "list those on one member's, agent's or plugin's actions, by `NAME`", asString},
		{"entity", "entityId", "list those about the row with `ID`", asString},
		{"decision", "decision", "list those with `DECISION`: allow or deny", asString},
		{"limit", "limit", "list only the first `N` (default 1000)", asNumber},
		{"offset", "offset", "skip the first `N`", asNumber},
	}, func(ctx context.Context, c *boardCall, args []string) error {
		c.fields["search"] = append(args, "")[0]
		return answer(ctx, c, api.AuditList.Name, c.fields, func(entries []api.AuditEntry) (string, error) {
			t := newTable("TIME", "DECISION", "ACTOR", "ACTION", "EXPLANATION")
			for _, e := range entries {
				t.add(e.CreatedAt.Local().Format(time.DateTime), e.Decision, c.nameOf(ctx, "principal", e.ActorID), e.Action, fmt.Sprint(e.Details["explanation"]))
			}
			return t.String(), nil
		})
	})
}
