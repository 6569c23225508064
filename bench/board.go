package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/berth/berth/api"
)

// board compares two homes, one with a thousand issues and one with a hundred thousand.
func board(small *rig) {
	check(withRig(small.binary, func(large *rig) {
		few, many := small.withIssues(1000), large.withIssues(100_000)
		for i, name := range []string{"get", "page by project and status", "page by label", "page of open issues", "create"} {
			times := alternate(300, func() time.Duration { return timed(many[i]) }, func() time.Duration { return timed(few[i]) })
			slower := ratio(times[0], times[1])
			row("board: "+name+", 100,000 issues", show(times[0]), "a thousand "+show(times[1]), fmt.Sprintf("%.2fx", slower), "at most 2x", slower <= 2)
		}
	}))
}

// withIssues stores count issues, and returns the calls to time. Only the oldest
// 500 are open, so a query that scans from the newest passes all the others.
func (r *rig) withIssues(count int) []func() {
	c := r.owner()
	do(c, api.ProjectAdd, api.ProjectParams{Name: "api", Dir: r.dir})
	var added atomic.Int64
	add := func() {
		n := added.Add(1)
		p := api.IssueParams{Title: fmt.Sprint("Issue ", n), Description: body.Text, Status: api.IssueDone, LabelIDs: []string{fmt.Sprint("label-", n%5)}}
		if n <= 500 {
			p.Status = api.IssueTodo
		}
		if n%2 == 0 {
			p.ProjectID = "api"
		}
		do(c, api.IssueAdd, p)
	}
	share(count, slices.Repeat([]func(){add}, 32))
	page := func(p api.IssueListParams) func() {
		p.Limit = 50
		return func() {
			if got := len(do(c, api.IssueList, p)); got != p.Limit {
				panic(fmt.Errorf("a page has %d issues", got))
			}
		}
	}
	return []func(){
		func() { do(c, api.IssueShow, api.RowRef{ID: fmt.Sprint("BER-", 1+rand.IntN(count))}) },
		page(api.IssueListParams{ProjectID: "api", Status: api.IssueTodo}),
		page(api.IssueListParams{Label: "label-1"}),
		page(api.IssueListParams{Open: true}),
		add,
	}
}
