package compat

// This file turns a user's folder into text, and back.

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/sys/unix"
	"golang.org/x/tools/txtar"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/store"
)

// A fixture reads as if it had been made here and then. It is unpacked as if it
// had just been made, so that retention and timeouts never catch up with it.
const fixtureHome = "/home/ada"

var fixtureTime = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

var (
	// times matches RFC 3339 to the second, and Unix milliseconds.
	times = regexp.MustCompile(`\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d|\b[12]\d{12}\b`)
	// bootID names the boot that a recorded pid belongs to.
	bootID = regexp.MustCompile(`"start":"[-0-9a-f]{36}/`)
	// remade is what a fixture leaves out, since berth or newUser makes it again.
	remade = regexp.MustCompile(`^(bin|agent\.sh|state(/(bin|run|reserve|berth|berth\.db.*|daemon\.log|sandboxes/[^/]+/(overlay|gate/.*\.cjs))))$`)
)

// relocation returns a function that moves text to another folder, time and boot.
func relocation(oldDir, newDir string, oldTime, newTime time.Time) func(string) string {
	const layout = "2006-01-02T15:04:05"
	shift := time.Duration(newTime.Unix()-oldTime.Unix()) * time.Second
	return func(text string) string {
		text = bootID.ReplaceAllString(strings.ReplaceAll(text, oldDir, newDir), `"start":"00000000-0000-0000-0000-000000000000/`)
		return times.ReplaceAllStringFunc(text, func(match string) string {
			if ms, err := strconv.ParseInt(match, 10, 64); err == nil {
				return fmt.Sprint(ms + shift.Milliseconds())
			}
			if at, err := time.Parse(layout, match); err == nil && at.Year() > 1970 {
				return at.Add(shift).Format(layout)
			}
			return match
		})
	}
}

const opaqueAttr = "user.overlay.opaque"

// pack returns entries that are named "KIND MODE PATH".
func pack(t *testing.T, b *berthtest.Berth, move func(string) string) []txtar.File {
	files := []txtar.File{{Name: "sql 600 state/berth.db", Data: encode(move(dump(t, b)))}}
	check(t, filepath.Walk(b.Dir, func(path string, info fs.FileInfo, err error) error {
		name, _ := filepath.Rel(b.Dir, path)
		if remade.MatchString(name) && info.IsDir() {
			return filepath.SkipDir
		} else if remade.MatchString(name) || name == "." || err != nil {
			return err
		}
		for above := filepath.Dir(b.Dir); len(above) > len("/tmp"); above = filepath.Dir(above) {
			if strings.HasSuffix(name, above) { // a layer repeats the way to the user's folder
				return nil
			}
		}
		var kind, text string
		switch info.Mode().Type() {
		case 0:
			data, failed := os.ReadFile(path)
			kind, text, err = "file", string(data), failed
		case fs.ModeDir:
			kind = "folder"
			if _, err := unix.Getxattr(path, opaqueAttr, nil); err == nil {
				kind = "opaque"
			}
		case fs.ModeSymlink:
			kind = "link"
			text, err = os.Readlink(path)
		case fs.ModeDevice | fs.ModeCharDevice:
			kind = "whiteout"
		default: // a socket or a FIFO, which nothing has open any more
			return nil
		}
		var stat unix.Stat_t
		err = cmp.Or(err, unix.Lstat(path, &stat))
		files = append(files, txtar.File{Name: fmt.Sprintf("%s %o %s", kind, stat.Mode&0o7777, move(name)), Data: encode(move(text))})
		return err
	}))
	return files
}

func unpack(t *testing.T, b *berthtest.Berth, files []txtar.File, move func(string) string) {
	for _, f := range files {
		var kind, name string
		var mode uint32
		_, err := fmt.Sscanf(f.Name, "%s %o %s", &kind, &mode, &name)
		check(t, err)
		path, text := filepath.Join(b.Dir, move(name)), move(decode(t, f.Data))
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		switch kind {
		case "sql":
			db := open(t, b)
			_, err = db.Exec(text)
			err = errors.Join(err, db.Close())
		case "file":
			err = os.WriteFile(path, []byte(text), 0o600)
		case "folder":
			err = os.MkdirAll(path, 0o700)
		case "opaque":
			err = errors.Join(os.Mkdir(path, 0o700), unix.Setxattr(path, opaqueAttr, []byte("y"), 0))
		case "whiteout":
			err = unix.Mknod(path, unix.S_IFCHR, 0)
		case "link":
			check(t, os.Symlink(text, path))
			continue
		}
		check(t, errors.Join(err, unix.Chmod(path, mode)))
	}
}

// readable reports whether text can stand in a text file as it is.
func readable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
}

// encode leaves whole lines of text as they are, and makes a Go string of anything else.
func encode(text string) []byte {
	if text == "" || readable(text) && text[0] != '"' && strings.HasSuffix(text, "\n") && !strings.Contains("\n"+text, "\n-- ") {
		return []byte(text)
	}
	return []byte(strconv.Quote(text) + "\n")
}

func decode(t *testing.T, data []byte) string {
	if len(data) == 0 || data[0] != '"' {
		return string(data)
	}
	text, err := strconv.Unquote(strings.TrimSuffix(string(data), "\n"))
	check(t, err)
	return text
}

func open(t *testing.T, b *berthtest.Berth) *sql.DB {
	db, err := sql.Open("sqlite", home.Home{Dir: b.Home}.Database())
	check(t, err)
	return db
}

// query returns the one column of a statement's rows.
func query(t *testing.T, b *berthtest.Berth, statement string, args ...any) []string {
	db := open(t, b)
	defer db.Close()
	rows, err := store.All(db, store.Value[string], statement, args...)
	check(t, err)
	return rows
}

var blob = regexp.MustCompile(`\bX'([0-9A-F]+)'`)

// dump returns a script that makes the database again.
func dump(t *testing.T, b *berthtest.Berth) string {
	const own = " FROM sqlite_schema WHERE sql NOT NULL AND name != 'sqlite_sequence' AND "
	script := append([]string{"PRAGMA journal_mode = WAL", "BEGIN"}, query(t, b, "SELECT sql"+own+"type = 'table'")...)
	for _, table := range query(t, b, "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name = 'sqlite_sequence'") {
		if table == "sqlite_sequence" { // the inserts have filled it
			script = append(script, "DELETE FROM "+table)
		}
		values := query(t, b, `SELECT 'quote("' || name || '")' FROM pragma_table_info(?)`, table)
		for _, row := range query(t, b, "SELECT "+strings.Join(values, " || ',' || ")+" FROM "+table+" NOT INDEXED") {
			script = append(script, "INSERT INTO "+table+" VALUES ("+blob.ReplaceAllStringFunc(row, spellBlob)+")")
		}
	}
	script = append(script, query(t, b, "SELECT sql"+own+"type != 'table'")...)
	script = append(script, "PRAGMA user_version = "+query(t, b, "PRAGMA user_version")[0], "COMMIT;\n")
	return strings.Join(script, ";\n")
}

// spellBlob writes a blob as text if it is, so that it can be read and relocated.
func spellBlob(literal string) string {
	var text string
	if _, err := fmt.Sscanf(literal, "X'%x'", &text); err != nil || !readable(text) {
		return literal
	}
	return "CAST('" + strings.ReplaceAll(text, "'", "''") + "' AS BLOB)"
}
