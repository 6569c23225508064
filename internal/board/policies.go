package board

// Policies on a company, its agents, projects and issues.

import (
	"cmp"
	"encoding/json"
	"errors"

	"github.com/berth/berth/api"
)

// A storedPolicy has its resource's id.
type storedPolicy struct {
	ID string `json:"id"`
	api.Policy
}

var policies = table[storedPolicy]{noun: "restriction"}

// restrictions is the part of a policy that berth acts on. The fields that speak of approval are Paperclip's older names for a block.
type restrictions struct {
	AssignmentPolicy struct {
		Mode                           string
		ProtectedAgentRequiresApproval bool
	}
	ProtectedAgent struct {
		BlockAssignment, RequiresApproval bool
		BlockReason, ApprovalReason       string
	}
}

func restrictionsOf(policy map[string]any) (r restrictions, _ error) {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(encode(policy), &r)); ok {
		return r, invalid("policy: %s cannot be a JSON %s", wrong.Field, wrong.Value)
	} else if mode := r.AssignmentPolicy.Mode; mode != "" && mode != "company_default" && mode != "protected" {
		return r, invalid("policy: assignmentPolicy.mode is one of company_default, protected, not %.80q", mode)
	}
	return r, nil
}

func bindPolicies(b binder) {
	query(b, api.PolicyShow, showPolicy)
	command(b, api.PolicySet, setPolicy)
	query(b, api.PolicyPreview, previewAssignment)
	query(b, api.PolicyList, func(s *scope, p api.PageParams) ([]api.Policy, error) {
		stored, err := kind[storedPolicy]{table: policies}.list(s, p, where{})
		all := make([]api.Policy, len(stored))
		for i, one := range stored {
			all[i] = one.Policy
		}
		return all, err
	})
	query(b, api.PolicySummary, func(s *scope, _ api.In) (api.AccessSummary, error) {
		all, err := listMembers(s, api.MemberListParams{})
		given, failure := grants.all(s, where{})
		sum := api.AccessSummary{CompanyID: s.company.ID, MemberCount: len(all), GrantCount: len(given)}
		for _, m := range all {
			if m.Status == memberActive {
				sum.ActiveMemberCount++
			}
		}
		return sum, cmp.Or(err, failure)
	})
}

func showPolicy(s *scope, p api.PolicyRef) (none api.Policy, _ error) {
	resolve := map[string]rule{
		"agent": ref(agents), "project": ref(projects), "issue": ref(issues),
		"company": typed("an id", func(s *scope, named string) (any, error) {
			if named != "" && named != s.company.ID && named != s.company.Name {
				return nil, invalid("the call is for the company %q, not %.80q", s.company.Name, named)
			}
			return s.company.ID, nil
		}),
	}[p.ResourceType]
	if resolve == nil {
		return none, invalid("resourceType: it is one of company, agent, project, issue, not %.80q", p.ResourceType)
	}
	id, err := resolve(s, encode(p.ResourceID))
	if err != nil {
		return none, about("resourceId", err)
	}
	stored, err := policies.first(s, where{}.and("id = ?", id))
	if stored != nil {
		return stored.Policy, nil
	}
	return api.Policy{CompanyID: s.company.ID, ResourceType: p.ResourceType, ResourceID: id.(string)}, err
}

func setPolicy(s *scope, p api.PolicyParams) (api.Policy, error) {
	policy, err := showPolicy(s, p.PolicyRef)
	if err != nil {
		return policy, err
	}
	id := policy.ResourceID
	_, tooLarge := optional(object())(s, encode(p.Policy))
	_, malformed := restrictionsOf(p.Policy)
	if err := cmp.Or(s.checkRank("policy.set", p.ResourceType, id, api.RoleViewer), about("policy", tooLarge), malformed); err != nil {
		return policy, err
	}
	explanation := "its policy was set"
	if policy.Policy, policy.UpdatedAt = p.Policy, new(s.now); p.Policy == nil {
		explanation, err = "its policy was removed", policies.drop(s, where{}.and("id = ?", id))
	} else {
		err = policies.put(s, &storedPolicy{id, policy})
	}
	return policy, cmp.Or(err,
		s.allow("policy.set", p.ResourceType, id, map[string]any{"explanation": explanation}),
		s.emit("policy.updated", p.ResourceType, id, map[string]any{"resourceType": p.ResourceType, "resourceId": id}))
}
