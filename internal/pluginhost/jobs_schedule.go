package pluginhost

// When jobs are due. That is stored, so a time that passes with no worker is made up for, once.

import (
	"context"
	"slices"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/cron"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

// longestNap bounds a wait for the next job, since a timer stands still while the machine sleeps.
const longestNap = time.Minute

// A timetable is one job's schedule, and its next time.
type timetable struct {
	cron.Schedule
	due    time.Time
	stored bool
}

func (j *jobs) timetable(id string, job plugin.Job) (t timetable, err error) {
	if t.Schedule, err = cron.Parse(job.Schedule, ""); err != nil {
		return t, err
	}
	var due int64
	due, t.stored, err = store.One(j.DB, store.Value[int64],
		"SELECT due FROM plugin_job_times WHERE plugin = ? AND key = ? AND schedule = ?", id, job.JobKey, job.Schedule)
	if t.due = time.UnixMilli(due).UTC(); !t.stored {
		t.due = t.Next(time.Now())
	}
	return t, err
}

// keepSchedule starts a worker's jobs as they come due, and waits for none of them.
func (j *jobs) keepSchedule(ctx context.Context, w *Worker) {
	scheduled := slices.DeleteFunc(slices.Clone(w.Record().Manifest.Jobs), func(job plugin.Job) bool { return job.Schedule == "" })
	for len(scheduled) > 0 && ctx.Err() == nil {
		changed, nap := w.changed.Next(), longestNap
		for _, job := range scheduled {
			if due, err := j.tick(w, job); err != nil {
				w.note("error", "cannot schedule the job %s: %v", job.JobKey, err)
			} else if !due.IsZero() {
				nap = min(nap, time.Until(due))
			}
		}
		select {
		case <-time.After(nap):
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// tick starts a job if it is due, and returns when it next is: never, while it may not run.
func (j *jobs) tick(w *Worker, job plugin.Job) (time.Time, error) {
	r := w.Record()
	if !r.Has(jobsCapability) || !r.Runs() || !w.alive() {
		return time.Time{}, nil
	}
	t, err := j.timetable(r.ID, job)
	now := time.Now()
	if err != nil || t.stored && t.due.After(now) {
		return t.due, err
	}
	next := t.Next(now)
	advance := func(tx *store.Tx) error {
		_, err := tx.Exec("INSERT OR REPLACE INTO plugin_job_times VALUES (?, ?, ?, ?)", r.ID, job.JobKey, job.Schedule, next.UnixMilli())
		return err
	}
	if t.stored {
		run := api.PluginJobRun{Key: job.JobKey, Trigger: "schedule", ScheduledAt: t.due}
		_, err := j.begin(w, run, func(tx *store.Tx, _ api.PluginJobRun) error { return advance(tx) })
		if wire.CodeOf(err) != api.CodeConflict {
			return next, err
		}
		w.note("warn", "the job %s skips its run of %s, since the last has not ended", job.JobKey, t.due.Format(time.RFC3339))
	}
	return next, j.DB.Write(advance)
}
