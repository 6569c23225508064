package cli

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/internal/store"
)

const (
	// largeHome is the size from which doctor says what takes the space.
	largeHome = 100 << 20
	// countWait bounds the walk through a home, whose worktrees may have millions of files.
	countWait = 10 * time.Second
)

// waysToFree says how the parts of a home, or of its database, get smaller. The first fitting prefix counts.
var waysToFree = [][2]string{
	{"sessions", "berth prune removes ended ones, as [retention] sessions does by age"},
	{"worktrees", "berth prune removes those whose work is merged"},
	{"sandboxes", "see berth sandbox ls"},
	{"layers", "templates and --cow sandboxes use them"},
	{"replaced-", "a restore moved it aside, and you may delete it"},
	{"events", "[retention] events bounds them"},
	{"agent_", "berth prune removes that of ended sessions, and [retention] history bounds the rest"},
	{"mail", "see berth mail settings"},
}

func (a *app) checkSpace(ctx context.Context) (string, error) {
	parts, total, about := map[string]int64{}, int64(0), ""
	began := time.Now()
	_ = fs.WalkDir(os.DirFS(a.home.Dir), ".", func(path string, entry fs.DirEntry, err error) error { // what cannot be read is not counted
		if time.Since(began) > countWait || ctx.Err() != nil {
			about = "at least "
			return fs.SkipAll
		} else if err != nil {
			return nil //nolint:nilerr // the rest still counts
		}
		if info, err := entry.Info(); err == nil {
			part, _, _ := strings.Cut(path, "/")
			size := info.Sys().(*syscall.Stat_t).Blocks * 512
			parts[part], total = parts[part]+size, total+size
		}
		return nil
	})
	detail := about + byteCount(float64(total))
	if total < largeHome {
		return detail, nil
	}
	if database := filepath.Base(a.home.Database()); parts[database] >= total/10 {
		tables, _ := store.Tables(ctx, a.home.Database()) // the check of the database says what is wrong
		for table, size := range tables {
			parts[table+" in "+database], parts[database] = size, parts[database]-size
		}
		if len(tables) > 0 {
			parts["free pages of "+database], parts[database] = parts[database], 0
		}
	}
	for _, part := range slices.SortedFunc(maps.Keys(parts), func(x, y string) int { return cmp.Compare(parts[y], parts[x]) }) {
		if parts[part] < total/10 {
			break
		}
		detail += "; " + plain(part) + " " + byteCount(float64(parts[part]))
		if i := slices.IndexFunc(waysToFree, func(way [2]string) bool { return strings.HasPrefix(part, way[0]) }); i >= 0 {
			detail += " (" + waysToFree[i][1] + ")"
		}
	}
	return detail, nil
}
