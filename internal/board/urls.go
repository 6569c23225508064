package board

// The URLs in issues. They form a log, through which each plugin that detects objects has a cursor.

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
)

// urlOrCode matches code as well, so that the URLs in that are passed over.
var urlOrCode = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?is)```.*?```|~~~.*?~~~|`[^`\n]*`|(https?://[^\\s<>()\"`]+)")
})

// urlsIn returns a text's URLs, each once, without query or fragment. One that has a user's name is left out.
func urlsIn(text string) []string {
	found := []string{}
	if !strings.Contains(text, "://") {
		return found
	}
	for _, match := range urlOrCode().FindAllStringSubmatch(text, -1) {
		u, err := url.Parse(strings.TrimRight(match[1], ".,!?;:]*'"))
		if err != nil || u.Host == "" || u.User != nil {
			continue
		}
		host := strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
		clean := u.Scheme + "://" + host + cmp.Or(u.EscapedPath(), "/")
		if len(clean) <= api.MaxURLLength && len(found) < api.MaxTextURLs && !slices.Contains(found, clean) {
			found = append(found, clean)
		}
	}
	return found
}

// noteURLs replaces the URLs of one of an issue's texts. record is a comment's id, or "".
func (s *scope) noteURLs(issue, kind, record, before, text string) error {
	urls := urlsIn(text)
	if slices.Equal(urls, urlsIn(before)) {
		return nil
	}
	s.tx.After(s.Objects.Ring)
	_, dropped := s.tx.Exec("DELETE FROM issue_urls WHERE (issue, kind, record) = (?, ?, ?)", issue, kind, record)
	_, added := s.tx.Exec("INSERT INTO issue_urls SELECT NULL, ?, ?, ?, ?, value FROM json_each(?)", s.company.ID, issue, kind, record, string(encode(urls)))
	return cmp.Or(dropped, added)
}

// followURLs keeps the log in step with an issue. Reopening one has its objects refreshed again.
func (s *scope) followURLs(before, i *api.Issue) error {
	err := cmp.Or(s.noteURLs(i.ID, "title", "", before.Title, i.Title), s.noteURLs(i.ID, "description", "", orEmpty(before.Description), orEmpty(i.Description)))
	if err == nil && closed(before) && !closed(i) {
		return s.offerAgain(i.ID)
	}
	return err
}

// offerAgain moves an issue's URLs to the end of the log.
func (s *scope) offerAgain(issue string) error {
	s.tx.After(s.Objects.Ring)
	_, err := s.tx.Exec("INSERT OR REPLACE INTO issue_urls SELECT NULL, company, issue, kind, record, url FROM issue_urls WHERE issue = ? ORDER BY seq", issue)
	return err
}

// A Mention is the URLs in one text.
type Mention struct {
	Issue, Kind string
	Record      *string
	URLs        []string
	seq         int64
}

// NextMention returns the oldest text that the plugin has not been offered, or nil.
func (p Provider) NextMention() (*Mention, error) {
	var m Mention
	var err error
	m.URLs, err = store.All(p.board.db, func(scan store.Scan) (url string, err error) {
		err = scan(&m.seq, &m.Issue, &m.Kind, &m.Record, &url)
		return url, err
	}, `SELECT seq, issue, kind, nullif(record, ''), url FROM issue_urls WHERE (issue, kind, record) = (
			SELECT issue, kind, record FROM issue_urls WHERE company = ?1
			AND seq > coalesce((SELECT seq FROM object_cursors WHERE (company, plugin, version) = (?1, ?2, ?3)), 0) ORDER BY seq LIMIT 1
		) ORDER BY seq`, p.company, p.plugin, p.version)
	if len(m.URLs) == 0 {
		return nil, err
	}
	return &m, err
}
