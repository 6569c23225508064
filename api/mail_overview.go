package api

// Methods that give the owner an overview of mail. Neither marks anything as read.
var (
	MailChains = declare[ChainsParams, ChainPage]("mail.chains", PermAdmin,
		"Lists chains, the one with the newest message first. A page may be short and still have a nextCursor.")
	MailUnread = declare[UnreadParams, Unread]("mail.unread", PermAdmin,
		"Counts the owner's unread messages, and shows the newest of them. They stay unread.")
)

// Limits that keep an overview fast, however much mail there is.
const (
	MaxChainPage   = 100    // chains from one mail.chains, and messages from one mail.unread
	MaxChainScan   = 10_000 // messages that one mail.chains looks through for chains
	MaxChainDigest = 100    // the newest messages of a chain, which its summary describes
	MaxUnreadCount = 1000
)

// ChainsParams selects chains.
type ChainsParams struct {
	Session string `json:"session,omitempty"` // only those with a message from it or to it, in the order of those messages
	Limit   int    `json:"limit,omitempty"`
	Cursor  string `json:"cursor,omitempty"`
}

// Validate reports a bad limit.
func (p ChainsParams) Validate() error { return within("limit", p.Limit, 0, MaxChainPage) }

// A ChainPage is some chains.
type ChainPage struct {
	Chains     []ChainSummary `json:"chains"`
	NextCursor string         `json:"nextCursor,omitempty"`
}

// A ChainSummary is a chain in brief. Its parties and counts cover its newest MaxChainDigest messages.
type ChainSummary struct {
	Chain
	Subject  string   `json:"subject"` // the start of its first message's
	Last     Message  `json:"last"`    // with only the start of its text, and no references or paths
	Parties  []string `json:"parties"` // names, in order of appearance, without berth's own
	Messages int      `json:"messages"`
	More     bool     `json:"more,omitempty"` // it has older messages too
	Unread   int      `json:"unread"`         // by the owner
	Unknown  int      `json:"unknown"`        // with that status
	Waiting  int      `json:"waiting"`        // requests with that reply status
}

// UnreadParams says how many messages to show.
type UnreadParams struct {
	Limit int `json:"limit,omitempty"` // by default none
}

// Validate reports a bad limit.
func (p UnreadParams) Validate() error { return within("limit", p.Limit, 0, MaxChainPage) }

// Unread is what mail.inbox would give the owner.
type Unread struct {
	Count    int       `json:"count"`    // up to MaxUnreadCount
	Messages []Message `json:"messages"` // newest first, in brief like a ChainSummary's last
}
