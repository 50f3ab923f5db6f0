package sink

import (
	"context"
	"time"
)

// Replay is a finished replay's report, as JSON.
type Replay struct {
	Report     string
	FinishedAt time.Time
}

// WriteReplay stores a report in place of an earlier one with the same key.
func (s *Store) WriteReplay(ctx context.Context, key, report string) error {
	return insert(ctx, s, "stored_replays (key, report)", []string{key}, func(*string) []any { return []any{key, report} })
}

// Replays returns up to limit reports from this namespace and the other one, the newest first.
func (s *Store) Replays(ctx context.Context, other string, limit int) ([]Replay, error) {
	// A namespace's name has no character that means anything in a pattern.
	return collect(ctx, s, statement{name: "read replays", args: []any{"^(" + s.options.Namespace + "|" + other + ")$", limit}, sql: `
		SELECT report, finished_at FROM merge(REGEXP($1), '^stored_replays$') ORDER BY finished_at DESC LIMIT 1 BY key LIMIT $2`,
	}, func(r *Replay) []any { return []any{&r.Report, &r.FinishedAt} })
}
