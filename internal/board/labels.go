package board

import (
	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

var labels = table[api.Label]{noun: "label", alias: "name", order: "doc->>'name'"}

func labelKind() kind[api.Label] {
	return kind[api.Label]{
		table: labels, blank: api.Label{Color: "#64748b"}, required: []string{"name"}, unique: true, tells: []string{"name"},
		rules: map[string]rule{"name": line(), "color": colour()},
	}
}

func bindLabels(b binder) {
	k := labelKind()
	adding(b, api.LabelAdd, k)
	listing(b, api.LabelList, k)
	query(b, api.LabelShow, k.show)
	command(b, api.LabelEdit, k.edit)
	command(b, api.LabelRemove, k.remove)
}

// labelOrNew is ref(labels), but adds a label for a new name. Plugins give only ids.
func labelOrNew() rule {
	return typed("an id", func(s *scope, name string) (any, error) {
		label, err := labels.get(s, name)
		if wire.CodeOf(err) == api.CodeNotFound && uuid.Validate(name) != nil && s.actor.Type != api.ActorPlugin {
			label, err = labelKind().add(s, api.LabelParams{Name: name})
		}
		return label.ID, err
	})
}
