package fleet

import (
	"strings"

	"github.com/berth/berth/api"
)

// Online returns the names of one transport's nodes that are online.
func (s *Service) Online(via string) (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, r := range s.nodes {
		if r.Via == via && r.State == api.NodeOnline {
			names = append(names, name)
		}
	}
	return names
}

// Find returns the last known session that NAME@NODE or ID@NODE stands for. Of
// several with a name, that is the live one, or else the newest.
func (s *Service) Find(ref string) (found api.Session, ok bool) {
	const shortestID = 8
	name, node := api.SplitNode(ref)
	r, _ := s.record(node)
	for _, session := range r.sessions {
		named := session.Name == name && (found.Name != name || !live(found) && (live(session) || session.StartedAt.After(found.StartedAt)))
		if named || !ok && len(name) >= shortestID && strings.HasPrefix(session.ID, name) {
			found, ok = session, true
		}
	}
	found.Node, found.Offline = node, r.State != api.NodeOnline
	return found, ok
}
