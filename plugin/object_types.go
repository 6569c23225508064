package plugin

// The parameters and results of the methods for things in other services.

// DetectObjectsParams offer links that were found in an issue.
type DetectObjectsParams struct {
	CompanyID     string          `json:"companyId"`
	URLs          List[ObjectURL] `json:"urls"`
	SourceContext ObjectSource    `json:"sourceContext"`
}

// An ObjectURL is a link, with its secrets removed.
type ObjectURL struct {
	SanitizedCanonicalURL string `json:"sanitizedCanonicalUrl"`
	SanitizedDisplayURL   string `json:"sanitizedDisplayUrl"`
	CanonicalIdentityHash string `json:"canonicalIdentityHash"`
	CanonicalIdentity     Object `json:"canonicalIdentity"`
	RedactedMatchedText   string `json:"redactedMatchedText"`
}

// An ObjectSource is where links were found.
type ObjectSource struct {
	CompanyID      string  `json:"companyId"`
	SourceIssueID  string  `json:"sourceIssueId"`
	SourceKind     string  `json:"sourceKind"`
	SourceRecordID *string `json:"sourceRecordId"`
	DocumentKey    *string `json:"documentKey"`
	PropertyKey    *string `json:"propertyKey"`
}

// DetectObjectsResult lists the links that a worker recognises.
type DetectObjectsResult struct {
	Detections List[ObjectDetection] `json:"detections"`
}

// An ObjectDetection says what a link points to.
type ObjectDetection struct {
	URLIdentityHash string `json:"urlIdentityHash"`
	ProviderKey     string `json:"providerKey"`
	ObjectType      string `json:"objectType"`
	ExternalID      string `json:"externalId"`
	DisplayKey      string `json:"displayKey,omitempty"`
	IconKey         string `json:"iconKey,omitempty"`
	DisplayTitle    string `json:"displayTitle,omitempty"`
	Confidence      string `json:"confidence,omitempty"`
}

// An ExternalObject is the host's record of a thing in another service.
type ExternalObject struct {
	ID                    string  `json:"id"`
	CompanyID             string  `json:"companyId"`
	ProviderKey           string  `json:"providerKey"`
	ObjectType            string  `json:"objectType"`
	ExternalID            string  `json:"externalId"`
	SanitizedCanonicalURL *string `json:"sanitizedCanonicalUrl"`
	CanonicalIdentityHash *string `json:"canonicalIdentityHash"`
	DisplayKey            *string `json:"displayKey"`
	IconKey               *string `json:"iconKey"`
	DisplayTitle          *string `json:"displayTitle"`
	StatusKey             *string `json:"statusKey"`
	StatusLabel           *string `json:"statusLabel"`
	StatusIconKey         *string `json:"statusIconKey"`
	StatusCategory        string  `json:"statusCategory"`
	StatusTone            string  `json:"statusTone"`
	Liveness              string  `json:"liveness"`
	IsTerminal            bool    `json:"isTerminal"`
	Data                  Object  `json:"data"`
	RemoteVersion         *string `json:"remoteVersion"`
	ETag                  *string `json:"etag"`
}

// ResolveObjectParams ask for an object's present state.
type ResolveObjectParams struct {
	CompanyID   string         `json:"companyId"`
	ProviderKey string         `json:"providerKey"`
	ObjectType  string         `json:"objectType"`
	ExternalID  string         `json:"externalId"`
	Object      ExternalObject `json:"object"`
}

// ResolveObjectResult has a snapshot if OK, and otherwise the other fields.
type ResolveObjectResult struct {
	OK                bool            `json:"ok"`
	Snapshot          *ObjectSnapshot `json:"snapshot,omitempty"`
	Liveness          string          `json:"liveness,omitempty"` // auth_required or unreachable
	ErrorCode         string          `json:"errorCode,omitempty"`
	ErrorMessage      string          `json:"errorMessage,omitempty"`
	RetryAfterSeconds int             `json:"retryAfterSeconds,omitempty"`
}

// An ObjectSnapshot is an object's present state.
type ObjectSnapshot struct {
	DisplayKey     string `json:"displayKey,omitempty"`
	IconKey        string `json:"iconKey,omitempty"`
	DisplayTitle   string `json:"displayTitle,omitempty"`
	StatusKey      string `json:"statusKey,omitempty"`
	StatusLabel    string `json:"statusLabel,omitempty"`
	StatusIconKey  string `json:"statusIconKey,omitempty"`
	StatusCategory string `json:"statusCategory"`
	StatusTone     string `json:"statusTone"`
	IsTerminal     *bool  `json:"isTerminal,omitempty"`
	Data           Object `json:"data,omitempty"`
	RemoteVersion  string `json:"remoteVersion,omitempty"`
	ETag           string `json:"etag,omitempty"`
	TTLSeconds     int    `json:"ttlSeconds,omitempty"`
}

// RefreshObjectsParams ask for the state of several objects.
type RefreshObjectsParams struct {
	CompanyID string               `json:"companyId"`
	Objects   List[ExternalObject] `json:"objects"`
}

// RefreshObjectsResult has an entry for each.
type RefreshObjectsResult struct {
	Results List[RefreshedObject] `json:"results"`
}

// A RefreshedObject is the outcome for one object.
type RefreshedObject struct {
	ObjectID string              `json:"objectId"`
	Result   ResolveObjectResult `json:"result"`
}
