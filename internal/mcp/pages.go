package mcp

import (
	"cmp"
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/wire"
)

// Sizes, in characters.
const (
	maxOutput  = 16000 // one page
	maxSnippet = 500
	maxExcerpt = 120
)

// fit returns the largest page, of at most limit items, that is within
// maxOutput. Asking again for fewer keeps the page's cursor right.
func fit(limit int, page func(limit int) (any, error)) (any, error) {
	for {
		result, err := page(limit)
		size := utf8.RuneCountInString(encode(result))
		if err != nil || size <= maxOutput || limit == 1 {
			return result, err
		}
		limit = max(1, min(limit-1, limit*maxOutput/size))
	}
}

func pageSize(asked, usual, most int) (int, error) {
	if asked < 0 || asked > most {
		return 0, wire.Errorf(wire.CodeInvalidArgument, "limit goes from 1 to %d, not %d", most, asked)
	}
	return cmp.Or(asked, usual), nil
}

// clip shortens text to n characters, and shows where it did.
func clip(text string, n int) string {
	if utf8.RuneCountInString(text) <= n {
		return text
	}
	return string([]rune(text)[:n-1]) + "…"
}

type listArgs struct {
	Scope     string `json:"scope,omitempty"`
	Workspace string `json:"workspace,omitempty" jsonschema:"Only sessions in this workspace."`
	Title     string `json:"title,omitempty" jsonschema:"Only those whose title holds this."`
	Query     string `json:"query,omitempty" jsonschema:"Only those whose title, id or folder holds this."`
	Cursor    string `json:"cursor,omitempty" jsonschema:"The last page's nextCursor."`
	Limit     int    `json:"limit,omitempty" jsonschema:"20 by default, 50 at most."`
}

func (s *server) list(ctx context.Context, a listArgs) (any, error) {
	limit, err := pageSize(a.Limit, 20, 50)
	if err != nil {
		return nil, err
	}
	return fit(limit, func(limit int) (any, error) {
		a.Limit = limit
		return client.Do(ctx, s.client, api.MailDirectory, api.DirectoryParams(a))
	})
}

type historyArgs struct {
	SessionID string `json:"sessionId" jsonschema:"A session's name or id."`
	Mode      string `json:"mode,omitempty"`
	Query     string `json:"query,omitempty" jsonschema:"For search: literal text, in any case, of up to 500 characters."`
	Limit     int    `json:"limit,omitempty" jsonschema:"10 by default, 20 at most."`
	BeforeSeq int64  `json:"beforeSeq,omitempty" jsonschema:"The last page's nextBeforeSeq."`
}

type historyPage struct {
	SessionID     string      `json:"sessionId"`
	Source        string      `json:"source"`
	Messages      []api.Entry `json:"messages,omitzero"`
	Hits          []api.Entry `json:"hits,omitzero"`
	Truncated     bool        `json:"truncated"` // some text was cut, or there are older entries
	NextBeforeSeq int64       `json:"nextBeforeSeq,omitempty"`
}

func (s *server) history(ctx context.Context, a historyArgs) (any, error) {
	limit, err := pageSize(a.Limit, 10, 20)
	if err != nil {
		return nil, err
	}
	if a.Mode == "recent" {
		a.Query = ""
	} else if n := utf8.RuneCountInString(a.Query); n > maxSnippet || n == 0 && a.Mode == "search" {
		return nil, wire.Errorf(wire.CodeInvalidArgument, "a search needs a query of 1 to %d characters", maxSnippet)
	}
	return fit(limit, func(limit int) (any, error) {
		history, err := client.Do(ctx, s.client, api.AgentHistory, api.HistoryParams{Session: a.SessionID, Search: a.Query, Limit: limit, BeforeSeq: a.BeforeSeq})
		page := historyPage{SessionID: a.SessionID, Source: history.Source, NextBeforeSeq: history.NextBeforeSeq, Truncated: history.NextBeforeSeq != 0}
		entries := append([]api.Entry{}, history.Entries...)
		for i := range entries {
			whole := entries[i].Text
			if a.Query != "" {
				entries[i].Text = snippet(whole, a.Query)
			}
			for room := maxOutput - 2*maxSnippet; utf8.RuneCountInString(encode(entries[i])) > maxOutput-maxSnippet; room /= 2 {
				entries[i].Text = clip(whole, room)
			}
			page.Truncated = page.Truncated || entries[i].Text != whole
		}
		if page.Messages = entries; a.Query != "" {
			page.Messages, page.Hits = nil, entries
		}
		return page, err
	})
}

// snippet returns the part of text around the first place that query is in.
func snippet(text, query string) string {
	folded := strings.Map(unicode.ToLower, text) // character for character
	at := max(strings.Index(folded, strings.Map(unicode.ToLower, query)), 0)
	start := utf8.RuneCountInString(folded[:at]) - (maxSnippet-utf8.RuneCountInString(query))/2
	if runes := []rune(text); start > 0 && len(runes) > maxSnippet {
		text = "…" + string(runes[start:])
	}
	return clip(text, maxSnippet)
}

type statusArgs struct {
	MessageID string `json:"messageId,omitempty"`
	ChainID   string `json:"chainId,omitempty"`
	Cursor    string `json:"cursor,omitempty" jsonschema:"The last page's nextCursor."`
}

type statusPage struct {
	Messages   []threaded  `json:"messages"`
	Chains     []api.Chain `json:"chains"`
	Total      int         `json:"total"`
	HasMore    bool        `json:"hasMore"`
	NextCursor string      `json:"nextCursor,omitempty"`
}

type threaded struct {
	api.Message
	Children []child `json:"children"`
}

type child struct {
	ID     string          `json:"id"`
	Kind   api.MessageKind `json:"kind"`
	From   string          `json:"from"`
	Status string          `json:"status"`
}

// brief leaves of a message's content only the start. Bodies are read through
// the inbox, which fences them and gives the receipt.
func brief(m api.Message) api.Message {
	m.Subject, m.Text, m.References, m.Paths = clip(m.Subject, maxExcerpt), clip(m.Text, maxExcerpt), []api.Reference{}, []string{}
	return m
}

func (s *server) status(ctx context.Context, a statusArgs) (any, error) {
	return fit(50, func(limit int) (any, error) {
		list, err := client.Do(ctx, s.client, api.MailList, api.MailListParams{MessageID: a.MessageID, ChainID: a.ChainID, Cursor: a.Cursor, Limit: limit, Count: true})
		if err != nil {
			return nil, err
		}
		page := statusPage{Messages: []threaded{}, Chains: list.Chains, Total: list.Total, HasMore: list.NextCursor != "", NextCursor: list.NextCursor}
		for _, m := range list.Messages {
			children, err := client.Do(ctx, s.client, api.MailList, api.MailListParams{ParentID: m.ID, Limit: 20})
			if err != nil {
				return nil, err
			}
			entry := threaded{Message: brief(m), Children: []child{}}
			for _, c := range children.Messages {
				entry.Children = append(entry.Children, child{c.ID, c.Kind, c.From, c.Status})
			}
			page.Messages = append(page.Messages, entry)
		}
		return page, nil
	})
}
