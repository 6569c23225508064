package e2e

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	codeBlock    = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	codeSpan     = regexp.MustCompile("`[^`\n]*`")
	markdownLink = regexp.MustCompile(`\]\(([^):]+)\)`) // one with a scheme has a colon
	heading      = regexp.MustCompile(`(?m)^#+ (.+)$`)
	notInAnchor  = regexp.MustCompile(`[^\pL\pN _-]`)
	namedPage    = regexp.MustCompile(`\bdocs/[\w-]+\.md(#[\w-]+)?`)
)

// resolves reports whether a path exists, and has the heading that follows any #.
func resolves(tree fs.FS, target string) bool {
	file, anchor, _ := strings.Cut(target, "#")
	if anchor == "" {
		_, err := fs.Stat(tree, file)
		return err == nil
	}
	text, _ := fs.ReadFile(tree, file)
	return slices.ContainsFunc(heading.FindAllSubmatch(codeBlock.ReplaceAll(text, nil), -1), func(h [][]byte) bool {
		return anchor == strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(string(h[1])), ""), " ", "-")
	})
}

// targets returns what a file refers to, from the top of the tree: the pages of
// the manual that it names, and in Markdown its relative links.
func targets(file, text string) []string {
	all := namedPage.FindAllString(text, -1)
	if path.Ext(file) != ".md" {
		return all
	}
	prose := codeSpan.ReplaceAllString(codeBlock.ReplaceAllString(text, ""), "")
	for _, link := range markdownLink.FindAllStringSubmatch(prose, -1) {
		if link[1][0] == '#' {
			all = append(all, file+link[1])
		} else {
			all = append(all, path.Join(path.Dir(file), link[1]))
		}
	}
	return all
}

func brokenLinks(t *testing.T, tree fs.FS) (broken []string) {
	t.Helper()
	sources := []string{".md", ".go", ".ts", ".tsx", ".sh", ".txtar", ""}
	err := fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "node_modules"}, entry.Name()):
			return fs.SkipDir
		case !entry.Type().IsRegular() || !slices.Contains(sources, path.Ext(file)):
			return nil
		}
		text, err := fs.ReadFile(tree, file)
		for _, target := range targets(file, string(text)) {
			if !resolves(tree, target) {
				broken = append(broken, file+": "+target)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return broken
}

func TestTheManualsLinksResolve(t *testing.T) {
	t.Parallel()
	for _, link := range brokenLinks(t, os.DirFS("..")) {
		t.Errorf("%s does not exist", link)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	t.Parallel()
	gone := path.Join("docs", "gone.md") // in parts, or this file would name it
	have := brokenLinks(t, fstest.MapFS{
		"a.md":   {Data: []byte("# It's `here`\n```\n# code\n[x](x)\n```\n[1](#its-here) [2](#code) [3](b/c.go) [4](d.md) [5](https://example.com)")},
		"b/c.go": {Data: []byte("// See " + gone + ".")},
	})
	if want := []string{"a.md: a.md#code", "a.md: d.md", "b/c.go: " + gone}; !slices.Equal(have, want) {
		t.Errorf("found %q, want %q", have, want)
	}
}
