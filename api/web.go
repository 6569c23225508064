package api

import "time"

// Methods for the HTTP listener, which serves the console and this API.
var (
	WebStart = declare[WebStartParams, WebLink]("web.start", PermAdmin,
		"Has the daemon serve HTTP, and makes a sign-in link. With no settings, a listener that runs stays as it is.")
	WebStatus = declare[Empty, Web]("web.status", PermAdmin,
		"Describes the HTTP listener, and lists who is signed in.")
	WebStop = declare[Op, Web]("web.stop", PermAdmin,
		"Stops serving HTTP, and revokes every link, cookie and token.")
	WebRevoke = declare[WebRevokeParams, []Credential]("web.revoke", PermAdmin,
		"Revokes one credential or all of them, and closes their connections.")
)

// Limits on HTTP.
const (
	MaxWebOrigins    = 32       // in Public, and in AllowOrigins
	MaxCredentials   = 256      // of each kind; the one unused for longest makes way
	MaxHTTPBody      = 16 << 20 // bytes
	MaxHTTPHeader    = 64 << 10 // bytes
	MaxHTTPConns     = 1024     // connections at once
	MaxFailedSignIns = 20       // from one address in a minute

	LinkLifetime   = 10 * time.Minute
	CookieLifetime = 30 * 24 * time.Hour
)

// WebSettings say where and for whom HTTP is served.
type WebSettings struct {
	// Listen is HOST:PORT. By default it is 127.0.0.1, on the port of last time if that is free.
	Listen string `json:"listen,omitempty"`
	// TLSCert and TLSKey are the absolute paths of PEM files.
	TLSCert string `json:"tlsCert,omitempty"`
	TLSKey  string `json:"tlsKey,omitempty"`
	// Insecure allows plain HTTP on an address that is not loopback.
	Insecure bool `json:"insecure,omitempty"`
	// Public lists the origins at which a proxy or tunnel shows the listener. Links use the first.
	Public []string `json:"public,omitempty"`
	// AllowOrigins lists the other origins whose pages may use the API.
	AllowOrigins []string `json:"allowOrigins,omitempty"`
}

// WebStartParams replaces all the settings, if it has any. It has no operation
// id, because its result must not be stored.
type WebStartParams struct {
	WebSettings
	// Token asks for a bearer token as well.
	Token bool `json:"token,omitempty"`
}

// A WebLink is a way in. Its secrets cannot be shown again.
type WebLink struct {
	// URL signs one browser in, once, until ExpiresAt.
	URL       string    `json:"url"`
	Origin    string    `json:"origin"`
	Token     string    `json:"token,omitempty"`
	ExpiresAt time.Time `json:"expiresAt"`
	// Console says whether this berth was built with the console's files.
	Console bool `json:"console"`
}

// Web describes the HTTP listener.
type Web struct {
	Running bool   `json:"running"`
	Origin  string `json:"origin,omitempty"`
	// Error says why a listener that was asked for does not run.
	Error string `json:"error,omitempty"`
	WebSettings
	Console     bool         `json:"console"`
	Credentials []Credential `json:"credentials"`
}

// The kinds of credential.
const (
	CredentialLink   = "link"   // a sign-in link that has not been used
	CredentialCookie = "cookie" // a browser that used one
	CredentialToken  = "token"  // a bearer token
)

// A Credential describes a secret that admits its holder over HTTP.
type Credential struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
	// Subject is the id of the caller that it stands for.
	Subject   string    `json:"subject"`
	CreatedAt time.Time `json:"createdAt"`
	// UsedAt is when it was last presented, to within an hour.
	UsedAt    *time.Time `json:"usedAt"`
	ExpiresAt *time.Time `json:"expiresAt"`
}

// WebRevokeParams names one credential, or all.
type WebRevokeParams struct {
	Op
	ID  string `json:"id,omitempty"`
	All bool   `json:"all,omitempty"`
}

// Validate reports a call that names both or neither.
func (p WebRevokeParams) Validate() error {
	if p.All == (p.ID != "") {
		return invalid("name either one credential or all; berth web status lists them")
	}
	return nil
}
