package sink

import (
	"context"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/stancestream/stancestream"
)

// WriteVotes stores what trends need of the outcomes. It must come before them,
// since a stored outcome is not written again.
func (s *Store) WriteVotes(ctx context.Context, detectorID string, outcomes []stancestream.Outcome) error {
	return insert(ctx, s, `stored_votes (target, detector_id, definition, source, community, thread_id, comment_id, at, author_key, revision,
		version, reads, state, reason, incomplete, stance, p_favor, p_against, decided_at)`, outcomes, func(o *stancestream.Outcome) []any {
		var (
			author uint64
			stance stancestream.Stance
			p      stancestream.Probabilities
		)
		if o.AuthorHash != "" {
			author = xxhash.Sum64String(o.AuthorHash)
		}
		if o.State == stancestream.Judged {
			p, stance = o.Verdict.Probabilities, o.Verdict.Probabilities.Stance()
		}
		return []any{
			o.Target, detectorID, o.Definition, o.Thread.Source, o.Community, o.Thread.ID, o.CommentID, unixOrZero(o.CreatedAt), author, o.Revision,
			o.Version.Content, o.Version.Reads, string(o.State), o.Reason, o.Incomplete, string(stance), float32(p[0]), float32(p[1]), unixOrZero(o.DecidedAt),
		}
	})
}

// Backlog is a followed target's comments that wait for a verdict.
type Backlog struct {
	Target   string `json:"target"`
	Comments uint64 `json:"comments"`
	// Seconds is how long the longest has waited.
	Seconds uint32 `json:"seconds"`
}

// Backlogs returns one for each followed target.
func (s *Store) Backlogs(ctx context.Context) ([]Backlog, error) {
	return collect(ctx, s, statement{name: "read the backlog", sql: `
		SELECT t.name, v.comments, v.seconds FROM current_targets AS t
		LEFT JOIN (
			SELECT series, count() AS comments, toUInt32(greatest(toUInt32(now()) - min(decided_at), 0)) AS seconds FROM current_votes
			WHERE series IN (SELECT series FROM current_targets WHERE active) AND state = 'pending' GROUP BY series
		) AS v ON v.series = t.series
		WHERE t.active ORDER BY t.name`,
	}, func(b *Backlog) []any { return []any{&b.Target, &b.Comments, &b.Seconds} })
}

func unixOrZero(t time.Time) uint32 { return uint32(min(max(t.Unix(), 0), 1<<32-1)) }
