// Package cron reads schedules as Paperclip does: five numeric fields with *,
// ranges, steps and lists. Unlike in crontab, a day must fit both the day of the
// month and the day of the week.
package cron

import (
	"errors"
	"fmt"
	"strings"
	"time"

	robfig "github.com/robfig/cron/v3"
)

// bothDays, in a field of days, is how the library is told that neither kind of day is enough alone.
const bothDays = 1 << 63

// A Schedule is a set of minutes. Get one from [Parse].
type Schedule struct{ spec *robfig.SpecSchedule }

// Parse reads a schedule in a time zone such as Europe/Paris, or for "", in UTC.
// It refuses one that never comes.
func Parse(text, zone string) (Schedule, error) {
	location, err := time.LoadLocation(zone)
	if err != nil || location == time.Local {
		return Schedule{}, fmt.Errorf("unknown time zone %.80q: name one like Europe/Paris", zone)
	}
	s, err := parse(text, location)
	if err != nil {
		return Schedule{}, fmt.Errorf("bad schedule %.80q: %.200w", text, err)
	}
	return s, nil
}

func parse(text string, location *time.Location) (Schedule, error) {
	if len(strings.Fields(text)) != 5 || strings.Trim(text, "0123456789*-/, \t") != "" {
		return Schedule{}, errors.New("write minute, hour, day, month and weekday (0 is Sunday) in numbers, like */15 9-17 * * 1-5")
	}
	parsed, err := robfig.ParseStandard(text)
	if err != nil {
		return Schedule{}, err
	}
	s := Schedule{parsed.(*robfig.SpecSchedule)}
	if min(s.spec.Minute, s.spec.Hour, s.spec.Dom, s.spec.Month, s.spec.Dow) == 0 {
		return Schedule{}, errors.New("a field has no number")
	}
	s.spec.Location = location
	s.spec.Dow |= bothDays
	if s.Next(time.Now()).IsZero() {
		return Schedule{}, errors.New("that time never comes")
	}
	return s, nil
}

// Next returns the first of the schedule's minutes that is later than after, in UTC.
// A time of day that the zone's clocks skip does not come, and one that they repeat comes twice.
func (s Schedule) Next(after time.Time) time.Time {
	// The library looks five years ahead, and 29 February may take forty to fall on a given weekday.
	for years := 0; years <= 40; years += 5 {
		if next := s.spec.Next(after.AddDate(years, 0, 0)); !next.IsZero() {
			return next.UTC()
		}
	}
	return time.Time{}
}
