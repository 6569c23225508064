package sandbox

// Grants of mail to sessions on other nodes.

import (
	"slices"

	"github.com/berth/berth/api"
)

// SetNodes says who finds the session that NAME@NODE stands for. Call it before Start.
func (s *Service) SetNodes(find func(ref string) (api.Session, bool)) { s.findFar = find }

func isFar(ref string) bool {
	_, node := api.SplitNode(ref)
	return node != ""
}

// far returns a session of another node, with the node in its id and its name.
func (s *Service) far(ref string) (api.Session, bool) {
	session, listed := s.findFar(ref)
	session.ID, session.Name = session.Ref(), api.AtNode(session.Name, session.Node)
	return session, listed
}

// grantedFar returns the session of another node that ref names, if r's sessions may write
// to it. A grant that is tied to no session, as the node lists none of that name, is for the name.
func (s *Service) grantedFar(r record, ref string) (api.Session, bool) {
	if r.MailPins[ref] == "" && slices.Contains(r.MailTo, ref) {
		return api.Session{ID: ref, Name: ref, Command: []string{}}, true
	}
	session, listed := s.far(ref)
	seen, granted := r.shown(session)
	seen.Offline = session.Offline
	return seen, listed && granted
}

// visibleFar returns the sessions of other nodes to which r's grants are tied.
func (s *Service) visibleFar(r record, all bool) (visible []api.Session) {
	for _, ref := range r.MailTo {
		if id := r.MailPins[ref]; isFar(id) {
			session, granted := s.grantedFar(r, id)
			if granted && (all || live(session)) && !slices.ContainsFunc(visible, func(other api.Session) bool { return other.ID == id }) {
				visible = append(visible, session)
			}
		}
	}
	return visible
}
