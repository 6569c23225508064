package api

import "time"

// Methods for what the URLs in an issue point to.
var (
	IssueObjects = declare[RowRef, []ExternalObject]("issue.objects", PermObserve,
		"Lists the things in other services that plugins recognise in an issue's title, description and comments.")
	IssueRefresh = declare[RowChange, Empty]("issue.refresh", PermWork,
		"Has plugins look at an issue's URLs again. It does not wait: external_object.updated tells of each change.")
)

// Limits on external objects.
const (
	MaxTextURLs   = 50      // that are taken from one text
	MaxURLLength  = 2048    // bytes; a longer one is passed over
	MaxObjectData = 8 << 10 // bytes in an object's data
)

// An ExternalObject is a thing in another service, as a plugin last saw it. Its texts are that plugin's.
type ExternalObject struct {
	Row
	PluginKey   string `json:"pluginKey"`
	ProviderKey string `json:"providerKey"`
	ObjectType  string `json:"objectType"`
	ExternalID  string `json:"externalId"`
	URL         string `json:"url"` // http or https, with no query or fragment

	DisplayKey     *string        `json:"displayKey"`
	DisplayTitle   *string        `json:"displayTitle"`
	IconKey        *string        `json:"iconKey"`
	StatusKey      *string        `json:"statusKey"`
	StatusLabel    *string        `json:"statusLabel"`
	StatusIconKey  *string        `json:"statusIconKey"`
	StatusCategory string         `json:"statusCategory"` // unknown, open, waiting, running, succeeded, failed, blocked, closed, archived, auth_required or unreachable
	StatusTone     string         `json:"statusTone"`     // neutral, info, success, warning, danger or muted
	IsTerminal     bool           `json:"isTerminal"`     // it is then refreshed only on demand
	Data           map[string]any `json:"data"`
	RemoteVersion  *string        `json:"remoteVersion"`
	ETag           *string        `json:"etag"`

	Liveness         string     `json:"liveness"` // unknown, fresh, stale, auth_required or unreachable
	LastErrorCode    *string    `json:"lastErrorCode"`
	LastErrorMessage *string    `json:"lastErrorMessage"`
	LastResolvedAt   *time.Time `json:"lastResolvedAt"`
	StaleAt          *time.Time `json:"staleAt"` // when fresh turns to stale, which no event tells
}
