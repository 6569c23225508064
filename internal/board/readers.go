package board

// What the plugin host reads for itself, beside what it asks on a plugin's behalf.

import (
	"encoding/json"
	"iter"
	"time"

	"github.com/berth/berth/internal/store"
)

// Stored yields a company's rows of one kind, oldest first: all of them, or the one that has an id.
// If having names a list, it yields only rows in which that is not empty.
func (b *Board) Stored(company, noun, id, having string) iter.Seq2[json.RawMessage, error] {
	type stored struct {
		seq int64
		doc []byte
	}
	which := "company = ?1 AND ?2 = ''"
	if id != "" {
		which = "+company = ?1 AND id = ?2"
	}
	if having != "" {
		which += " AND json_array_length(doc, '$." + having + "') > 0"
	}
	const page = 256
	return func(yield func(json.RawMessage, error) bool) {
		for after := int64(0); ; {
			rows, err := store.All(b.db, func(scan store.Scan) (r stored, err error) { err = scan(&r.seq, &r.doc); return r, err },
				"SELECT seq, doc FROM "+table[stored]{noun: noun}.name()+" WHERE "+which+" AND seq > ?3 ORDER BY seq LIMIT ?4", company, id, after, page)
			if err != nil {
				yield(nil, err)
				return
			}
			for _, r := range rows {
				if after = r.seq; !yield(r.doc, nil) {
					return
				}
			}
			if len(rows) < page {
				return
			}
		}
	}
}

// SpentThisMonth returns the cents that the runs of a company, or of one of its agents, have cost in this month of UTC.
func (b *Board) SpentThisMonth(company, agent string) (int64, error) {
	w := where{}.and("doc->>'finishedAt' >= ?", time.Now().UTC().Format("2006-01"))
	if agent != "" {
		w = w.is("agentId", agent)
	}
	cents, _, err := store.One(b.db, store.Value[int64], "SELECT CAST(round(total(doc->>'$.usage.costUsd') * 100) AS INTEGER) FROM board_runs WHERE company = ?"+w.sql,
		append([]any{company}, w.args...)...)
	return cents, err
}

// CompanyOfIssue returns the company of the issue that has an id, or "".
func (b *Board) CompanyOfIssue(id string) (string, error) {
	company, _, err := store.One(b.db, store.Value[string], "SELECT company FROM board_issues WHERE id = ?", id)
	return company, err
}
