package pluginhost

// Requests to the API routes of a plugin's manifest.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/paperclip"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const routesCapability = "api.routes.register"

// The only headers that reach a route, and the only ones that it can set.
var (
	routeHeadersIn  = []string{"accept", "content-type", "user-agent", "x-paperclip-run-id", "x-request-id"}
	routeHeadersOut = []string{"cache-control", "etag", "last-modified", "x-request-id"}
)

func (h *Service) request(ctx context.Context, p api.PluginRequestParams) (none api.PluginResponse, err error) {
	s, err := h.find(h.idOf(p.Plugin))
	if err != nil {
		return none, err
	}
	r := s.Record()
	route, params, found := matchRoute(r.Manifest.APIRoutes, p.Method, p.Path)
	if !found {
		return none, wire.Errorf(api.CodeNotFound, "the plugin %s has no route for %.20s %.200q; see apiRoutes in its manifest", r.ID, p.Method, p.Path)
	}
	req := plugin.APIRequest{
		RouteKey: route.RouteKey, Method: p.Method, Path: p.Path, Params: params, Query: p.Query, Body: p.Body, Headers: plugin.Strings{},
	}
	for name, values := range p.Headers {
		if name = strings.ToLower(name); slices.Contains(routeHeadersIn, name) {
			req.Headers[name] = strings.Join(values, ", ")
		}
	}
	a, err := h.admitRequest(ctx, route, req)
	if err != nil {
		return none, err
	}
	ctx, w, company, done, err := h.reach(ctx, r.ID, a.companyID, routesCapability)
	if err != nil {
		return none, err
	}
	defer done()
	req.CompanyID, req.Actor = company, plugin.APIActor{ActorType: a.kind, ActorID: a.id}
	req.Actor.UserID, req.Actor.AgentID, req.Actor.RunID = a.ids()
	answer, err := invokeOnce(ctx, h, w, company, plugin.HandleAPIRequest, req)
	if err != nil {
		return none, err
	}
	response := api.PluginResponse{Status: cmp.Or(answer.Status, http.StatusOK), Headers: map[string]string{}, Body: answer.Body}
	if response.Status < 200 || response.Status > 599 {
		return none, explain(r.ID, plugin.Errorf(plugin.CodeWorkerError, "the route %s answered with the status %d", route.RouteKey, answer.Status))
	}
	for name, value := range answer.Headers {
		if name = strings.ToLower(name); slices.Contains(routeHeadersOut, name) {
			response.Headers[name] = value
		}
	}
	return response, nil
}

// matchRoute returns the first route that an escaped path fits, and the values of its :name segments.
func matchRoute(routes []plugin.APIRoute, method, path string) (plugin.APIRoute, plugin.Strings, bool) {
	segments := func(path string) []string { return strings.FieldsFunc(path, func(r rune) bool { return r == '/' }) }
	for _, route := range routes {
		params := plugin.Strings{}
		if route.Method == method && slices.EqualFunc(segments(route.Path), segments(path), func(want, got string) bool {
			got, err := url.PathUnescape(got)
			if name, ok := strings.CutPrefix(want, ":"); ok {
				params[name], want = got, got
			}
			return err == nil && got == want
		}) {
			return route, params, true
		}
	}
	return plugin.APIRoute{}, nil, false
}

// admitRequest applies a route's companyResolution, auth and checkoutPolicy, and returns who makes the request.
func (h *Service) admitRequest(ctx context.Context, route plugin.APIRoute, req plugin.APIRequest) (actor, error) {
	company, err := h.companyOfRequest(route.CompanyResolution, req)
	if err != nil {
		return actor{}, err
	}
	a, err := h.actorOf(ctx, company)
	switch {
	case err != nil:
	case route.Auth == "webhook":
		err = wire.Errorf(api.CodeForbidden, "the route %s is for senders with no token, which only a manifest's webhooks can take", route.RouteKey)
	case route.Auth == "board" && a.kind != "user":
		err = wire.Errorf(api.CodeForbidden, "the route %s is for people, not agents", route.RouteKey)
	case route.Auth == "agent" && a.kind != "agent":
		err = wire.Errorf(api.CodeForbidden, "the route %s is for agents; a session reaches it with berth call plugin.request", route.RouteKey)
	default:
		err = h.checkIssue(ctx, route, req, a)
	}
	return a, err
}

// checkIssue requires the issue that a route names to be the actor's company's, and applies the checkoutPolicy.
func (h *Service) checkIssue(ctx context.Context, route plugin.APIRoute, req plugin.APIRequest, a actor) error {
	param, guarded := "issueId", a.kind == "agent" && cmp.Or(route.CheckoutPolicy, "none") != "none"
	if place := route.CompanyResolution; place != nil && place.From == "issue" {
		param = place.Param
	} else if !guarded {
		return nil
	}
	b := h.adapter.Own(ctx, a.companyID)
	i, err := paperclip.Do(b, api.IssueShow, api.RowRef{ID: req.Params[param]})
	working := i.Status == api.IssueInProgress && i.AssigneeAgentID != nil && *i.AssigneeAgentID == a.id
	switch {
	case err != nil, !guarded, route.CheckoutPolicy == "required-for-agent-in-progress" && !working:
	case !a.ofBoard:
		err = wire.Errorf(api.CodeForbidden, "the route %s is for the run that has checked out %s, and the caller is no run", route.RouteKey, i.Identifier)
	default:
		_, err = paperclip.Do(b, api.IssueCheckout, api.CheckoutParams{IssueID: i.ID, AgentID: a.id, RunID: a.runID})
	}
	if own, ok := errors.AsType[*wire.Error](err); ok { // it goes to a caller, not to a worker
		return own
	}
	return err
}

// companyOfRequest returns the company that a request names. It is "" if the route has no place for one.
func (h *Service) companyOfRequest(place *plugin.CompanyResolution, req plugin.APIRequest) (company string, err error) {
	switch {
	case place == nil:
		return "", nil
	case place.From == "issue":
		return h.Board.CompanyOfIssue(req.Params[place.Param]) // an identifier is looked for in the caller's own
	case place.From == "body":
		var body map[string]any
		_ = json.Unmarshal(req.Body, &body) // anything but an object names no company
		company, _ = body[place.Key].(string)
	case len(req.Query[place.Key]) == 1:
		company = req.Query[place.Key][0]
	}
	if company == "" {
		err = wire.Errorf(wire.CodeInvalidArgument, "the %s needs one %s, a company's id; berth company ls lists them", place.From, place.Key)
	}
	return company, err
}
