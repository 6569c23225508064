package web

// This file turns an invite into a member's credential. Only a POST spends one,
// so that a chat program which previews the link does not.

import (
	"cmp"
	"fmt"
	"html"
	"net/http"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/access"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// Members has the people and outside agents of the companies.
type Members interface {
	access.Members
	Invitation(token string) (api.Invite, api.Company, error)
	Accept(tx *store.Tx, c api.Company, token, joinType, name string) (api.Member, error)
}

const maxJoinForm = 16 << 10

func (s *server) join(w http.ResponseWriter, r *http.Request) {
	if !takes(w, r, http.MethodGet, http.MethodPost) {
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxJoinForm)
	code, name := r.FormValue("code"), strings.TrimSpace(r.FormValue("name"))
	person := r.Method == http.MethodGet || r.FormValue("type") == "human"
	invite, company, err := s.members.Invitation(code)
	if wire.CodeOf(err) == api.CodeNotFound {
		err = cmp.Or[error](s.failures.add(r.RemoteAddr), wire.Errorf(codeUnauthorized, "%v", err))
	}
	if err == nil && r.Method == http.MethodGet {
		offer(w, http.StatusOK, invite, company, "")
		return
	} else if err == nil {
		err = s.checkOrigin(w, r)
	}
	var secret string
	var member api.Member
	if err == nil {
		kind, joinType := api.CredentialToken, "agent"
		if person {
			kind, joinType = api.CredentialCookie, "human"
		}
		secret, err = s.keys.IssueTo(kind, func(tx *store.Tx) (_ string, err error) {
			member, err = s.members.Accept(tx, company, code, joinType, name)
			return member.ID, err
		})
	}
	switch {
	case err == nil && person:
		s.setCookie(w, r, secret, int(api.CookieLifetime.Seconds()))
		http.Redirect(w, r, "/", http.StatusSeeOther)
	case err == nil:
		answer(w, http.StatusOK, map[string]any{"token": secret, "member": member, "message": invite.AgentMessage})
	case !person:
		fail(w, err)
	case invite.ID != "":
		offer(w, statusFor(w, err), invite, company, err.Error())
	default:
		page(w, statusFor(w, err), "This invite no longer works", "An invite works once, until it expires or is revoked. "+
			`Ask for a new one. If this browser has used it already, <a href="/">open the console</a>.`)
	}
}

// offer shows the page that an invite's link leads to. Its form posts to that same link.
func offer(w http.ResponseWriter, status int, invite api.Invite, company api.Company, problem string) {
	title := "Join " + html.EscapeString(company.Name)
	if invite.AllowedJoinTypes == "agent" {
		page(w, status, title, "This invite is for an agent. A <code>POST</code> to this link returns its token, once.")
		return
	}
	name := fmt.Sprintf(`<label>Your name <input name="name" maxlength="%d" autocomplete="name" required autofocus></label>`, api.MaxBoardLine)
	if invite.Name != nil {
		name = "You join as <b>" + html.EscapeString(*invite.Name) + "</b>."
	}
	w.Header().Set("Content-Security-Policy", strings.Replace(policy, "form-action 'none'", "form-action 'self'", 1))
	page(w, status, title, fmt.Sprintf(`This invite gives you the role <b>%s</b>. It works once, and replaces any sign-in to this berth in this browser.</p>
<form method="post"><input type="hidden" name="type" value="human">%s <button>Join</button></form>
<p role="alert">%s`, invite.HumanRole, name, html.EscapeString(problem)))
}
