package sink

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/stancestream/stancestream"
)

// Results is one flush of a worker's output, all from one detector.
type Results struct {
	Outcomes []stancestream.Outcome
	Evidence []Evidence
	Marks    []Mark
	// Usage is keyed by target definition.
	Usage map[string]*Cost
}

// Evidence is one link behind the verdict with the given fingerprint.
type Evidence struct {
	Thread      stancestream.ThreadKey
	CommentID   string
	Fingerprint uint64
	Link        stancestream.Link
}

// Mark records that a thread, as it was at Digest, has an outcome for every comment that the target selects.
type Mark struct {
	Thread     stancestream.ThreadKey
	Definition string
	Digest     uint64
}

// Cost is what it took to put a number of comments to the model.
type Cost struct {
	Comments uint64
	stancestream.Usage
}

// WriteResults stores each part before the part that vouches for it: evidence, votes, outcomes, then marks.
func (s *Store) WriteResults(ctx context.Context, detector Detector, results Results) error {
	err := insert(ctx, s, "stored_evidence (source, thread_id, comment_id, fingerprint, earlier_id, reply_id, link)", results.Evidence, func(e *Evidence) []any {
		link, _ := json.Marshal(e.Link) // Strings and integers always encode.
		return []any{e.Thread.Source, e.Thread.ID, e.CommentID, e.Fingerprint, e.Link.EarlierID, e.Link.ReplyID, string(link)}
	})
	if err != nil {
		return err
	}
	if err := s.writeUsage(ctx, detector.ID, results.Usage); err != nil {
		return err
	}
	if err := s.WriteVotes(ctx, detector.ID, results.Outcomes); err != nil {
		return err
	}
	err = insert(ctx, s, "stored_outcomes (detector_id, detector, model, stance, entropy, "+outcomeColumns+")", results.Outcomes, func(o *stancestream.Outcome) []any {
		return outcomeRow(detector, o)
	})
	if err != nil {
		return err
	}
	return insert(ctx, s, "stored_marks (detector_id, definition, source, thread_id, digest)", results.Marks, func(m *Mark) []any {
		return []any{detector.ID, m.Definition, m.Thread.Source, m.Thread.ID, m.Digest}
	})
}

func (s *Store) writeUsage(ctx context.Context, detectorID string, usage map[string]*Cost) error {
	var rows [][]any
	for definition, cost := range usage {
		// The random id makes a repeated insert count once.
		rows = append(rows, []any{detectorID, definition, rand.Uint64(), cost.Comments, cost.Calls, cost.PromptTokens, cost.CompletionTokens, cost.ModelTime.Seconds()})
	}
	return insert(ctx, s, "stored_usage (detector_id, definition, write_id, comments, calls, prompt_tokens, completion_tokens, model_seconds)", rows,
		func(row *[]any) []any { return *row })
}

const outcomeColumns = `target, definition, source, thread_id, comment_id, parent_id, community, created_at, depth, incomplete,
	version, reads, expired_turns, state, reason, p_favor, p_against, p_none, label_mass, clipped, reach, fingerprint,
	step_turns, step_kept, step_probabilities, route, decided_at`

func outcomeRow(detector Detector, o *stancestream.Outcome) []any {
	v, stance := &o.Verdict, ""
	if o.State == stancestream.Judged {
		stance = string(v.Probabilities.Stance())
	}
	if v.Route != "" {
		detector.Method += "/" + v.Route.Judge()
	}
	turns, kept, probabilities := make([]string, len(v.Steps)), make([]bool, len(v.Steps)), make([]float64, 0, 3*len(v.Steps))
	for i, step := range v.Steps {
		turns[i], kept[i], probabilities = step.TurnID, step.Kept, append(probabilities, step.Probabilities[:]...)
	}
	return []any{
		detector.ID, detector.Method, detector.Model, stance, v.Probabilities.Entropy(),
		o.Target, o.Definition, o.Thread.Source, o.Thread.ID, o.CommentID, o.ParentID, o.Community, nullable(o.CreatedAt), uint32(o.Depth), o.Incomplete,
		o.Version.Content, o.Version.Reads, o.Version.Expired, string(o.State), o.Reason, v.Probabilities[0], v.Probabilities[1], v.Probabilities[2], v.LabelMass, v.Clipped, v.Reach, o.Fingerprint,
		turns, kept, probabilities, string(v.Route), o.DecidedAt,
	}
}

// scanOutcome reads outcomeColumns, and any further columns into extra.
func scanOutcome(rows driver.Rows, extra ...any) (o stancestream.Outcome, err error) {
	var (
		v             = &o.Verdict
		created       *time.Time
		depth         uint32
		state, route  string
		turns         []string
		kept          []bool
		probabilities []float64
	)
	err = rows.Scan(append([]any{
		&o.Target, &o.Definition, &o.Thread.Source, &o.Thread.ID, &o.CommentID, &o.ParentID, &o.Community, &created, &depth, &o.Incomplete,
		&o.Version.Content, &o.Version.Reads, &o.Version.Expired, &state, &o.Reason, &v.Probabilities[0], &v.Probabilities[1], &v.Probabilities[2], &v.LabelMass, &v.Clipped, &v.Reach, &o.Fingerprint,
		&turns, &kept, &probabilities, &route, &o.DecidedAt,
	}, extra...)...)
	if err != nil {
		return o, err
	}
	o.CreatedAt, o.Depth, o.State, v.Route = orZero(created), int(depth), stancestream.State(state), stancestream.Route(route)
	for i, turn := range turns {
		v.Steps = append(v.Steps, stancestream.Step{TurnID: turn, Kept: kept[i], Probabilities: stancestream.Probabilities(probabilities[3*i:])})
	}
	return o, nil
}

// ThreadOutcomes returns the threads' outcomes for the work, and their verdicts
// for the same targets under other definitions or detectors, which may be reused.
func (s *Store) ThreadOutcomes(ctx context.Context, work Work, threads []stancestream.ThreadKey) (own, others []stancestream.Outcome, err error) {
	err = s.each(ctx, statement{name: "read outcomes", keys: threadKeys(threads), args: work.args(), sql: `
		SELECT ` + outcomeColumns + `, toBool(detector_id = $2 AND definition IN $3) AS own FROM stored_outcomes FINAL
		WHERE target IN $1 AND (source, thread_id) IN keys AND (own OR state = 'judged')`,
	}, func() { own, others = nil, nil }, func(rows driver.Rows) error {
		var isOwn bool
		outcome, err := scanOutcome(rows, &isOwn)
		if isOwn {
			own = append(own, outcome)
		} else {
			others = append(others, outcome)
		}
		return err
	})
	return own, others, err
}

// Outcomes returns all outcomes of the work.
func (s *Store) Outcomes(ctx context.Context, work Work) (outcomes []stancestream.Outcome, err error) {
	err = s.each(ctx, statement{name: "read outcomes", args: work.args(), sql: `SELECT ` + outcomeColumns + ` FROM current_outcomes WHERE ` + ofWork},
		func() { outcomes = nil }, func(rows driver.Rows) error {
			outcome, err := scanOutcome(rows)
			outcomes = append(outcomes, outcome)
			return err
		})
	return outcomes, err
}

// TokensSince adds up the namespace's prompt and generated tokens from the given time on.
func (s *Store) TokensSince(ctx context.Context, since time.Time) (tokens uint64, err error) {
	err = s.one(ctx, statement{
		name: "read usage", args: []any{since.Unix()},
		sql: "SELECT sum(prompt_tokens + completion_tokens) FROM stored_usage FINAL WHERE toUnixTimestamp(used_at) >= ?",
	}, &tokens)
	return tokens, err
}

// Cost returns what the work has cost so far.
func (s *Store) Cost(ctx context.Context, work Work) (cost Cost, err error) {
	var seconds float64
	err = s.one(ctx, statement{name: "read usage", args: []any{work.DetectorID, work.Definitions}, sql: `
		SELECT sum(comments), sum(calls), sum(prompt_tokens), sum(completion_tokens), sum(model_seconds)
		FROM stored_usage FINAL WHERE detector_id = $1 AND definition IN $2`,
	}, &cost.Comments, &cost.Calls, &cost.PromptTokens, &cost.CompletionTokens, &seconds)
	cost.ModelTime = time.Duration(seconds * float64(time.Second))
	return cost, err
}
