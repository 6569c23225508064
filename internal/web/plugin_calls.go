package web

// This file is Paperclip's routes to a plugin: its webhooks, its API, its data and its actions.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"mime"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/access"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

func (s *server) routePluginCalls(mux *http.ServeMux) {
	mux.HandleFunc("/api/plugins/{id}/webhooks/{key}", s.pluginWebhook)
	mux.Handle("/api/plugins/{id}/data/{key}", s.private(http.MethodPost, s.pluginData))
	mux.Handle("/api/plugins/{id}/actions/{key}", s.private(http.MethodPost, s.pluginAction))
	mux.HandleFunc("/api/plugins/{id}/api/{path...}", func(w http.ResponseWriter, r *http.Request) {
		// The manifest says which methods a path takes.
		s.private(cmp.Or(r.Header.Get("Access-Control-Request-Method"), r.Method), s.pluginRequest)(w, r)
	})
}

func readPluginBody(w http.ResponseWriter, r *http.Request) ([]byte, error) {
	return readBody(w, r, api.MaxPluginBody, "a plugin takes %d bytes")
}

// pluginWebhook is open to any sender but a foreign page. Checking a signature is the plugin's task.
func (s *server) pluginWebhook(w http.ResponseWriter, r *http.Request) {
	if err := s.checkOrigin(w, r); err != nil {
		fail(w, err)
		return
	} else if !takes(w, r, http.MethodPost) {
		return
	}
	body, err := readPluginBody(w, r)
	if err != nil {
		fail(w, err)
		return
	}
	sender := access.Grant{Valid: context.Background(), Caller: dispatch.Caller{
		ID: "webhook", May: func(p api.Permission) bool { return p == api.PermWebhook },
	}}
	d, err := ask(r.Context(), s, sender, api.PluginWebhook,
		api.PluginWebhookParams{Plugin: r.PathValue("id"), Key: r.PathValue("key"), Headers: s.sendersHeaders(r), Body: body})
	if err != nil {
		fail(w, err)
		return
	}
	status := http.StatusOK
	if d.Status != api.WebhookSucceeded {
		status = http.StatusBadGateway
	}
	answer(w, status, map[string]string{"deliveryId": d.ID, "status": d.Status})
}

// sendersHeaders returns a request's headers, less all that could sign somebody in to berth.
func (s *server) sendersHeaders(r *http.Request) http.Header {
	headers := r.Header.Clone()
	headers.Set("Host", r.Host)
	headers.Del("Cookie") // which has those of every listener on this host
	headers.Del("Sec-WebSocket-Protocol")
	for _, value := range headers.Values("Authorization") {
		if slices.ContainsFunc(strings.Fields(value), func(word string) bool {
			_, ours := s.keys.Check(api.CredentialToken, word)
			return ours
		}) {
			headers.Del("Authorization")
		}
	}
	return headers
}

func (s *server) pluginRequest(w http.ResponseWriter, r *http.Request, grant access.Grant) {
	body, err := readPluginBody(w, r)
	kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	switch {
	case err != nil:
		fail(w, err)
		return
	case len(body) > 0 && kind != "application/json":
		answer(w, http.StatusUnsupportedMediaType, errorBody(invalid("a plugin's API takes only Content-Type: application/json")))
		return
	case len(body) > 0 && (!json.Valid(body) || !utf8.Valid(body)):
		fail(w, wire.Errorf(wire.CodeParse, "the body is not JSON"))
		return
	}
	path := strings.SplitN(r.URL.EscapedPath(), "/", 6)[5] // what follows /api/plugins/ID/api/
	response, err := ask(r.Context(), s, grant, api.PluginRequest, api.PluginRequestParams{
		Plugin: r.PathValue("id"), Method: r.Method, Path: "/" + path, Query: r.URL.Query(), Headers: r.Header, Body: body,
	})
	switch workerFailure(err).Code {
	case 0, plugin.CodeCapabilityDenied, plugin.CodeScopeDenied:
		if err != nil {
			fail(w, err)
			return
		}
	case plugin.CodeNotImplemented, plugin.CodeMethodNotFound:
		answer(w, http.StatusNotImplemented, errorBody(err))
		return
	default:
		answer(w, http.StatusBadGateway, errorBody(err))
		return
	}
	for name, value := range response.Headers {
		w.Header().Set(name, value)
	}
	if len(response.Body) == 0 {
		extend(w)
		w.WriteHeader(response.Status)
		return
	}
	answer(w, response.Status, response.Body)
}

// workerFailure returns what a worker said, if err is that of a call to one.
func workerFailure(err error) (failure api.PluginFailure) {
	if e, ok := errors.AsType[*wire.Error](err); ok {
		_ = json.Unmarshal(e.Details, &failure) // other errors have other details
	}
	return failure
}

// A bridgeCall is the body of a request for data or an action.
type bridgeCall struct {
	CompanyID         string
	Params            map[string]any
	RenderEnvironment *api.PluginContainer
}

func (s *server) pluginData(w http.ResponseWriter, r *http.Request, grant access.Grant) {
	serveBridge(w, r, func(c bridgeCall) (json.RawMessage, error) {
		return ask(r.Context(), s, grant, api.PluginData, api.PluginDataParams{
			Plugin: r.PathValue("id"), Key: r.PathValue("key"), Company: c.CompanyID, Params: c.Params, RenderEnvironment: c.RenderEnvironment,
		})
	})
}

func (s *server) pluginAction(w http.ResponseWriter, r *http.Request, grant access.Grant) {
	serveBridge(w, r, func(c bridgeCall) (json.RawMessage, error) {
		return ask(r.Context(), s, grant, api.PluginAction, api.PluginCallParams{
			Plugin: r.PathValue("id"), Key: r.PathValue("key"), Company: c.CompanyID, Params: c.Params, RenderEnvironment: c.RenderEnvironment,
		})
	})
}

func serveBridge(w http.ResponseWriter, r *http.Request, call func(bridgeCall) (json.RawMessage, error)) {
	var c bridgeCall
	var data json.RawMessage
	body, err := readPluginBody(w, r)
	if err == nil && len(body) > 0 && json.Unmarshal(body, &c) != nil {
		err = invalid(`the body must be JSON like {"companyId": "…", "params": {}}`)
	}
	if err == nil {
		data, err = call(c)
	}
	failure := workerFailure(err)
	if wire.CodeOf(err) == api.CodeUnavailable {
		failure.Code = plugin.CodeWorkerUnavailable
	}
	switch {
	case err == nil:
		answer(w, http.StatusOK, map[string]any{"data": data})
	case failure.Code == 0:
		fail(w, err)
	default:
		code := map[int]string{
			plugin.CodeWorkerUnavailable: "WORKER_UNAVAILABLE", plugin.CodeCapabilityDenied: "CAPABILITY_DENIED",
			plugin.CodeScopeDenied: "INVOCATION_SCOPE_DENIED", plugin.CodeTimeout: "TIMEOUT",
		}[failure.Code]
		answer(w, http.StatusBadGateway, map[string]any{"code": cmp.Or(code, "WORKER_ERROR"), "message": err.Error(), "details": failure.Data})
	}
}
