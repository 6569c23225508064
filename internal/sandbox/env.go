package sandbox

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/internal/proxy"
	"github.com/berth/berth/wire"
)

// The variables that a sandbox takes from the host. None holds a secret, so they can be stored.
var (
	// terminalVariables, and LC_*, come anew from each session's caller.
	terminalVariables = strings.Fields("TERM COLORTERM NO_COLOR LANG LANGUAGE TZ")
	userVariables     = strings.Fields(`USER LOGNAME SHELL EDITOR VISUAL PAGER GORACE
		GOROOT JAVA_HOME RUSTUP_HOME PYENV_ROOT PYENV_VERSION RBENV_ROOT VIRTUAL_ENV CONDA_PREFIX VOLTA_HOME ASDF_DATA_DIR`)
)

func describesTerminal(name string) bool {
	return slices.Contains(terminalVariables, name) || strings.HasPrefix(name, "LC_")
}

// allowed returns the part of a host's environment that is on the allow-list.
func allowed(env map[string]string) map[string]string {
	kept := map[string]string{}
	for name, value := range env {
		if describesTerminal(name) || slices.Contains(userVariables, name) {
			kept[name] = value
		}
	}
	return kept
}

// environment returns the variables of every process in a sandbox, with the secrets' present values.
func (s *Service) environment(r record) (map[string]string, error) {
	env, err := s.secretValues(r)
	if err != nil {
		return nil, err
	}
	base := map[string]string{"HOME": r.Home, box.SandboxVariable: r.Name}
	maps.Copy(base, r.Env)
	base["PATH"] = box.BinPath + ":" + cmp.Or(base["PATH"], environ.DefaultPath)
	if r.Net != api.NetHost {
		maps.Copy(base, proxy.Env(r.Allow))
	}
	maps.Copy(base, env)
	return base, nil
}

func (s *Service) secretValues(r record) (map[string]string, error) {
	values := map[string]string{}
	for _, name := range r.Secrets {
		value, found, err := s.secrets.Get(name)
		if err != nil {
			return nil, err
		} else if !found {
			return nil, wire.Errorf(api.CodeNotFound, "there is no secret %.80q; store it with berth secret set", name)
		}
		values[name] = value
	}
	return values, nil
}
