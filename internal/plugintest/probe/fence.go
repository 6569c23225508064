package main

// Folders and the network: through the host, and by the worker's own hand.

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"

	"github.com/berth/berth/plugin"
)

func init() { features["fence"] = fence }

func fence(_ context.Context, w *plugin.Worker, host *plugin.Host) error {
	relay(w, host, plugin.LocalFoldersDeclarations)
	relay(w, host, plugin.LocalFoldersConfigure)
	relay(w, host, plugin.LocalFoldersStatus)
	relay(w, host, plugin.LocalFoldersList)
	relay(w, host, plugin.LocalFoldersReadText)
	relay(w, host, plugin.LocalFoldersWriteTextAtomic)
	relay(w, host, plugin.LocalFoldersDeleteFile)
	relay(w, host, plugin.HTTPFetch)

	type own struct{ Path, Contents, URL string }
	get := func(client *http.Client) func(context.Context, own) (any, error) {
		return func(_ context.Context, p own) (any, error) {
			resp, err := client.Get(p.URL)
			if err != nil {
				return nil, err
			}
			defer resp.Body.Close()
			body, err := io.ReadAll(resp.Body)
			return string(body), err
		}
	}
	proxy := func(*http.Request) (*url.URL, error) { return url.Parse(os.Getenv("HTTP_PROXY")) }
	action(w, "own.get", get(http.DefaultClient))
	action(w, "own.proxied", get(&http.Client{Transport: &http.Transport{Proxy: proxy}}))
	action(w, "own.read", func(_ context.Context, p own) (any, error) {
		text, err := os.ReadFile(p.Path)
		return string(text), err
	})
	action(w, "own.write", func(_ context.Context, p own) (any, error) {
		return nil, os.WriteFile(p.Path, []byte(p.Contents), 0o644)
	})
	action(w, "own.nest", func(context.Context, own) (any, error) {
		if out, err := exec.Command("unshare", "--user", "true").CombinedOutput(); err != nil {
			return nil, fmt.Errorf("%w: %s", err, out)
		}
		return nil, nil
	})
	return nil
}
