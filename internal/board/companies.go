package board

// A company's own settings. Package company keeps the list of them.

import (
	"cmp"

	"github.com/berth/berth/api"
)

func bindCompanies(b binder) {
	query(b, api.CompanyShow, func(s *scope, p api.RowRef) (api.Company, error) { return s.companyOf(p.ID) })
	command(b, api.CompanyEdit, editCompany)
}

// companyOf returns a company that the caller reaches, or for "" the scope's.
func (s *scope) companyOf(ref string) (api.Company, error) {
	other, err := s.enter(s.caller, cmp.Or(ref, s.company.ID))
	if err != nil {
		return api.Company{}, err
	}
	return other.company, nil
}

func editCompany(s *scope, p api.EditParams) (_ api.Company, err error) {
	if s.company, err = s.companyOf(p.ID); err != nil {
		return s.company, err
	}
	k := kind[api.Company]{table: table[api.Company]{noun: "company"}, rules: map[string]rule{
		"name":        checked(func(name string) error { return api.CompanyAddParams{Name: name}.Validate() }),
		"description": optional(checked(func(text string) error { return api.CompanyAddParams{Name: "-", Description: text}.Validate() })),
		"status":      oneOf("active", "paused", "archived"),
	}}
	after, err := k.apply(s, &s.company, p.Patch)
	if err != nil {
		return s.company, err
	}
	payload := changes(docOf(s.company), docOf(after))
	if payload == nil {
		return *after, nil
	}
	after.UpdatedAt = s.now
	s.tx.After(s.Queue.Ring)
	return *after, cmp.Or(s.companies.Save(s.tx, *after), s.emit("company.updated", "company", after.ID, payload))
}
