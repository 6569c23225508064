package web

// This file turns a link into a cookie, and ends a sign-in.

import (
	"net/http"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/access"
)

func (s *server) signIn(w http.ResponseWriter, r *http.Request) {
	if !takes(w, r, http.MethodGet) { // a HEAD must not spend the link
		return
	}
	secret, err := s.keys.Redeem(r.URL.Query().Get("code"))
	if err != nil {
		fail(w, err)
	} else if secret != "" {
		s.setCookie(w, r, secret, int(api.CookieLifetime.Seconds()))
		http.Redirect(w, r, "/", http.StatusSeeOther)
	} else if err := s.failures.add(r.RemoteAddr); err != nil {
		page(w, statusFor(w, err), "Too many failed sign-ins", "Run <code>berth web</code> for a new link, which works at once.")
	} else {
		page(w, http.StatusUnauthorized, "This link no longer works", "A sign-in link works once, for ten minutes. "+
			`Run <code>berth web</code> for a new one. If this browser has used it already, <a href="/">open the console</a>.`)
	}
}

func (s *server) setCookie(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	origin, _ := s.site.addressed(r.Host)
	if len(s.site.Public) > 0 && r.Header.Get("X-Forwarded-Proto") == "https" && !slices.Contains(s.site.Public, origin) {
		origin = s.site.origin() // the proxy has replaced the Host
	}
	http.SetCookie(w, &http.Cookie{
		Name: s.site.cookieName(), Value: value, Path: "/", MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: strings.HasPrefix(origin, "https:"),
	})
}

func whoami(w http.ResponseWriter, _ *http.Request, grant access.Grant) {
	answer(w, http.StatusOK, map[string]string{"id": grant.Caller.ID, "credential": grant.ID})
}

func (s *server) signOut(w http.ResponseWriter, r *http.Request, grant access.Grant) {
	if _, err := s.keys.Revoke(r.Context(), api.WebRevokeParams{ID: grant.ID}); err != nil {
		fail(w, err)
		return
	}
	if len(tokens(r)) == 0 {
		s.setCookie(w, r, "", -1)
	}
	answer(w, http.StatusOK, api.Empty{})
}
