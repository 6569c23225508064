package plugindb

// Where the rows of the core tables come from.

import (
	"context"
	"iter"

	"github.com/berth/berth/api"
)

// A Source has the rows of the core tables. A row is anything that encodes as a JSON object with
// the fields of coreTables; others are ignored, and a missing one is NULL. Its id is a UUID,
// except in issue_approvals, where it is any text. A table that the source does not know is empty.
type Source interface {
	// All yields a company's rows of a table.
	All(ctx context.Context, company, table string) iter.Seq2[any, error]
	// One returns a row as it is now, or nil if the company does not have it.
	One(ctx context.Context, ref Ref) (any, error)
	// Touched returns the rows that an event may have added, changed or deleted.
	Touched(api.Event) []Ref
}

// A Ref names a row, or if ID is "", all of a company's rows in a table.
type Ref struct{ Company, Table, ID string }

func (s *Server) read(ctx context.Context, ref Ref) iter.Seq2[any, error] {
	if ref.ID == "" {
		return s.source.All(ctx, ref.Company, ref.Table)
	}
	return func(yield func(any, error) bool) {
		if row, err := s.source.One(ctx, ref); row != nil || err != nil {
			yield(row, err)
		}
	}
}
