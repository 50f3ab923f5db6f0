package sink

import (
	"context"
	"time"

	"github.com/stancestream/stancestream"
)

// Candidate is a judged comment that a draw may take.
type Candidate struct {
	Thread    stancestream.ThreadKey
	CommentID string
	// At is Unix time, or 0.
	At       uint32
	Revision uint64
}

// Frame is what a draw chooses from: a target's verdicts from Oldest to Newest, in Unix time.
type Frame struct {
	Target         string
	Definition     string
	Oldest, Newest uint32
	Population     uint64
	// Eligible leaves out what earlier draws took.
	Eligible uint64
	// Candidates is a simple random sample of the eligible.
	Candidates []Candidate
}

const (
	judgedInFrame = `FROM current_votes WHERE series = ` + shownSeries + ` AND state = 'judged' AND at >= $2 AND at < $3`
	notDrawn      = `comment_key NOT IN (SELECT sipHash64(source, comment_id) FROM stored_samples WHERE target = $1)`
)

// Frame returns the scope's verdicts as a frame with up to the given number of candidates, which the seed chooses.
// It starts after the last comment whose text has expired, so that all of it can be read.
func (s *Store) Frame(ctx context.Context, scope Scope, candidates int, seed uint64) (frame Frame, err error) {
	frame.Target = scope.Target
	err = s.one(ctx, statement{name: "look for expired text", args: []any{scope.Target}, sql: `
		SELECT toUInt32(ifNull(toUInt32(max(created_at)) + 1, 0)) FROM stored_comments FINAL
		WHERE expires_at <= now64(3) AND sipHash64(source, comment_id) IN (SELECT comment_key FROM current_votes WHERE series = ` + shownSeries + ` AND state = 'judged')`,
	}, &frame.Oldest)
	if err != nil {
		return frame, err
	}
	until := uint32(1<<32 - 1)
	if !scope.Until.IsZero() {
		until, frame.Oldest = unixOrZero(scope.Until), max(frame.Oldest, 1)
	}
	frame.Oldest = max(frame.Oldest, unixOrZero(scope.Since))
	err = s.one(ctx, statement{
		name: "count verdicts to audit", args: []any{scope.Target, frame.Oldest, until},
		sql: `SELECT toString(any(definition)), max(at), count(), countIf(` + notDrawn + `) ` + judgedInFrame,
	}, &frame.Definition, &frame.Newest, &frame.Population, &frame.Eligible)
	if err != nil {
		return frame, err
	}
	frame.Candidates, err = collect(ctx, s, statement{
		name: "draw a sample", args: []any{scope.Target, frame.Oldest, frame.Newest + 1, seed, candidates},
		sql: `SELECT source, thread_id, comment_id, at, revision ` + judgedInFrame + ` AND ` + notDrawn + ` ORDER BY sipHash64(comment_key, $4) LIMIT $5`,
	}, func(c *Candidate) []any { return append(threadFields(&c.Thread), &c.CommentID, &c.At, &c.Revision) })
	return frame, err
}

// WriteSample records a draw from the frame. Its items are in the order in which they are to be labelled.
func (s *Store) WriteSample(ctx context.Context, frame Frame, drawn []Candidate) error {
	refs := make([]CommentRef, len(drawn))
	for i, c := range drawn {
		refs[i] = CommentRef{c.Thread, c.CommentID}
	}
	comments, err := s.Lookup(ctx, refs)
	if err != nil {
		return err
	}
	type known struct {
		ref   CommentRef
		since time.Time
	}
	firstJudged, err := collect(ctx, s, statement{name: "read when comments were judged", keys: commentKeys(refs), args: []any{frame.Target}, sql: `
		SELECT source, thread_id, comment_id, min(decided_at) FROM stored_outcomes
		WHERE target = ? AND state = 'judged' AND (source, thread_id, comment_id) IN keys GROUP BY ALL`,
	}, func(k *known) []any { return append(k.ref.fields(), &k.since) })
	if err != nil {
		return err
	}
	now, knownSince := time.Now(), map[CommentRef]time.Time{}
	for _, k := range firstJudged {
		knownSince[k.ref] = k.since
	}
	rows := make([][]any, len(drawn))
	for i, c := range drawn {
		since, found := knownSince[refs[i]]
		if !found || since.After(now) {
			since = now
		}
		rows[i] = []any{
			frame.Target, itemID(frame.Target, refs[i]), c.Thread.Source, c.Thread.ID, c.CommentID, c.At, c.Revision,
			stancestream.TextKey(comments[refs[i]].Text), since, uint32(i),
			now, frame.Definition, frame.Oldest, frame.Newest, frame.Population, frame.Eligible, uint32(len(drawn)),
		}
	}
	return insert(ctx, s, `stored_samples (target, item, source, thread_id, comment_id, at, revision, text_key, known_since, position,
		drawn_at, definition, oldest, newest, population, eligible, drawn)`, rows, func(row *[]any) []any { return *row })
}

// Draw is a recorded sample.
type Draw struct {
	DrawnAt time.Time `json:"drawn_at"`
	// From is nil if the draw reached back to the start.
	From        *time.Time `json:"from"`
	To          *time.Time `json:"to"`
	Population  uint64     `json:"population"`
	Drawn       uint32     `json:"drawn"`
	Probability float64    `json:"probability"`
	Labelled    uint64     `json:"labelled"`
	// Fitted counts the items that the shown detector has learnt from, whose labels correct nothing.
	Fitted uint64 `json:"fitted"`
}

// Draws returns the target's draws, the oldest first.
func (s *Store) Draws(ctx context.Context, target string) ([]Draw, error) {
	return collect(ctx, s, statement{name: "read draws", args: []any{target}, sql: `
		SELECT drawn_at, toDateTime(nullIf(any(oldest), 0), 'UTC'), toDateTime(nullIf(any(newest), 0), 'UTC'), any(population), any(drawn), any(drawn / eligible),
			countIf(item IN (SELECT item FROM stored_labels FINAL WHERE stance != '')),
			countIf(text_key IN (SELECT text_key FROM current_fitted WHERE target = $1))
		FROM stored_samples FINAL WHERE target = $1 GROUP BY drawn_at ORDER BY drawn_at`,
	}, func(d *Draw) []any {
		return []any{&d.DrawnAt, &d.From, &d.To, &d.Population, &d.Drawn, &d.Probability, &d.Labelled, &d.Fitted}
	})
}
