package sink

import (
	"context"
	"time"

	"github.com/stancestream/stancestream"
)

// Check is a comment that a cascade put to both of its detectors.
type Check struct {
	Thread    stancestream.ThreadKey
	CreatedAt time.Time
	Agreed    bool
}

// LatestChecks returns up to limit of the work's checks, the latest first.
func (s *Store) LatestChecks(ctx context.Context, work Work, limit int) ([]Check, error) {
	type row struct {
		Check
		created int64
	}
	rows, err := collect(ctx, s, statement{name: "read the cascade's checks", args: work.args(string(stancestream.RouteAgreed), string(stancestream.RouteDisagreed), limit), sql: `
		SELECT source, thread_id, ` + millis("created_at") + `, toBool(route = $5) FROM current_outcomes
		WHERE ` + ofWork + ` AND route IN ($5, $6)
		ORDER BY decided_at DESC, source, comment_id
		LIMIT $7`,
	}, func(r *row) []any { return append(threadFields(&r.Thread), &r.created, &r.Agreed) })
	checks := make([]Check, len(rows))
	for i, r := range rows {
		checks[i] = Check{r.Thread, fromMillis(r.created), r.Agreed}
	}
	return checks, err
}
