package pluginhost

// The runs of plugins' jobs, and their history.

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

var jobSchema = store.Schema{Name: "plugin-jobs", Steps: []string{`
	CREATE TABLE plugin_job_runs (
		seq    INTEGER PRIMARY KEY,
		plugin TEXT NOT NULL REFERENCES plugins (id) ON DELETE CASCADE,
		key    TEXT NOT NULL,
		id     TEXT NOT NULL UNIQUE,
		record TEXT NOT NULL
	);
	CREATE INDEX plugin_job_runs_by_job ON plugin_job_runs (plugin, key);
	CREATE TABLE plugin_job_times (
		plugin   TEXT NOT NULL REFERENCES plugins (id) ON DELETE CASCADE,
		key      TEXT NOT NULL,
		schedule TEXT NOT NULL,
		due      INTEGER NOT NULL,
		PRIMARY KEY (plugin, key)
	);
`}}

const (
	jobsCapability = "jobs.schedule"
	jobTimeout     = 5 * time.Minute
	usualHistory   = 20 // entries, when no limit is given
)

type jobs struct {
	*Service
	open sync.Map // a jobName to its *openRun, while it runs

	closing sync.RWMutex // held for reading while a run is added to running
	running sync.WaitGroup
}

type jobName struct{ plugin, key string }

type openRun struct {
	id    string
	ended chan struct{} // closed once its end is stored
}

func (h *Service) jobsFeature() feature {
	j := &jobs{Service: h}
	return feature{
		bind: func(t *dispatch.Table) {
			dispatch.Bind(t, api.PluginJobs, j.listJobs)
			dispatch.Bind(t, api.PluginRunJob, j.runNow)
		},
		start: j.endOrphans, attend: j.keepSchedule,
		close: func() {
			j.closing.Lock()
			defer j.closing.Unlock()
			j.running.Wait()
		},
	}
}

// endOrphans ends the runs that the last daemon died under.
func (j *jobs) endOrphans() error {
	runs, err := store.All(j.DB, store.JSON[api.PluginJobRun], "SELECT record FROM plugin_job_runs WHERE record ->> 'status' = ?", api.JobRunning)
	for _, run := range runs {
		run.Status, run.Error = api.JobInterrupted, "the daemon stopped"
		err = cmp.Or(err, j.storeEnd(run, func() {}))
	}
	return err
}

// storeEnd commits the end of a run, and calls stored before anybody can read its event.
func (j *jobs) storeEnd(run api.PluginJobRun, stored func()) error {
	return j.DB.Write(func(tx *store.Tx) error {
		tx.After(stored)
		_, err := tx.Exec("UPDATE plugin_job_runs SET record = ? WHERE id = ?", string(plugin.JSON(run)), run.ID)
		return cmp.Or(err, j.Events.Append(tx, api.EventPluginJob, time.Now(), "", run))
	})
}

// begin starts a run, of which the key, trigger, company and scheduled time are given, unless the job
// is running. also commits with that. The run lasts as long as the worker, the capability and the company.
func (j *jobs) begin(w *Worker, run api.PluginJobRun, also func(*store.Tx, api.PluginJobRun) error) (_ api.PluginJobRun, err error) {
	run.ID, run.Plugin, run.Status, run.StartedAt = uuid.NewString(), w.Record().ID, api.JobRunning, store.Now()
	j.closing.RLock()
	defer j.closing.RUnlock()
	if err := j.ctx.Err(); err != nil {
		return run, err
	}
	name, open := jobName{run.Plugin, run.Key}, &openRun{run.ID, make(chan struct{})}
	if _, busy := j.open.LoadOrStore(name, open); busy {
		return run, wire.Errorf(api.CodeConflict, "the job %s is still running; see berth plugin jobs %s", run.Key, run.Plugin)
	}
	release := sync.OnceFunc(func() {
		j.open.Delete(name)
		close(open.ended)
	})
	if err := j.DB.Write(func(tx *store.Tx) error {
		_, added := tx.Exec("INSERT INTO plugin_job_runs (plugin, key, id, record) VALUES (?, ?, ?, ?)", run.Plugin, run.Key, run.ID, string(plugin.JSON(run)))
		_, trimmed := tx.Exec(`DELETE FROM plugin_job_runs WHERE seq IN
			(SELECT seq FROM plugin_job_runs WHERE plugin = ? AND key = ? ORDER BY seq DESC LIMIT -1 OFFSET ?)`, run.Plugin, run.Key, api.MaxPluginJobRuns)
		return cmp.Or(added, trimmed, also(tx, run), j.Events.Append(tx, api.EventPluginJob, run.StartedAt, "", run))
	}); err != nil {
		release()
		return run, err
	}
	j.running.Go(func() {
		defer release()
		if err := j.storeEnd(performRun(w, run), release); err != nil {
			slog.Warn("cannot record the end of a job's run", "plugin", run.Plugin, "error", err)
		}
	})
	return run, nil
}

// performRun returns a run as it has ended.
func performRun(w *Worker, run api.PluginJobRun) api.PluginJobRun {
	ctx, done, err := w.hold(w.ctx, run.CompanyID, jobsCapability)
	if err == nil {
		defer done()
		_, err = Invoke(ctx, w, run.CompanyID, plugin.RunJob, plugin.RunJobParams{Job: plugin.JobRun{
			JobKey: run.Key, RunID: run.ID, Trigger: run.Trigger, ScheduledAt: isoTime(run.ScheduledAt),
		}}, jobTimeout)
	}
	switch run.FinishedAt = new(store.Now()); {
	case err == nil:
		run.Status = api.JobSucceeded
	case !w.alive():
		run.Status, run.Error = api.JobInterrupted, "the worker stopped"
	default:
		run.Status, run.Error = api.JobFailed, shorten(err.Error(), maxFailure)
		w.note("error", "the job %s failed: %s", run.Key, run.Error)
	}
	return run
}

func (j *jobs) runNow(ctx context.Context, p api.PluginRunJobParams) (run api.PluginJobRun, err error) {
	if !dispatch.From(ctx).Op.Intent(&run.ID) {
		if run, err = j.beginManual(ctx, p); err != nil || !p.Wait {
			return run, err
		}
	}
	found, _ := j.open.Load(jobName{p.Plugin, p.Key})
	if open, ok := found.(*openRun); ok && open.id == run.ID {
		select {
		case <-open.ended:
		case <-ctx.Done():
			return run, ctx.Err()
		}
	}
	run, kept, err := store.One(j.DB, store.JSON[api.PluginJobRun], "SELECT record FROM plugin_job_runs WHERE id = ?", run.ID)
	if err == nil && !kept {
		err = wire.Errorf(api.CodeNotFound, "the run is no longer in the history of %s", p.Plugin)
	}
	return run, err
}

func (j *jobs) beginManual(ctx context.Context, p api.PluginRunJobParams) (run api.PluginJobRun, err error) {
	_, w, company, done, err := j.reach(ctx, p.Plugin, p.Company, "")
	if err != nil {
		return run, err
	}
	defer done()
	if r := w.Record(); !slices.ContainsFunc(r.Manifest.Jobs, func(job plugin.Job) bool { return job.JobKey == p.Key }) {
		return run, wire.Errorf(api.CodeNotFound, "the plugin %s has no job %.80q; berth plugin jobs %[1]s lists them", r.ID, p.Key)
	} else if !r.Has(jobsCapability) {
		return run, wire.Errorf(api.CodeForbidden, "the plugin %s lacks the capability %s; see berth plugin show %[1]s", r.ID, jobsCapability)
	}
	op := dispatch.From(ctx).Op
	run = api.PluginJobRun{Key: p.Key, Trigger: "manual", CompanyID: company, ScheduledAt: store.Now()}
	return j.begin(w, run, func(tx *store.Tx, run api.PluginJobRun) error {
		if p.Wait {
			return op.Begin(tx, run.ID)
		}
		return op.Finish(tx, run)
	})
}

func (j *jobs) listJobs(_ context.Context, p api.PluginHistoryParams) ([]api.PluginJob, error) {
	s, err := j.find(p.Plugin)
	if err != nil {
		return nil, err
	}
	r, all := s.Record(), []api.PluginJob{}
	for _, declared := range r.Manifest.Jobs {
		job := api.PluginJob{Key: declared.JobKey, DisplayName: declared.DisplayName, Description: declared.Description, Schedule: declared.Schedule}
		if t, err := j.timetable(r.ID, declared); err == nil && r.Runs() && r.Has(jobsCapability) {
			job.NextRunAt = &t.due
		}
		if job.Runs, err = store.All(j.DB, store.JSON[api.PluginJobRun], "SELECT record FROM plugin_job_runs WHERE plugin = ? AND key = ? ORDER BY seq DESC LIMIT ?",
			r.ID, job.Key, cmp.Or(p.Limit, usualHistory)); err != nil {
			return nil, err
		}
		all = append(all, job)
	}
	return all, nil
}
