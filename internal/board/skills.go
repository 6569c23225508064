package board

import (
	"cmp"
	"io/fs"
	"path"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

var skills = table[api.Skill]{noun: "skill", alias: "slug"}

func skillKind() kind[api.Skill] {
	return kind[api.Skill]{
		table: skills, blank: api.Skill{Files: map[string]string{}}, required: []string{"slug", "markdown"}, unique: true, tells: []string{"slug"},
		rules: map[string]rule{
			"slug":        like(`^[a-z0-9][a-z0-9._-]{0,99}$`, "up to 100 small letters, digits, dots, dashes and underscores"),
			"name":        line(),
			"description": optional(text()),
			"markdown":    text(),
			"files":       typed("an object of texts by path", checkSkillFiles),
		},
		settle: func(_ *scope, _, skill *api.Skill) error {
			skill.Name = cmp.Or(skill.Name, skill.Slug)
			return nil
		},
	}
}

func bindSkills(b binder) {
	k := skillKind()
	adding(b, api.SkillAdd, k)
	listing(b, api.SkillList, k)
	query(b, api.SkillShow, k.show)
	command(b, api.SkillEdit, k.edit)
	command(b, api.SkillRemove, k.remove)
}

// checkSkillFiles accepts what can be written to a folder beside SKILL.md.
func checkSkillFiles(_ *scope, files map[string]string) (any, error) {
	size := 0
	for name, content := range files {
		top, _, _ := strings.Cut(name, "/")
		if !fs.ValidPath(name) || name == "." || top == "SKILL.md" || len(name) > 255 || strings.Contains(name, "\x00") {
			return nil, invalid("%.80q is no relative path of a further file", name)
		}
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if _, clash := files[dir]; clash {
				return nil, invalid("%.80q is both a file and a folder", dir)
			}
		}
		size += len(name) + len(content)
	}
	if size > api.MaxSkillFiles || len(files) > api.MaxBoardList {
		return nil, wire.Errorf(wire.CodeLimit, "these are %d files of %d bytes; the limits are %d and %d", len(files), size, api.MaxBoardList, api.MaxSkillFiles)
	}
	return files, nil
}
