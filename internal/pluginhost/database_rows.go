package pluginhost

// Where the rows of the core tables come from.

import (
	"context"
	"encoding/json"
	"iter"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/company"
	"github.com/berth/berth/internal/plugindb"
)

// coreRows is the [plugindb.Source]. Only the table of companies has rows.
type coreRows struct{ companies *company.Service }

func (c coreRows) All(ctx context.Context, company, table string) iter.Seq2[any, error] {
	return func(yield func(any, error) bool) {
		if row, err := c.One(ctx, plugindb.Ref{Company: company, Table: table, ID: company}); row != nil || err != nil {
			yield(row, err)
		}
	}
}

func (c coreRows) One(_ context.Context, ref plugindb.Ref) (any, error) {
	if ref.Table != "companies" || ref.ID != ref.Company {
		return nil, nil
	}
	return c.companies.Find(ref.ID)
}

func (coreRows) Touched(e api.Event) []plugindb.Ref {
	var about api.CompanyEvent
	if !strings.HasPrefix(e.Type, "company.") || json.Unmarshal(e.Data, &about) != nil {
		return nil
	}
	return []plugindb.Ref{{Company: about.CompanyID, Table: "companies", ID: about.CompanyID}}
}
