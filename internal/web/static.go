package web

// This file serves what the build put in dist: the console, and the SDK as kernel.js.

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strings"
	"time"
)

//go:embed all:dist
var dist embed.FS

func hasConsole() bool {
	_, err := fs.Stat(dist, "dist/index.html")
	return err == nil
}

// A file is packed on its first request.
type file struct {
	plain, packed []byte
	tag           string
}

func (s *server) static(w http.ResponseWriter, r *http.Request) {
	if !takes(w, r, http.MethodGet, http.MethodHead) {
		return
	}
	name := r.URL.Path
	if name == "/" {
		name = "/index.html"
	}
	f := s.file(name)
	switch {
	case f != nil:
		f.serve(w, r, name)
	case hasConsole():
		page(w, http.StatusNotFound, "There is no such page", `<a href="/">Open the console</a>.`)
	default:
		page(w, http.StatusNotFound, "This berth was built without the console", "The API works here all the same. For the console, "+
			"install berth from its archive or .deb, or run <code>make</code> in its source folder with Node.js; then run <code>berth daemon restart</code>.")
	}
}

func (s *server) file(name string) *file {
	if f, ok := s.files.Load(name); ok {
		return f.(*file)
	}
	plain, err := dist.ReadFile("dist" + name)
	if err != nil || strings.Contains(name, "/.") {
		return nil
	}
	var packed bytes.Buffer
	z := gzip.NewWriter(&packed)
	_, _ = z.Write(plain) // a buffer takes everything
	z.Close()
	sum := sha256.Sum256(plain)
	f := &file{plain, packed.Bytes(), fmt.Sprintf(`W/"%x"`, sum[:12])}
	s.files.Store(name, f)
	return f
}

func (f *file) serve(w http.ResponseWriter, r *http.Request, name string) {
	h := w.Header()
	h.Set("ETag", f.tag)
	h.Set("Vary", "Accept-Encoding")
	h.Set("Cache-Control", "no-cache")
	if strings.HasPrefix(name, "/assets/") { // their names have their hashes
		h.Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	if name == "/kernel.js" || strings.HasPrefix(name, runtimePath) { // any page may import these; connecting is what needs permission
		shareFile(h)
	}
	kind := mime.TypeByExtension(path.Ext(name))
	if kind == "" {
		kind = http.DetectContentType(f.plain)
	}
	h.Set("Content-Type", kind)
	body := f.plain
	if len(f.packed) < len(f.plain) && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		h.Set("Content-Encoding", "gzip")
		body = f.packed
	}
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(body))
}
