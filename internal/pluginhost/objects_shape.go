package pluginhost

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
)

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
