package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/scanner"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/internal/vt"
)

const (
	vtData     = "../internal/vt/testdata/"
	corpusSize = 8 << 20
	// ptyRead is the most that a holder gets from one read of its terminal.
	ptyRead = 4095
)

// emulator times internal/vt and @xterm/headless on the same output.
func emulator(r *rig) {
	xterm, stop := startXterm()
	defer stop()
	source := goSource()
	for _, c := range []struct {
		name, target string
		output       []byte
	}{
		{"plain text", "100 MB/s and 3x", source},
		{"coloured text", "100 MB/s and 3x", highlight(source)},
		{"full-screen programs", "100 MB/s and 3x", recordings("htop", "less", "vim")},
		{"text that is not ASCII", "", []byte(languages)},
	} {
		corpus, path := bytes.Repeat(c.output, 1+corpusSize/len(c.output)), filepath.Join(r.dir, "corpus")
		check(os.WriteFile(path, corpus, 0o600))
		xterm(path) // its compiler warms up

		term, screen := vt.New(cols, rows), ""
		feed := func() {
			for p := range slices.Chunk(corpus, ptyRead) {
				term.Feed(p)
			}
		}
		feed()
		times := alternate(5,
			func() time.Duration { return timed(feed) },
			func() (took time.Duration) { took, screen = xterm(path); return took })
		ours := term.Text(vt.TextOptions{})
		if ours == "" || !slices.Equal(strings.Fields(ours), strings.Fields(screen)) {
			panic(fmt.Errorf("after %s, vt shows\n%s\nand xterm.js\n%s", c.name, ours, screen))
		}
		speed := func(d time.Duration) float64 { return float64(len(corpus)) / 1e6 / d.Seconds() }
		berth, peer := speed(times[0]), speed(times[1])
		row("`vt`: "+c.name, fmt.Sprintf("%.0f MB/s", berth), fmt.Sprintf("@xterm/headless %.0f MB/s", peer),
			fmt.Sprintf("%.1fx as fast", berth/peer), c.target, berth >= 100 && berth >= 3*peer)
	}
}

// startXterm starts one Node.js process, in which play feeds a file to a terminal.
func startXterm() (play func(path string) (took time.Duration, screen string), stop func()) {
	const dir = vtData + "xterm"
	run(exec.Command("npm", "--prefix", dir, "ci", "--include=dev", "--no-audit", "--no-fund"))
	run(exec.Command("npm", "--prefix", dir, "run", "build"))
	node := exec.Command("node", dir+"/node_modules/.build/feed.js")
	node.Stderr = os.Stderr
	requests, answers := must(node.StdinPipe()), json.NewDecoder(must(node.StdoutPipe()))
	check(node.Start())
	play = func(path string) (time.Duration, string) {
		must(fmt.Fprintln(requests, cols, rows, path))
		var got struct {
			Took   time.Duration
			Screen string
		}
		check(answers.Decode(&got))
		return got.Took, got.Screen
	}
	return play, func() {
		requests.Close()
		check(node.Wait())
	}
}

// goSource returns the source of net/http, as it leaves a terminal's line discipline.
func goSource() (text []byte) {
	for _, path := range must(filepath.Glob(run(exec.Command("go", "env", "GOROOT")) + "/src/net/http/*.go")) {
		text = append(text, must(os.ReadFile(path))...)
	}
	return bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
}

// highlight colours Go's keywords, literals and comments, as a pager would.
func highlight(source []byte) (out []byte) {
	colours := map[token.Token]string{token.COMMENT: "3;90", token.STRING: "38;2;152;195;121", token.INT: "38;5;173", token.IDENT: "36"}
	file := token.NewFileSet().AddFile("", 1, len(source))
	var s scanner.Scanner
	s.Init(file, source, nil, scanner.ScanComments)
	done := 0
	for pos, kind, text := s.Scan(); kind != token.EOF; pos, kind, text = s.Scan() {
		colour := colours[kind]
		if kind.IsKeyword() {
			colour = "1;35"
		}
		if start := file.Offset(pos); colour != "" {
			out = fmt.Appendf(out, "%s\x1b[%sm%s\x1b[0m", source[done:start], colour, source[start:start+len(text)])
			done = start + len(text)
		}
	}
	return append(out, source[done:]...)
}

// recordings returns what real programs wrote, less their queries, up to where the last leaves its screen.
func recordings(programs ...string) (out []byte) {
	for _, name := range programs {
		out = append(out, must(os.ReadFile(vtData+"recordings/"+name+".tty"))...)
	}
	out, _ = vt.New(cols, rows).Feed(out)
	return out[:bytes.LastIndex(out, []byte("\x1b[?1049l"))]
}

const languages = "╭──────────────────────────────────────────────╮\r\n" +
	"│ ✓ Die Änderungen wurden geprüft — naïve café │\r\n" +
	"╰──────────────────────────────────────────────╯\r\n" +
	"Сборка завершена: проверено 128 файлов, ошибок не найдено.\r\n" +
	"テストを実行しています。すべての変更は保存されました。\r\n" +
	"正在编译模块，共有三个警告需要处理。 빌드가 완료되었습니다.\r\n"
