package sink

import (
	"context"

	"github.com/stancestream/stancestream"
)

// ThreadShare is one thread's part in a period.
type ThreadShare struct {
	Source    string   `json:"source"`
	ThreadID  string   `json:"thread_id"`
	Community string   `json:"community"`
	Judged    uint64   `json:"judged"`
	Pending   uint64   `json:"pending,omitempty"`
	Net       *float64 `json:"counted_net_stance"`
	// Contribution is its part of a counted change.
	Contribution *float64 `json:"counted_contribution,omitempty"`
}

// Key returns the thread's key.
func (t ThreadShare) Key() stancestream.ThreadKey {
	return stancestream.ThreadKey{Source: t.Source, ID: t.ThreadID}
}

func (t *ThreadShare) fields() []any {
	return []any{&t.Source, &t.ThreadID, &t.Community, &t.Judged, &t.Net}
}

// Volume counts threads, and their judged and pending comments.
type Volume struct{ Threads, Comments uint64 }

// Threads returns a page of the scope's threads, the largest first, and the volume of them all.
func (s *Store) Threads(ctx context.Context, scope Scope, offset, limit int) (threads []ThreadShare, all Volume, err error) {
	threads, err = collect(ctx, s, statement{name: "list threads", args: scope.args(limit, offset), sql: `
		SELECT source, thread_id, community, judged, counted_net_stance, pending, count() OVER (), sum(judged + pending) OVER ()
		FROM stance_threads(` + ofScope + `) ORDER BY judged + pending DESC, source, thread_id LIMIT $4 OFFSET $5`,
	}, func(t *ThreadShare) []any { return append(t.fields(), &t.Pending, &all.Threads, &all.Comments) })
	return threads, all, err
}

// Drivers returns the threads that push hardest, since the earlier period, in the direction of change's sign.
func (s *Store) Drivers(ctx context.Context, scope Scope, before Period, change float64, limit int) ([]ThreadShare, error) {
	sign := 1
	if change < 0 {
		sign = -1
	}
	return collect(ctx, s, statement{name: "list the threads behind a change", args: scope.args(append(before.args(), sign, limit)...), sql: `
		SELECT source, thread_id, community, judged + judged_before, coalesce(counted_net_stance, counted_net_stance_before), counted_contribution
		FROM stance_drivers(` + ofChange + `) WHERE counted_contribution * $6 > 0
		ORDER BY abs(counted_contribution) DESC, source, thread_id LIMIT $7`,
	}, func(t *ThreadShare) []any { return append(t.fields(), &t.Contribution) })
}
