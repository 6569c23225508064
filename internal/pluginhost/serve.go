package pluginhost

// The table of methods that workers call, and the checks in front of it.

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/berth/berth/plugin"
)

// A Call is a worker's request that has passed the checks.
type Call struct {
	Plugin *Record // as it was when the call came
	Worker *Worker
	// Company is the only one that the call may reach. It is "" if the plugin has
	// several, and the call has no invocation and names none.
	Company    string
	Invocation *Invocation // nil unless the call is part of a live one
}

// NeedCompany is for a call that reaches a company's data: it fails if there is no Company.
func (c *Call) NeedCompany() error {
	if c.Company == "" {
		return plugin.Errorf(plugin.CodeScopeDenied, "the plugin is enabled for several companies, so this call must name one with companyId")
	}
	return nil
}

type hostMethod func(context.Context, *Worker, *plugin.Request) (any, error)

// serve makes handle the implementation of m. It gets only calls that have m's
// capability and stay within their company. Its context ends when either is taken
// away, and then the worker gets that refusal, whatever handle returns.
func serve[P, R any](h *Service, m plugin.HostMethod[P, R], handle func(context.Context, *Call, P) (R, error)) {
	h.methods[m.Name] = func(ctx context.Context, w *Worker, req *plugin.Request) (any, error) {
		c := &Call{Plugin: w.Record(), Worker: w, Invocation: w.invocation(req.InvocationID)}
		if err := (&hold{capability: m.Capability}).refusal(c.Plugin); err != nil {
			return nil, err
		}
		named, err := namedCompanies(req)
		if err != nil {
			return nil, err
		}
		if c.Company, err = scope(c.Plugin.Companies, c.Invocation, req.InvocationID != "", named); err != nil {
			return nil, err
		}
		ctx, done, err := w.hold(ctx, c.Company, m.Capability)
		if err != nil {
			return nil, err
		}
		defer done()
		if len(req.Params) > smallText {
			select {
			case w.largeCalls <- struct{}{}:
				defer func() { <-w.largeCalls }()
			case <-ctx.Done():
				return nil, context.Cause(ctx)
			}
		}
		var params P
		if err := req.Decode(&params); err != nil {
			return nil, err
		}
		result, err := handle(ctx, c, params)
		if refusal := withdrawn(ctx); refusal != nil {
			return nil, refusal
		}
		return result, err
	}
}

// handle answers one message of a worker.
func (h *Service) handle(ctx context.Context, w *Worker, req *plugin.Request) (result any, err error) {
	if method := h.methods[req.Method]; method != nil {
		result, err = method(ctx, w, req)
	} else {
		err = plugin.Errorf(plugin.CodeMethodNotFound, "berth has no method %.80q", req.Method)
	}
	if err != nil && req.Notification { // the worker cannot be told
		w.note("warn", "dropped %.80s: %v", req.Method, err)
	}
	return result, err
}

// namedCompanies returns each company that a call's parameters name.
func namedCompanies(req *plugin.Request) ([]string, error) {
	var p struct {
		CompanyID, ScopeKind, ScopeID string
		Filter                        json.RawMessage
	}
	if err := req.Decode(&p); err != nil {
		return nil, err
	}
	var filter struct{ CompanyID string }
	_ = json.Unmarshal(p.Filter, &filter) // a method that has a filter refuses a malformed one
	named := []string{p.CompanyID, filter.CompanyID}
	if p.ScopeKind == "company" {
		named = append(named, p.ScopeID)
	}
	return slices.DeleteFunc(named, func(id string) bool { return id == "" }), nil
}

// scope decides which company a call is for. live is its invocation if that is
// still open, and claimed says whether it carried an id at all. Whether the plugin
// has the company that results is for hold to check.
func scope(enabled []string, live *Invocation, claimed bool, named []string) (company string, err error) {
	switch {
	case live != nil:
		company = live.Scope.CompanyID
	case len(enabled) == 1:
		company = enabled[0]
	case claimed:
		return "", plugin.Errorf(plugin.CodeScopeDenied, "the call's invocation is over or unknown, and the plugin is enabled for several companies")
	case len(named) > 0:
		company = named[0]
	}
	for _, id := range named {
		if id != company {
			return "", plugin.Errorf(plugin.CodeScopeDenied, "the call is for the company %.80q, and cannot reach %.80q", company, id)
		}
	}
	return company, nil
}
