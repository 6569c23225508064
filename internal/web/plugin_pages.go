package web

// This file serves plugins' frames. They have no cookie, so a token in the path admits them.

import (
	"fmt"
	"io"
	"mime"
	"net/http"
	"path"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/access"
	"github.com/berth/berth/internal/dispatch"
)

// The folders of plugins' files, and of what web/frame builds.
const (
	pagesPath   = "/_plugins/"
	runtimePath = "/frame/"
)

const frameDocument = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Plugin</title>
<link rel="stylesheet" href="/frame/runtime.css">
<script type="importmap">{"imports": {
  "react": "/frame/react.js",
  "react/jsx-runtime": "/frame/react-jsx-runtime.js",
  "react-dom": "/frame/react-dom.js",
  "react-dom/client": "/frame/react-dom-client.js",
  "@paperclipai/plugin-sdk/ui": "/frame/runtime.js",
  "@paperclipai/plugin-sdk/ui/hooks": "/frame/runtime.js",
  "@paperclipai/plugin-sdk/ui/components": "/frame/runtime.js"
}}</script>
<script type="module" src="/frame/runtime.js"></script>
<div id="root"></div>
`

// source names a folder of this site in a policy. That grammar has no IPv6 addresses
// or underscores, so for such a host it names the whole site.
func (s *server) source(r *http.Request, folder string) string {
	origin, _ := s.site.addressed(r.Host)
	if strings.Trim(origin, "abcdefghijklmnopqrstuvwxyz0123456789.-:/") != "" {
		return "'self'"
	}
	return origin + folder
}

// shareFile lets other origins, such as a frame's, load a file.
func shareFile(h http.Header) {
	h.Set("Access-Control-Allow-Origin", "*")
	h.Set("Cross-Origin-Resource-Policy", "cross-origin")
}

// pluginPage serves the frame's document, or with a file's name that file of the UI folder.
func (s *server) pluginPage(w http.ResponseWriter, r *http.Request) {
	if !takes(w, r, http.MethodGet, http.MethodHead) {
		return
	}
	token, name := r.PathValue("token"), r.PathValue("file")
	bearer := access.Grant{Caller: dispatch.Owner, Valid: r.Context()} // the method checks the token
	file, err := ask(r.Context(), s, bearer, api.PluginReadPage, api.PluginReadPageParams{Token: token, Path: name})
	if err != nil {
		fail(w, err)
		return
	}
	// Any of the files may be opened as a document, even outside the console, so each has the whole policy.
	own := s.source(r, pagesPath+token+"/") + " " + s.source(r, runtimePath)
	h := w.Header()
	h.Set("Content-Security-Policy", fmt.Sprintf("sandbox allow-scripts allow-forms allow-modals; default-src 'none'; connect-src 'none'; "+
		"script-src %[1]s 'unsafe-inline' 'unsafe-eval'; style-src %[1]s 'unsafe-inline'; img-src %[1]s data: blob:; "+
		"font-src %[1]s data:; media-src %[1]s data: blob:; worker-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'", own))
	h.Set("X-Frame-Options", "SAMEORIGIN")
	h.Set("X-DNS-Prefetch-Control", "off")
	h.Set("Referrer-Policy", "no-referrer")
	h.Del("Cross-Origin-Opener-Policy") // a sandboxed document cannot have one
	shareFile(h)
	extend(w)
	if name == "" {
		h.Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, frameDocument) // there is nobody left to tell
		return
	}
	if kind := mime.TypeByExtension(path.Ext(name)); kind != "" {
		h.Set("Content-Type", kind)
	}
	_, _ = w.Write(file.Data) // as above
}
