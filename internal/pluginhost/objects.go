package pluginhost

// Asking a worker what the URLs in issues point to, and how those things stand. The board keeps the answers.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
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

func candidate(address string) plugin.ObjectURL {
	identity := plugin.Object{}
	if u, err := url.Parse(address); err == nil {
		identity = plugin.Object{"scheme": u.Scheme, "host": u.Host, "path": u.EscapedPath()}
	}
	return plugin.ObjectURL{
		SanitizedCanonicalURL: address, SanitizedDisplayURL: address, RedactedMatchedText: address,
		CanonicalIdentity: identity, CanonicalIdentityHash: fmt.Sprintf("%x", sha256.Sum256(plugin.JSON(identity))),
	}
}

// chipText returns a worker's words as one short line, or nil for none.
func chipText(text string) *string {
	if text = strings.Join(strings.Fields(strings.ReplaceAll(shorten(text, api.MaxBoardLine), "\x00", "")), " "); text == "" {
		return nil
	}
	return &text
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

func snapshotOf(o api.ExternalObject) plugin.ExternalObject {
	return plugin.ExternalObject{
		ID: o.ID, CompanyID: o.CompanyID, ProviderKey: o.ProviderKey, ObjectType: o.ObjectType, ExternalID: o.ExternalID,
		SanitizedCanonicalURL: &o.URL, CanonicalIdentityHash: new(candidate(o.URL).CanonicalIdentityHash),
		DisplayKey: o.DisplayKey, IconKey: o.IconKey, DisplayTitle: o.DisplayTitle,
		StatusKey: o.StatusKey, StatusLabel: o.StatusLabel, StatusIconKey: o.StatusIconKey, StatusCategory: o.StatusCategory, StatusTone: o.StatusTone,
		Liveness: o.Liveness, IsTerminal: o.IsTerminal, Data: o.Data, RemoteVersion: o.RemoteVersion, ETag: o.ETag,
	}
}

// withResult returns an object as a worker's answer leaves it, and how long until it is asked for again. A failure keeps the last status.
func withResult(o api.ExternalObject, r plugin.ResolveObjectResult, policy *plugin.RefreshPolicy) (api.ExternalObject, time.Duration) {
	span := func(choices ...int) time.Duration {
		return time.Duration(min(max(cmp.Or(choices...), 1), longestTTL)) * time.Second
	}
	s := r.Snapshot
	if r.OK && (s == nil || len(plugin.JSON(s.Data)) > api.MaxObjectData ||
		!slices.Contains(strings.Fields("unknown open waiting running succeeded failed blocked closed archived auth_required unreachable"), s.StatusCategory) ||
		!slices.Contains(strings.Fields("neutral info success warning danger muted"), s.StatusTone)) {
		r = plugin.ResolveObjectResult{ErrorCode: "bad_snapshot", ErrorMessage: "its statusCategory or statusTone is unknown, or its data is too large"}
	}
	if !r.OK {
		if o.Liveness, o.LastErrorCode, o.LastErrorMessage = "unreachable", chipText(r.ErrorCode), chipText(r.ErrorMessage); r.Liveness == "auth_required" {
			o.Liveness = r.Liveness
		}
		return o, span(r.RetryAfterSeconds, policy.DefaultTTLSeconds, usualTTL)
	}
	o.DisplayKey, o.DisplayTitle, o.IconKey = cmp.Or(chipText(s.DisplayKey), o.DisplayKey), cmp.Or(chipText(s.DisplayTitle), o.DisplayTitle), cmp.Or(chipText(s.IconKey), o.IconKey)
	o.StatusKey, o.StatusLabel, o.StatusIconKey = chipText(s.StatusKey), chipText(s.StatusLabel), chipText(s.StatusIconKey)
	o.StatusCategory, o.StatusTone, o.IsTerminal = s.StatusCategory, s.StatusTone, s.IsTerminal != nil && *s.IsTerminal
	o.RemoteVersion, o.ETag = chipText(s.RemoteVersion), chipText(s.ETag)
	if s.Data != nil {
		o.Data = s.Data
	}
	ttl := span(s.TTLSeconds, policy.DefaultTTLSeconds, usualTTL)
	o.Liveness, o.LastErrorCode, o.LastErrorMessage, o.LastResolvedAt, o.StaleAt = "fresh", nil, nil, new(store.Now()), nil
	if !o.IsTerminal {
		o.StaleAt = new(o.LastResolvedAt.Add(span(policy.StaleAfterSeconds, int(2*ttl.Seconds()))))
	}
	return o, ttl
}
