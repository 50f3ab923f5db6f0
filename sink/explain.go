package sink

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/stancestream/stancestream"
)

// Explanation is an outcome that the views show, with what is left of its evidence.
type Explanation struct {
	stancestream.Outcome
	Detector Detector
	// Links is keyed by the id of the earlier turn. A link that came from a
	// deleted or expired comment is absent.
	Links map[string]stancestream.Link
}

// Locate returns the threads in which a comment has the given id: one for each source that uses it.
func (s *Store) Locate(ctx context.Context, commentID string) ([]stancestream.ThreadKey, error) {
	return collect(ctx, s, statement{
		name: "find a comment", args: []any{commentID},
		sql: "SELECT source, thread_id FROM current_comments WHERE comment_id = ? ORDER BY source, thread_id",
	}, threadFields)
}

// Covered counts, by source, the undeleted comments that an erasure of this kind and key would cover.
func (s *Store) Covered(ctx context.Context, kind stancestream.ErasureKind, key string) ([]Holding, error) {
	column := map[stancestream.ErasureKind]string{
		stancestream.EraseComment: "comment_id", stancestream.EraseThread: "thread_id", stancestream.EraseAuthor: "visible_author",
	}[kind]
	return collect(ctx, s, statement{
		name: "find what to erase", args: []any{key},
		sql: "SELECT source, countIf(NOT gone) FROM current_comments WHERE " + column + " = ? GROUP BY source ORDER BY source",
	}, func(h *Holding) []any { return []any{&h.Source, &h.Comments} })
}

// Explain returns the comment's outcome for each target.
func (s *Store) Explain(ctx context.Context, thread stancestream.ThreadKey, commentID string) (explanations []Explanation, err error) {
	err = s.each(ctx, statement{name: "read outcomes", args: []any{thread.Source, thread.ID, commentID}, sql: `
		SELECT ` + outcomeFields + `, detector_id, detector, model
		FROM current_shown_outcomes
		WHERE source = ? AND thread_id = ? AND comment_id = ? ORDER BY target`,
	}, func() { explanations = nil }, func(rows driver.Rows) error {
		var (
			row      outcomeRow
			detector Detector
		)
		err := rows.Scan(row.fields(&detector.ID, &detector.Method, &detector.Model)...)
		if err == nil {
			explanations = append(explanations, Explanation{Outcome: *row.outcome(), Detector: detector})
		}
		return err
	})
	for i := 0; i < len(explanations) && err == nil; i++ {
		explanations[i].Links, err = s.links(ctx, thread, commentID, explanations[i].Fingerprint)
	}
	return explanations, err
}

func (s *Store) links(ctx context.Context, thread stancestream.ThreadKey, commentID string, fingerprint uint64) (map[string]stancestream.Link, error) {
	encoded, err := collect(ctx, s, statement{name: "read evidence", args: []any{thread.Source, thread.ID, commentID, fingerprint}, sql: `
		WITH readable AS (SELECT comment_id FROM current_comments WHERE source = $1 AND thread_id = $2 AND NOT gone AND NOT expired)
		SELECT link FROM stored_evidence FINAL
		WHERE source = $1 AND thread_id = $2 AND comment_id = $3 AND fingerprint = $4 AND earlier_id IN readable AND reply_id IN readable`,
	}, single[string])
	links := map[string]stancestream.Link{}
	for _, text := range encoded {
		var link stancestream.Link
		if err := json.Unmarshal([]byte(text), &link); err != nil {
			return nil, fmt.Errorf("read stored evidence: %w", err)
		}
		links[link.EarlierID] = link
	}
	return links, err
}
