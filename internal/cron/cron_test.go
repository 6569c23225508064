package cron_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/berth/berth/internal/cron"
)

func TestNext(t *testing.T) {
	now := time.Date(2026, 3, 6, 17, 45, 0, 0, time.UTC).In(time.FixedZone("", 3600)) // a Friday
	for _, c := range []struct{ text, zone, want string }{
		{"* * * * *", "", "2026-03-06 17:46"},
		{"*/15 9-17 * * 1-5", "", "2026-03-09 09:00"},
		{"5,50/5 * * * *", "", "2026-03-06 17:50"},
		{"0 0 13 * 1", "", "2026-04-13 00:00"}, // not the next Monday, nor the next 13th
		{"0 0 29 2 1", "", "2044-02-29 00:00"},
		{"0 9 * * 6", "America/New_York", "2026-03-07 14:00"},
		{"0 9 * * 0", "America/New_York", "2026-03-08 13:00"}, // summer time
	} {
		s, err := cron.Parse(c.text, c.zone)
		if err != nil {
			t.Fatal(err)
		}
		if got := s.Next(now).Format("2006-01-02 15:04"); got != c.want {
			t.Errorf("%s in %q comes at %s, want %s", c.text, c.zone, got, c.want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct{ text, zone, want string }{
		{"", "", "write minute"},
		{"@daily", "", "write minute"},
		{"* * * * * *", "", "write minute"},
		{"0 0 * jan *", "", "write minute"},
		{"60 * * * *", "", "above maximum"},
		{"* * * * 7", "", "above maximum"},
		{"*/0 * * * *", "", "positive"},
		{", * * * *", "", "no number"},
		{"0 0 30 2 *", "", "never"},
		{"* * * * *", "Mars/Olympus", "time zone"},
		{"* * * * *", "Local", "time zone"},
	} {
		if _, err := cron.Parse(c.text, c.zone); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in %q: %v, want %q", c.text, c.zone, err, c.want)
		}
	}
}
