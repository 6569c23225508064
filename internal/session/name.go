package session

import (
	"path/filepath"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// claimName checks that r's name is free, or gives it one after its command.
func (r *row) claimName(tx *store.Tx) error {
	candidates := []string{r.Name}
	if r.Name == "" {
		base := nameFor(r.Command[0])
		candidates = []string{base, base + "-" + r.ID[:4], base + "-" + r.ID[:8], r.ID}
	}
	for _, name := range candidates {
		// A name that berth chose takes nothing from an ended session. One that was given may have had thousands.
		_, taken, err := store.One(tx, store.Value[int],
			"SELECT 1 FROM sessions WHERE name = ? AND id != ? AND (? OR starting OR status IN ('running', 'unknown')) LIMIT 1", name, r.ID, r.Name == "")
		if err != nil {
			return err
		} else if !taken {
			r.Name = name
			return nil
		}
	}
	return wire.Errorf(api.CodeNameTaken, "the name %s is taken by another session; choose another, or stop or remove that one", r.Name)
}

func nameFor(command string) string {
	name := strings.Map(func(r rune) rune {
		if api.CheckName(string(r)) != nil {
			return -1
		}
		return r
	}, filepath.Base(command))
	if name = strings.TrimLeft(name[:min(len(name), 32)], "-."); api.CheckName(name) != nil {
		return "session"
	}
	return name
}
