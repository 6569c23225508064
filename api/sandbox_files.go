package api

import (
	"strings"
	"time"
	"unicode/utf8"
)

// Methods for a sandbox's files. They act as its own processes would, and start it if it is stopped.
var (
	SandboxStat = declare[StatParams, FileInfo]("sandbox.stat", PermControl,
		"Describes a file or folder in a sandbox.")
	SandboxListFiles = declare[ListFilesParams, FilePage]("sandbox.listFiles", PermControl,
		"Lists a folder in a sandbox by name, a page at a time.")
	SandboxReadFile = declare[ReadFileParams, Download]("sandbox.readFile", PermControl,
		"Reads a regular file in a sandbox, into the reply or as a stream.")
	SandboxWriteFile = declare[WriteFileParams, FileInfo]("sandbox.writeFile", PermControl,
		"Makes or replaces a file in a sandbox, all at once, and makes the folders above it.")
	SandboxMkdir = declare[MkdirParams, FileInfo]("sandbox.mkdir", PermControl,
		"Makes a folder in a sandbox, and those above it. One that exists is no error.")
	SandboxRemoveFile = declare[RemoveFileParams, Empty]("sandbox.removeFile", PermControl,
		"Deletes a file, link or folder in a sandbox.")
	SandboxTar = declare[TarParams, Download]("sandbox.tar", PermControl,
		"Packs a folder's content, or one file, as a tar archive, into the reply or as a stream.")
	SandboxUntar = declare[UntarParams, Extracted]("sandbox.untar", PermControl,
		"Extracts a tar archive, plain or gzip, into a folder of a sandbox: all of it, or nothing.")
)

// CodeInvalidArchive says that an archive is malformed, truncated, or escapes its folder.
const CodeInvalidArchive = "invalid_archive"

// Limits on files and archives.
const (
	MaxInline      = 8 << 20 // bytes of content in a call or a reply; a stream has no limit
	MaxFilePage    = 1000    // entries from one sandbox.listFiles
	MaxFolderDepth = 512     // folders within folders, in an archive

	DefaultArchiveBytes   = 16 << 30
	DefaultArchiveEntries = 1_000_000
)

// A FileType is what kind of thing a path names.
type FileType string

// The types of file.
const (
	TypeFile   FileType = "file"
	TypeFolder FileType = "folder"
	TypeLink   FileType = "link"
	TypeOther  FileType = "other" // a FIFO, socket or device
)

// A FileInfo describes a file in a sandbox. The sandbox chose its text.
type FileInfo struct {
	Name    string    `json:"name"` // with U+FFFD for bytes that are not UTF-8
	Type    FileType  `json:"type"`
	Size    int64     `json:"size"`
	Mode    uint32    `json:"mode"` // as chmod takes it
	ModTime time.Time `json:"modTime"`
	Link    string    `json:"link,omitempty"` // what a link says
}

// A FileTarget names a path in a sandbox. A relative one starts at the sandbox's working folder.
type FileTarget struct {
	Sandbox string `json:"sandbox"`
	Path    string `json:"path"`
}

// Target returns t, also from the parameters that embed it.
func (t FileTarget) Target() FileTarget { return t }

// Validate reports a path that cannot name a file.
func (t FileTarget) Validate() error {
	switch {
	case t.Path == "":
		return invalid(`the path is missing; "." is the sandbox's working folder`)
	case strings.Contains(t.Path, "\x00") || len(t.Path) >= 4096:
		return invalid("bad path %.200q: it must have no NUL, and be shorter than 4096 bytes", t.Path)
	case !utf8.ValidString(t.Path):
		return invalid("bad path %.200q: it is not UTF-8; copy or pack the folder that holds it", t.Path)
	}
	return nil
}

// An Upload is content for a sandbox: Data, or the wire stream Input.
type Upload struct {
	Data  []byte  `json:"data,omitempty"`
	Input *uint32 `json:"input,omitempty"`
}

func (u Upload) check(t FileTarget) error {
	switch {
	case u.Input != nil && len(u.Data) > 0:
		return invalid("give data or input, not both")
	case len(u.Data) > MaxInline:
		return invalid("data has more than the limit of %d bytes; send it as a stream", MaxInline)
	}
	return t.Validate()
}

// A Download is content from a sandbox: Data, or the wire stream that was asked for.
type Download struct {
	Info   FileInfo `json:"info"` // of what the path names
	Data   []byte   `json:"data"`
	Stream uint32   `json:"stream,omitempty"`
	// Estimate is about how long an archive will be, if that was asked.
	Estimate int64 `json:"estimate,omitempty"`
}

// StatParams names a file to describe.
type StatParams struct {
	FileTarget
	// NoFollow describes a link itself.
	NoFollow bool `json:"noFollow,omitempty"`
}

// ListFilesParams names a folder to list.
type ListFilesParams struct {
	FileTarget
	After string `json:"after,omitempty"` // the Next of the page before
}

// A FilePage is part of a folder. It describes links, not what they lead to.
type FilePage struct {
	Entries []FileInfo `json:"entries"`
	Next    string     `json:"next,omitempty"` // set if there is more
}

// ReadFileParams selects bytes of a file.
type ReadFileParams struct {
	FileTarget
	Offset int64 `json:"offset,omitempty"`
	Length int64 `json:"length,omitempty"` // at most this many; by default all
	Stream bool  `json:"stream,omitempty"` // needs a handshake
}

// Validate reports the first bad parameter.
func (p ReadFileParams) Validate() error {
	if p.Offset < 0 || p.Length < 0 {
		return invalid("offset and length cannot be negative")
	}
	return p.FileTarget.Validate()
}

// WriteFileParams describes a file to write.
type WriteFileParams struct {
	Op
	FileTarget
	Upload
	Mode    *uint32   `json:"mode,omitempty"` // by default that of the file it replaces, or 0644
	ModTime time.Time `json:"modTime,omitzero"`
}

// Validate reports the first bad parameter.
func (p WriteFileParams) Validate() error {
	if p.Mode != nil && *p.Mode > 0o777 {
		return invalid("bad mode %d (octal %#[1]o): it is at most 511 (octal 0777)", *p.Mode)
	}
	return p.check(p.FileTarget)
}

// MkdirParams names a folder to make.
type MkdirParams struct {
	Op
	FileTarget
}

// RemoveFileParams names something to delete. A link goes itself.
type RemoveFileParams struct {
	Op
	FileTarget
	// Recursive is needed for a folder that is not empty.
	Recursive bool `json:"recursive,omitempty"`
}

// TarParams names what to pack.
type TarParams struct {
	FileTarget
	Stream   bool `json:"stream,omitempty"`   // needs a handshake
	Estimate bool `json:"estimate,omitempty"` // look through the folder first, for a progress bar
	// Exclude are patterns of what to leave out, as tar --exclude takes them.
	Exclude []string `json:"exclude,omitempty"`
	// FollowLinks packs what each link leads to, and leaves out those that lead nowhere or in a circle.
	FollowLinks bool `json:"followLinks,omitempty"`
}

// An ArchiveLimit bounds an archive. Zero is the default.
type ArchiveLimit struct {
	MaxBytes   int64 `json:"maxBytes,omitempty"` // after decompression, with sparse files at their full size
	MaxEntries int   `json:"maxEntries,omitempty"`
}

// UntarParams names the folder to extract into, which is made if it is missing.
type UntarParams struct {
	Op
	FileTarget
	Upload
	ArchiveLimit
}

// Validate reports the first bad parameter.
func (p UntarParams) Validate() error {
	if p.MaxBytes < 0 || p.MaxEntries < 0 {
		return invalid("an archive's limits cannot be negative")
	}
	return p.check(p.FileTarget)
}

// Extracted counts what came of an archive.
type Extracted struct {
	Entries int   `json:"entries"`
	Bytes   int64 `json:"bytes"`   // in its files
	Skipped int   `json:"skipped"` // devices, and entries where berth has mounts of its own
}
