package pluginhost

// Asking a worker what the URLs in issues point to, and how those things stand. The board keeps the answers.

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/board"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
)

const (
	objectBatch = 50  // that one call refreshes
	usualTTL    = 300 // seconds
	longestTTL  = 7 * 24 * 3600
)

func (h *Service) objectsFeature() feature {
	return feature{attend: h.watchObjects, forget: func(_ context.Context, r *Record) error { return h.Board.ForgetObjects(r.ID) }}
}

// watchObjects takes one step for each company in turn, and rests when none has more to do.
func (h *Service) watchObjects(ctx context.Context, w *Worker) {
	for len(w.Record().Manifest.ObjectReferences) > 0 && w.alive() && ctx.Err() == nil {
		changed, mentioned, r := w.changed.Next(), h.Board.Objects.Next(), w.Record()
		var times []time.Time
		for _, company := range r.Companies {
			o := observer{w, company, h.Board.Provider(company, r.ID, r.Manifest.Version)}
			for _, step := range []func(context.Context) (time.Time, error){o.detect, o.refresh} {
				next, err := step(ctx)
				if err != nil && w.alive() {
					w.note("error", "cannot follow external objects, and will try again: %v", err)
					next = time.Now().Add(longestNap)
				}
				if !next.IsZero() {
					times = append(times, next)
				}
			}
		}
		var timer <-chan time.Time
		if len(times) > 0 {
			timer = time.After(min(time.Until(slices.MinFunc(times, time.Time.Compare)), longestNap))
		}
		select {
		case <-timer:
		case <-changed:
		case <-mentioned:
		case <-ctx.Done():
		}
	}
}

// refreshForWebhook has the objects refreshed whose providers name a webhook that was just delivered.
func (h *Service) refreshForWebhook(tx *store.Tx, r *Record, d api.PluginDelivery) (err error) {
	for _, p := range r.Manifest.ObjectReferences {
		if d.Status == api.WebhookSucceeded && slices.Contains(p.WebhookEndpointKeys, d.Key) {
			err = cmp.Or(err, h.Board.RefreshObjects(tx, r.ID, p.ProviderKey))
		}
	}
	return err
}

// An observer asks one worker about one company. Each of its steps returns when there is more to do, if ever.
type observer struct {
	w       *Worker
	company string
	board.Provider
}

var errNotAsked = errors.New("the worker has gone, or may not be asked")

// ask calls the worker, for as long as it has the capability external.objects.VERB.
func ask[P, R any](ctx context.Context, o observer, verb string, m plugin.WorkerMethod[P, R], params P) (none R, _ error) {
	ctx, done, err := o.w.hold(ctx, o.company, "external.objects."+verb)
	if err != nil {
		return none, errNotAsked
	}
	defer done()
	result, err := Invoke(ctx, o.w, o.company, m, params, callTimeout)
	if err != nil && (ctx.Err() != nil || !o.w.alive()) {
		return none, errNotAsked
	} else if err != nil {
		o.w.note("warn", "%s failed: %v", m.Name, err)
	}
	return result, err
}

func (o observer) provider(key string) plugin.ObjectProvider {
	all := o.w.Record().Manifest.ObjectReferences
	if i := slices.IndexFunc(all, func(p plugin.ObjectProvider) bool { return p.ProviderKey == key }); i >= 0 {
		return all[i]
	}
	return plugin.ObjectProvider{}
}

// detect offers the URLs of one text. If the worker fails at them, they wait for issue.refresh.
func (o observer) detect(ctx context.Context) (never time.Time, _ error) {
	m, err := o.NextMention()
	if m == nil || err != nil {
		return never, err
	}
	params := plugin.DetectObjectsParams{CompanyID: o.company, SourceContext: plugin.ObjectSource{
		CompanyID: o.company, SourceIssueID: m.Issue, SourceKind: m.Kind, SourceRecordID: m.Record,
	}}
	offered := map[string]string{}
	for i, address := range m.URLs {
		params.URLs = append(params.URLs, candidate(address))
		offered[params.URLs[i].CanonicalIdentityHash] = address
	}
	result, err := ask(ctx, o, "detect", plugin.DetectExternalObjects, params)
	if errors.Is(err, errNotAsked) {
		return never, nil
	}
	var found []api.ExternalObject
	for _, d := range result.Detections[:min(len(result.Detections), api.MaxTextURLs)] {
		address := offered[d.URLIdentityHash]
		if address == "" || !slices.Contains(o.provider(d.ProviderKey).ObjectTypes, d.ObjectType) || d.ExternalID == "" || len(d.ExternalID) > api.MaxURLLength {
			o.w.note("warn", "dropped the detection of %.80q: it needs an offered URL, a declared provider and type, and an externalId", d.ExternalID)
			continue
		}
		found = append(found, api.ExternalObject{
			ProviderKey: d.ProviderKey, ObjectType: d.ObjectType, ExternalID: d.ExternalID, URL: address,
			DisplayKey: chipText(d.DisplayKey), DisplayTitle: chipText(d.DisplayTitle), IconKey: chipText(d.IconKey),
		})
	}
	return time.Now(), o.Detected(m, found)
}

// refresh asks after the objects that are due: together for those that it has seen before, if the worker can, and singly for the rest.
func (o observer) refresh(ctx context.Context) (never time.Time, _ error) {
	pending, err := o.Pending(objectBatch)
	if len(pending) == 0 || !o.w.Record().Has("external.objects.read") {
		return never, err
	} else if time.Until(pending[0].Due) > 0 {
		return pending[0].Due, nil
	}
	pending = slices.DeleteFunc(pending, func(p board.Pending) bool { return time.Until(p.Due) > 0 })
	batch, results := plugin.RefreshObjectsParams{CompanyID: o.company}, map[string]plugin.ResolveObjectResult{}
	for _, p := range pending {
		if p.Liveness != "unknown" || !o.w.Supports(plugin.ResolveExternalObject.Name) {
			batch.Objects = append(batch.Objects, snapshotOf(p.ExternalObject))
		}
	}
	if len(batch.Objects) > 0 && o.w.Supports(plugin.RefreshExternalObjects.Name) {
		answer, _ := ask(ctx, o, "refresh", plugin.RefreshExternalObjects, batch) // what it lacks is asked for singly
		for _, one := range answer.Results {
			results[one.ObjectID] = one.Result
		}
	}
	for _, p := range pending {
		result, answered := results[p.ID]
		if !answered {
			result, err = ask(ctx, o, "read", plugin.ResolveExternalObject, plugin.ResolveObjectParams{
				CompanyID: o.company, ProviderKey: p.ProviderKey, ObjectType: p.ObjectType, ExternalID: p.ExternalID, Object: snapshotOf(p.ExternalObject),
			})
			if errors.Is(err, errNotAsked) {
				return never, nil
			} else if err != nil {
				result = plugin.ResolveObjectResult{ErrorCode: "plugin_error", ErrorMessage: err.Error()}
			}
		}
		object, after := withResult(p.ExternalObject, result, cmp.Or(o.provider(p.ProviderKey).RefreshPolicy, new(plugin.RefreshPolicy)))
		if err := o.Resolved(p, object, after); err != nil {
			return never, err
		}
	}
	return time.Now(), nil
}
