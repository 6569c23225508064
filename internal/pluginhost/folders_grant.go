package pluginhost

// The owner's grants of folders.

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/exposure"
	"github.com/berth/berth/internal/subpath"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const readOnly, readWrite = "read", "readWrite"

// declared returns what the manifest says of a folder.
func (r *Record) declared(key string) (plugin.LocalFolder, error) {
	keys := []string{}
	for _, f := range r.Manifest.LocalFolders {
		if f.FolderKey == key {
			return f, nil
		}
		keys = append(keys, f.FolderKey)
	}
	return plugin.LocalFolder{}, wire.Errorf(api.CodeNotFound, "the plugin %s declares no folder %.80q; its folders are [%s]", r.ID, key, strings.Join(keys, ", "))
}

// folderIndex returns the place of a grant in r.Folders, or -1.
func (r *Record) folderIndex(company, key string) int {
	return slices.IndexFunc(r.Folders, func(f api.PluginFolder) bool { return f.CompanyID == company && f.Key == key })
}

// setFolder implements plugin.folder.
func (h *Service) setFolder(ctx context.Context, p api.PluginFolderParams) (api.Plugin, error) {
	c, err := h.Companies.Find(p.Company)
	if err != nil {
		return api.Plugin{}, err
	}
	return h.editFence(ctx, p.Plugin, func(s *slot) error {
		return h.update(s, func(r *Record) error {
			i := r.folderIndex(c.ID, p.Key)
			switch {
			case p.Path == "" && i < 0:
				return wire.Errorf(api.CodeNotFound, "the plugin %s has no folder %.80q for the company %q; see berth plugin show %[1]s", r.ID, p.Key, c.Name)
			case p.Path == "":
				r.Folders = slices.Delete(r.Folders, i, i+1)
				return nil
			case i < 0 && len(r.Folders) >= api.MaxGrants:
				return wire.Errorf(wire.CodeLimit, "a plugin has at most %d folders; take one back with --revoke", api.MaxGrants)
			case i < 0:
				i, r.Folders = len(r.Folders), append(r.Folders, api.PluginFolder{Key: p.Key, CompanyID: c.ID})
			}
			declared, err := r.declared(p.Key)
			if err != nil {
				return err
			}
			grant := &r.Folders[i]
			grant.Writable = declared.Access != readOnly && !p.ReadOnly
			if grant.Path, err = h.grantable(p.Path, grant.Writable); err != nil {
				return err
			}
			newFolder(declared, *grant).prepare()
			return nil
		})
	})
}

// grantable returns the real path of a folder, if a sandbox could be given that.
func (h *Service) grantable(path string, writable bool) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", wire.Errorf(api.CodeNotFound, "there is no folder %q; create it, or choose another", path)
	}
	untrusted, err := h.Sandboxes.WritableFolders()
	if err != nil {
		return "", err
	}
	view := exposure.New(h.Home, nil)
	view.Distrust(untrusted)
	if err := view.Mount(api.Mount{Path: path, Writable: writable}); err != nil {
		return "", err
	}
	path = view.Mounts()[0].Path
	socket, err := h.Home.DaemonSocket()
	if err == nil {
		socket, err = filepath.EvalSymlinks(socket)
	}
	if subpath.Within(path, confinedPackage) || subpath.Within(socket, path) {
		return "", wire.Errorf(api.CodeForbidden, "a plugin cannot be given %q, where its package or berth's socket is; use another folder", path)
	}
	return path, err
}
