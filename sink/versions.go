package sink

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/stancestream/stancestream"
)

// Version is one definition and detector under which a target has been judged.
type Version struct {
	ID       string              `json:"id"`
	Target   stancestream.Target `json:"target"`
	Detector Detector            `json:"detector"`
	Verdicts uint64              `json:"verdicts"`
	// Choice is larger the more recently the views were switched to it, and 0 if they never were.
	Choice uint64 `json:"-"`
	// RescoredAt is nil unless a rescore has finished it.
	RescoredAt *time.Time `json:"rescored_at"`
	Shown      bool       `json:"shown"`
}

// WriteRescores records that the detector has judged the targets' history.
func (s *Store) WriteRescores(ctx context.Context, detectorID string, targets []stancestream.Target) error {
	return insert(ctx, s, "stored_rescores (name, definition, detector_id, spec)", targets, func(t *stancestream.Target) []any {
		return []any{t.Name, t.Definition(), detectorID, encodeTarget(t)}
	})
}

// Versions returns every target's versions, by name, the most recently shown first.
func (s *Store) Versions(ctx context.Context) ([]Version, error) {
	return collect(ctx, s, statement{name: "read versions", sql: `
		SELECT lower(hex(xxHash32(concat(v.name, v.definition, v.detector_id)))), v.spec, v.detector_id, d.method, d.model, d.identity,
			c.verdicts, v.last_choice, v.last_rescore,
			toBool((v.name, v.definition, v.detector_id) IN (SELECT name, definition, detector_id FROM current_targets))
		FROM (
			SELECT name, definition, detector_id, any(spec) AS spec, max(choice) AS last_choice, max(rescored_at) AS last_rescore
			FROM (
				SELECT name, definition, detector_id, spec, choice, NULL AS rescored_at FROM stored_targets
				UNION ALL
				SELECT name, definition, detector_id, spec, 0, rescored_at FROM stored_rescores)
			WHERE detector_id != '' GROUP BY name, definition, detector_id
		) AS v
		LEFT ANY JOIN stored_detectors AS d ON d.detector_id = v.detector_id
		LEFT ANY JOIN (SELECT definition, detector_id, count() AS verdicts FROM all_stances GROUP BY definition, detector_id) AS c
			ON c.definition = v.definition AND c.detector_id = v.detector_id
		ORDER BY v.name, v.last_choice DESC, v.last_rescore DESC`,
	}, func(v *Version) []any {
		d := &v.Detector
		return []any{&v.ID, targetScanner{&v.Target}, &d.ID, &d.Method, &d.Model, &d.Identity, &v.Verdicts, &v.Choice, &v.RescoredAt, &v.Shown}
	})
}

// ShownVersion returns the definition and detector that the views show for a target.
func (s *Store) ShownVersion(ctx context.Context, name string) (target stancestream.Target, d Detector, err error) {
	err = s.one(ctx, statement{name: "read a target", args: []any{name}, sql: `
		SELECT t.spec, t.detector_id, d.method, d.model, d.identity
		FROM current_targets AS t LEFT ANY JOIN stored_detectors AS d ON d.detector_id = t.detector_id WHERE t.name = ?`,
	}, targetScanner{&target}, &d.ID, &d.Method, &d.Model, &d.Identity)
	return target, d, err
}

func encodeTarget(target *stancestream.Target) string {
	spec, _ := json.Marshal(target) // A valid target always encodes.
	return string(spec)
}

// targetScanner reads a spec column.
type targetScanner struct{ target *stancestream.Target }

func (t targetScanner) Scan(spec any) error {
	if err := json.Unmarshal(fmt.Append(nil, spec), t.target); err != nil {
		return fmt.Errorf("read a stored target: %w", err)
	}
	return nil
}

// Change counts the comments that went from one stance to another. An empty stance is no verdict.
type Change struct {
	Target   string `json:"target"`
	Old      string `json:"old"`
	New      string `json:"new"`
	Comments uint64 `json:"comments"`
}

// Disagreement is a comment whose two verdicts differ.
type Disagreement struct {
	Target    string `json:"target"`
	Source    string `json:"source"`
	CommentID string `json:"comment_id"`
	Old       string `json:"old"`
	New       string `json:"new"`
	Text      string `json:"text"`
}

// verdictPairs sets the shown verdicts beside the work's, over the arguments of Work.args.
const verdictPairs = `(
	SELECT target, source, thread_id, comment_id, maxIf(stance, shown) AS old, maxIf(stance, own) AS new, sum(entropy) AS doubt
	FROM (
		SELECT target, source, thread_id, comment_id, toString(s.stance) AS stance, entropy, ` + ofWork + ` AS own,
			(target, detector_id, definition) IN (SELECT name, detector_id, definition FROM current_targets) AS shown
		FROM all_stances AS s WHERE target IN $1 AND (own OR shown))
	GROUP BY target, source, thread_id, comment_id)`

// Compare sets the work's verdicts beside those that the views show. It lists
// up to limit disagreements, those in which both sides are surest.
func (s *Store) Compare(ctx context.Context, work Work, limit int) ([]Change, []Disagreement, error) {
	changes, err := collect(ctx, s, statement{
		name: "compare verdicts", args: work.args(),
		sql: `SELECT target, old, new, count() FROM ` + verdictPairs + ` GROUP BY target, old, new ORDER BY target, old, new`,
	}, func(c *Change) []any { return []any{&c.Target, &c.Old, &c.New, &c.Comments} })
	if err != nil {
		return nil, nil, err
	}
	disagreements, err := collect(ctx, s, statement{name: "list disagreements", args: work.args(limit), sql: `
		SELECT p.target, p.source, p.comment_id, p.old, p.new, c.text
		FROM comments AS c
		JOIN (SELECT * FROM ` + verdictPairs + ` WHERE old != new AND old != '' AND new != '' ORDER BY doubt, comment_id LIMIT $5) AS p
			ON c.source = p.source AND c.thread_id = p.thread_id AND c.comment_id = p.comment_id
		ORDER BY p.doubt, p.comment_id`,
	}, func(d *Disagreement) []any { return []any{&d.Target, &d.Source, &d.CommentID, &d.Old, &d.New, &d.Text} })
	return changes, disagreements, err
}
