package pluginhost

// A plugin's log. It is a ring in memory, so that a flood costs no disk and stalls no write.
// A file has it as it was when a worker last failed, or the daemon stopped.

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"sort"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/plugin"
)

type logBook struct {
	grew bell.Bell

	mu    sync.Mutex
	lines []api.PluginLogLine // oldest first
	last  int64
}

func (h *Service) bindLogs(t *dispatch.Table) {
	dispatch.Bind(t, api.PluginLogs, h.logs)
	// A line reaches no company's data, and one from an expired invocation may be the most telling.
	h.methods[plugin.Log.Name] = func(_ context.Context, w *Worker, req *plugin.Request) (any, error) {
		var p plugin.LogParams
		if err := req.Decode(&p); err != nil {
			return nil, err
		}
		if p.Level != "debug" && p.Level != "warn" && p.Level != "error" {
			p.Level = "info"
		}
		w.logs.add("log", p.Level, p.Message, brief(p.Meta))
		return plugin.Void{}, nil
	}
}

// note adds the host's own words to a plugin's log.
func (s *slot) note(level, format string, args ...any) {
	s.logs.add("berth", level, fmt.Sprintf(format, args...), nil)
}

func (s *slot) logFile() string { return filepath.Join(s.Record().Home, "log.json") }

// saveLog is for the supervisor, or for when there is none.
func (s *slot) saveLog() {
	if err := os.WriteFile(s.logFile(), plugin.JSON(s.logs.page(0, api.MaxPluginLogLines).Lines), 0o600); err != nil {
		slog.Warn("cannot save a plugin's log", "error", err)
	}
}

// loadLog runs before anything else has the slot.
func (s *slot) loadLog() {
	var lines []api.PluginLogLine
	text, _ := os.ReadFile(s.logFile()) // a missing or torn one is an empty log
	if json.Unmarshal(text, &lines) == nil && len(lines) > 0 {
		s.logs.lines, s.logs.last = lines, max(lines[len(lines)-1].Cursor, time.Now().UnixMicro())
	}
}

func (b *logBook) add(source, level, message string, meta json.RawMessage) {
	line := api.PluginLogLine{Time: time.Now().UTC(), Source: source, Level: level, Message: shorten(message, api.MaxPluginLogLine), Meta: meta}
	b.mu.Lock()
	defer b.mu.Unlock()
	// Starting from the clock keeps a follower's cursor good across daemons.
	b.last = cmp.Or(b.last, line.Time.UnixMicro()) + 1
	line.Cursor = b.last
	if len(b.lines) == api.MaxPluginLogLines {
		b.lines[0], b.lines = api.PluginLogLine{}, b.lines[1:]
	}
	b.lines = append(b.lines, line)
	b.grew.Ring()
}

// copy logs each line of r until it ends. Of a long line it keeps the start.
func (b *logBook) copy(source string, r io.Reader) {
	lines := bufio.NewReaderSize(r, 2*api.MaxPluginLogLine)
	for skipping := false; ; {
		line, err := lines.ReadSlice('\n')
		if text := strings.TrimRight(string(line), "\r\n"); !skipping && text != "" {
			b.add(source, "warn", text, nil)
		}
		if skipping = errors.Is(err, bufio.ErrBufferFull); err != nil && !skipping {
			return
		}
	}
}

func (b *logBook) page(after int64, limit int) api.PluginLogPage {
	b.mu.Lock()
	defer b.mu.Unlock()
	after = max(after, 0)
	n := min(limit, len(b.lines)-sort.Search(len(b.lines), func(i int) bool { return b.lines[i].Cursor > after }))
	return api.PluginLogPage{Lines: append([]api.PluginLogLine{}, b.lines[len(b.lines)-n:]...), Cursor: max(b.last, after)}
}

// logs implements plugin.logs.
func (h *Service) logs(ctx context.Context, p api.PluginLogsParams) (page api.PluginLogPage, err error) {
	s, err := h.find(p.Plugin)
	if err != nil {
		return page, err
	}
	err = s.logs.grew.Until(ctx, func() (bool, error) {
		page = s.logs.page(p.After, cmp.Or(p.Limit, api.MaxPluginLogLines))
		return !p.Wait || len(page.Lines) > 0, nil
	})
	return page, err
}

// brief encodes a worker's details, or says that they were too large to keep.
func brief(details plugin.Object) json.RawMessage {
	if len(details) == 0 {
		return nil
	}
	text := plugin.JSON(details)
	if len(text) > api.MaxPluginLogLine {
		return plugin.JSON(plugin.Object{"omittedBytes": len(text)})
	}
	return text
}

// shorten makes a worker's text valid UTF-8 of at most limit bytes.
func shorten(text string, limit int) string {
	return strings.ToValidUTF8(clip.Marked(text, limit), "?")
}
