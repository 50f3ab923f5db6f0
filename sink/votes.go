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
		version, reads, state, reason, incomplete, stance, p_favor, p_against)`, outcomes, func(o *stancestream.Outcome) []any {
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
			o.Version.Content, o.Version.Reads, string(o.State), o.Reason, o.Incomplete, string(stance), float32(p[0]), float32(p[1]),
		}
	})
}

func unixOrZero(t time.Time) uint32 { return uint32(min(max(t.Unix(), 0), 1<<32-1)) }
