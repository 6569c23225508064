package web

// This file is the routes, and the checks that a request passes on its way to one.

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/access"
	"github.com/berth/berth/wire"
)

// policy allows inline styles because xterm.js makes style elements for its colours and sizes.
const policy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' blob:; font-src 'self'; " +
	"connect-src 'self'; worker-src 'self'; manifest-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

// tokenProtocol starts the WebSocket subprotocol that carries a token, since a page cannot set headers there.
const tokenProtocol = "berth.token."

// A handler serves a caller who is signed in. The request's context ends if the grant does.
type handler func(w http.ResponseWriter, r *http.Request, grant access.Grant)

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/wire", s.private(http.MethodGet, s.socket))
	mux.Handle("/api/{method...}", s.private(http.MethodPost, s.call))
	mux.Handle("/api/plugins/{plugin}/bridge/stream/{channel...}", s.private(http.MethodGet, s.pluginStream))
	mux.Handle("/events", s.private(http.MethodGet, s.events))
	mux.Handle("/metrics", s.private(http.MethodGet, s.metrics))
	mux.Handle("/whoami", s.private(http.MethodGet, whoami))
	mux.Handle("/signout", s.private(http.MethodPost, s.signOut))
	mux.HandleFunc(pagesPath+"{token}/{file...}", s.pluginPage)
	s.routePluginCalls(mux)
	mux.HandleFunc("/signin", s.signIn)
	mux.HandleFunc("/join", s.join)
	mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) { answer(w, http.StatusOK, map[string]bool{"ok": true}) })
	mux.HandleFunc("/", s.static)

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.requests.RLock()
		defer s.requests.RUnlock()
		h := w.Header()
		h.Set("Content-Security-Policy", policy+"; frame-src "+s.source(r, pagesPath))
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("X-Frame-Options", "DENY")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		if _, ok := s.site.addressed(r.Host); !ok {
			fail(w, wire.Errorf(api.CodeForbidden,
				"berth does not answer to the host %.80q; if a proxy or tunnel of yours leads here, name it with berth web --public URL", r.Host))
		} else if r.Context().Err() != nil {
			fail(w, wire.Errorf(api.CodeUnavailable, "this listener has been stopped"))
		} else {
			mux.ServeHTTP(w, r)
		}
	})
}

// private lets through the requests that have a credential, and that no foreign page made.
func (s *server) private(method string, serve handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := s.checkOrigin(w, r); err != nil {
			fail(w, err)
			return
		}
		if r.Method == http.MethodOptions {
			w.Header().Set("Access-Control-Allow-Methods", method)
			w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Last-Event-ID")
			w.Header().Set("Access-Control-Max-Age", "600")
			w.WriteHeader(http.StatusNoContent)
			return
		}
		grant, err := s.authenticate(r)
		if err != nil {
			fail(w, err)
		} else if takes(w, r, method) {
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			defer context.AfterFunc(grant.Valid, cancel)()
			serve(w, r.WithContext(ctx), grant)
		}
	}
}

// checkOrigin refuses foreign pages, and lets allowed ones read their answers.
// Browsers name the origin of every POST and WebSocket; of a plain GET, they
// say at least that it came from another.
func (s *server) checkOrigin(w http.ResponseWriter, r *http.Request) error {
	own, _ := s.site.addressed(r.Host)
	origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
	w.Header().Add("Vary", "Origin")
	switch {
	case origin == "" && (site == "" || site == "none" || site == "same-origin"):
	case origin == own || slices.Contains(s.site.Public, origin):
	case slices.Contains(s.site.AllowOrigins, origin):
		w.Header().Set("Access-Control-Allow-Origin", origin)
		w.Header().Set("Access-Control-Allow-Credentials", "true")
	default:
		return wire.Errorf(api.CodeForbidden, "a page from %.80s may not use this berth; if it is yours, allow it with berth web --allow-origin URL",
			cmp.Or(origin, "another origin"))
	}
	return nil
}

// authenticate goes by the token if there is one, so that a cookie never hides a wrong token.
func (s *server) authenticate(r *http.Request) (access.Grant, error) {
	kind, secrets := api.CredentialToken, tokens(r)
	if len(secrets) == 0 {
		kind = api.CredentialCookie
		for _, c := range r.CookiesNamed(s.site.cookieName()) { // a page on another port can add one
			secrets = append(secrets, c.Value)
		}
	}
	if len(secrets) == 0 {
		return access.Grant{}, wire.Errorf(codeUnauthorized,
			"not signed in: open the link that berth web prints, or send the token of berth web --json as Authorization: Bearer TOKEN")
	}
	for _, secret := range secrets {
		if grant, ok := s.keys.Check(kind, secret); ok {
			return grant, nil
		}
	}
	if err := s.failures.add(r.RemoteAddr); err != nil {
		return access.Grant{}, err
	}
	return access.Grant{}, wire.Errorf(codeUnauthorized, "the %s is wrong, has expired or was revoked, or its member is not active; berth web or an invite makes a new one", kind)
}

// tokens returns the request's token, if it has one.
func tokens(r *http.Request) []string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return []string{strings.TrimSpace(token)}
	}
	for protocol := range strings.SplitSeq(strings.Join(r.Header.Values("Sec-WebSocket-Protocol"), ","), ",") {
		if token, ok := strings.CutPrefix(strings.TrimSpace(protocol), tokenProtocol); ok {
			return []string{token}
		}
	}
	return nil
}

// takes reports whether the request has one of the methods, and otherwise answers it.
func takes(w http.ResponseWriter, r *http.Request, methods ...string) bool {
	if slices.Contains(methods, r.Method) {
		return true
	}
	w.Header().Set("Allow", strings.Join(methods, ", "))
	answer(w, http.StatusMethodNotAllowed, errorBody(wire.Errorf(wire.CodeInvalidRequest, "this path takes %s, not %.20s", methods[0], r.Method)))
	return false
}
