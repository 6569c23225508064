package pluginhost

// A company's folder as a worker has configured it, and its status.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
)

// A worker's choice holds only for the grant under which it was made.
var folderSchema = store.Schema{Name: "plugin_folders", Steps: []string{`
	CREATE TABLE plugin_folders (
		plugin  TEXT NOT NULL REFERENCES plugins (id) ON DELETE CASCADE,
		company TEXT NOT NULL,
		key     TEXT NOT NULL,
		granted TEXT NOT NULL,
		choice  TEXT NOT NULL,
		PRIMARY KEY (plugin, company, key)
	);
`}}

const maxFolderChoice = 64 << 10 // bytes in the parameters of configure

// A folder is the part of a grant that a worker uses.
type folder struct {
	key         string
	granted     string // "" if nothing is
	sub         string // within granted; "." for all of it
	writable    bool
	dirs, files []string // the required ones
}

func (h *Service) bindFolders(t *dispatch.Table) {
	dispatch.Bind(t, api.PluginSetFolder, h.setFolder)
	serve(h, plugin.LocalFoldersDeclarations, func(_ context.Context, c *Call, _ struct{}) (plugin.List[plugin.LocalFolder], error) {
		return c.Plugin.Manifest.LocalFolders, nil
	})
	serve(h, plugin.LocalFoldersConfigure, h.configureFolder)
	serve(h, plugin.LocalFoldersStatus, func(_ context.Context, c *Call, p plugin.FolderRef) (plugin.FolderStatus, error) {
		f, err := h.folder(c, p.FolderKey)
		if err != nil {
			return plugin.FolderStatus{}, err
		}
		return f.status(c), nil
	})
	serve(h, plugin.LocalFoldersList, h.listFolder)
	serve(h, plugin.LocalFoldersReadText, h.readText)
	serve(h, plugin.LocalFoldersWriteTextAtomic, h.writeText)
	serve(h, plugin.LocalFoldersDeleteFile, h.deleteFile)
}

func newFolder(declared plugin.LocalFolder, grant api.PluginFolder) folder {
	return folder{
		key: declared.FolderKey, granted: grant.Path, sub: ".", writable: declared.Access != readOnly && (grant.Writable || grant.Path == ""),
		dirs: declared.RequiredDirectories, files: declared.RequiredFiles,
	}
}

// wholeFolder returns all that the owner granted to a call's company under a key.
func wholeFolder(c *Call, key string) (folder, error) {
	declared, err := c.Plugin.declared(key)
	if err != nil {
		return folder{}, plugin.Errorf(plugin.CodeInvalidParams, "%v", err)
	}
	var grant api.PluginFolder
	if i := c.Plugin.folderIndex(c.Company, key); i >= 0 {
		grant = c.Plugin.Folders[i]
	}
	return newFolder(declared, grant), c.NeedCompany()
}

// folder is wholeFolder, narrowed to what the worker has configured.
func (h *Service) folder(c *Call, key string) (folder, error) {
	f, err := wholeFolder(c, key)
	if err != nil {
		return f, err
	}
	text, found, err := store.One(h.DB, store.Value[[]byte],
		"SELECT choice FROM plugin_folders WHERE plugin = ? AND company = ? AND key = ? AND granted = ?", c.Plugin.ID, c.Company, key, f.granted)
	if !found {
		return f, err
	}
	var choice plugin.FolderConfigureParams
	err = json.Unmarshal(text, &choice)
	return f.narrowed(choice), err
}

// narrowed applies a choice whose path is relative to the grant.
func (f folder) narrowed(choice plugin.FolderConfigureParams) folder {
	union := func(a, b []string) []string {
		return slices.Concat(a, slices.DeleteFunc(b, func(name string) bool { return slices.Contains(a, name) }))
	}
	f.sub, f.writable = choice.Path, f.writable && choice.Access != readOnly
	f.dirs, f.files = union(f.dirs, choice.RequiredDirectories), union(f.files, choice.RequiredFiles)
	return f
}

func (f folder) ungranted(c *Call) string {
	return fmt.Sprintf("the owner can grant one with: berth plugin folder %s %s PATH --company %s", c.Plugin.ID, f.key, c.Company)
}

func (h *Service) configureFolder(_ context.Context, c *Call, p plugin.FolderConfigureParams) (none plugin.FolderStatus, err error) {
	f, err := wholeFolder(c, p.FolderKey)
	if err != nil {
		return none, err
	}
	sub, err := filepath.Rel(f.granted, p.Path)
	switch {
	case !filepath.IsAbs(p.Path):
		return none, plugin.Errorf(plugin.CodeInvalidParams, "path must be absolute")
	case err != nil || !filepath.IsLocal(sub):
		return none, plugin.Errorf(plugin.CodeCapabilityDenied, "%.200q is not inside a granted folder; %s", p.Path, f.ungranted(c))
	case p.Access != "" && p.Access != readOnly && p.Access != readWrite:
		return none, plugin.Errorf(plugin.CodeInvalidParams, "access must be read or readWrite")
	case len(plugin.JSON(p)) > maxFolderChoice:
		return none, plugin.Errorf(plugin.CodeInvalidParams, "a folder's settings take at most %d bytes", maxFolderChoice)
	}
	for _, name := range slices.Concat(p.RequiredDirectories, p.RequiredFiles) {
		if err := checkRelative(name); err != nil {
			return none, err
		}
	}
	p.Path = sub
	choice := string(plugin.JSON(p))
	f = f.narrowed(p)
	f.prepare()
	root, err := f.open()
	if err != nil { // a link may lead out of the grant
		return none, plugin.Errorf(plugin.CodeInvalidParams, "cannot use the folder: %v", err)
	}
	root.Close()
	return f.status(c), h.DB.Write(func(tx *store.Tx) error {
		_, err := tx.Exec("INSERT OR REPLACE INTO plugin_folders VALUES (?, ?, ?, ?, ?)", c.Plugin.ID, c.Company, f.key, f.granted, choice)
		return err
	})
}

// prepare makes a writable folder and its required directories. What it cannot make shows in the status.
func (f folder) prepare() {
	if !f.writable {
		return
	}
	if root, err := openGranted(f.granted); err == nil {
		_ = makeDirs(root, f.sub)
		root.Close()
	}
	if root, err := f.open(); err == nil {
		for _, dir := range f.dirs {
			_ = makeDirs(root, dir)
		}
		root.Close()
	}
}

func (f folder) status(c *Call) plugin.FolderStatus {
	s := plugin.FolderStatus{
		FolderKey: f.key, Access: readOnly, RequiredDirectories: f.dirs, RequiredFiles: f.files,
		MissingDirectories: f.dirs, MissingFiles: f.files, CheckedAt: isoTime(time.Now()),
	}
	problem := func(code, path, message string) plugin.FolderStatus {
		s.Problems = append(s.Problems, plugin.FolderProblem{Code: code, Message: message, Path: path})
		return s
	}
	if f.writable {
		s.Access = readWrite
	}
	if f.granted == "" {
		return problem("not_configured", "", "there is no folder yet; "+f.ungranted(c))
	}
	path := filepath.Join(f.granted, f.sub)
	s.Configured, s.Path = true, &path
	root, err := f.open()
	if err != nil {
		return problem(problemCode(err, "missing"), path, err.Error())
	}
	defer root.Close()
	if real, err := filepath.EvalSymlinks(path); err == nil {
		s.RealPath = &real
	}
	s.Readable, s.Writable = true, f.writable && canWrite(path)
	if f.writable && !s.Writable {
		problem("not_writable", path, "the folder cannot be written")
	}
	missing := func(names []string, kind string, is func(fs.FileMode) bool) []string {
		return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			info, err := root.Stat(name)
			if err == nil && is(info.Mode()) {
				return true
			} else if err == nil {
				err = fs.ErrNotExist
			}
			problem(problemCode(err, "missing_"+kind), name, "a required "+kind+" is missing")
			return false
		})
	}
	s.MissingDirectories, s.MissingFiles = missing(f.dirs, "directory", fs.FileMode.IsDir), missing(f.files, "file", fs.FileMode.IsRegular)
	s.Healthy = len(s.Problems) == 0
	return s
}

// problemCode returns the protocol's name for why a path cannot be used.
func problemCode(err error, missing string) string {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return missing
	case errors.Is(err, syscall.ENOTDIR):
		return "not_directory"
	case errors.As(err, new(syscall.Errno)):
		return "not_readable"
	}
	return "symlink_escape" // os.Root's refusal has no name
}
