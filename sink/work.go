package sink

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stancestream/stancestream"
)

// Work names one detector's outcomes for some target definitions.
type Work struct {
	DetectorID  string
	Targets     []string
	Definitions []string
	// RetryBefore makes comments that failed before this time count as waiting.
	RetryBefore time.Time
	// LiveWithin, if set, makes Unrouted and Tallies leave out the live sources that have reported this recently.
	LiveWithin time.Duration
}

func (w Work) sources() string {
	if w.LiveWithin == 0 {
		return "true"
	}
	return fmt.Sprintf(`source NOT IN (SELECT source FROM stored_health WHERE reported_at > now() - %d)`, int(w.LiveWithin.Seconds()))
}

// NewWork names the work of a detector on at least one target.
func NewWork(detectorID string, targets []stancestream.Target) Work {
	work := Work{DetectorID: detectorID}
	for i := range targets {
		work.Targets, work.Definitions = append(work.Targets, targets[i].Name), append(work.Definitions, targets[i].Definition())
	}
	return work
}

// ofWork and isWaiting are conditions on outcomes, over the arguments of Work.args.
const (
	ofWork    = `target IN $1 AND detector_id = $2 AND definition IN $3`
	isWaiting = `(state = 'pending' OR state = 'failed' AND toUnixTimestamp64Milli(decided_at) < $4)`
)

func (w Work) args(more ...any) []any {
	return append([]any{w.Targets, w.DetectorID, w.Definitions, w.RetryBefore.UnixMilli()}, more...)
}

// Partitions is a share of the threads, as Kafka divides them. The zero value is all of them.
type Partitions struct {
	Count int
	Owned []int
}

// condition mirrors ThreadKey.PartitionKey and Kafka's default partitioner.
func (p Partitions) condition() string {
	if len(p.Owned) == p.Count {
		return "true"
	}
	owned := strings.ReplaceAll(fmt.Sprint(p.Owned), " ", ",")
	return fmt.Sprintf(`has(%s, kafkaMurmurHash(concat(source, char(0), thread_id)) %% %d)`, owned, p.Count)
}

func threadFields(k *stancestream.ThreadKey) []any { return []any{&k.Source, &k.ID} }

// Unrouted returns up to limit threads that have changed since they were last
// routed to each of the work's targets. The digest mirrors Comment.DigestTerm.
func (s *Store) Unrouted(ctx context.Context, work Work, partitions Partitions, limit int) ([]stancestream.ThreadKey, error) {
	return collect(ctx, s, statement{name: "find unrouted threads", args: work.args(len(work.Definitions), limit), sql: `
		SELECT source, thread_id FROM current_comments
		WHERE ` + partitions.condition() + ` AND ` + work.sources() + `
		GROUP BY source, thread_id
		HAVING (source, thread_id, sum(current_revision + toUInt64(if(gone, 0, ifNull(toUnixTimestamp64Milli(read_at), 0))))) NOT IN (
			SELECT source, thread_id, digest FROM stored_marks FINAL
			WHERE detector_id = $2 AND definition IN $3 AND ` + partitions.condition() + `
			GROUP BY source, thread_id, digest HAVING count() = $5)
		ORDER BY source, thread_id
		LIMIT $6`,
	}, threadFields)
}

// Waiting returns threads with comments that await the model, the most recently
// active first, until they hold at least the given number or there are no more.
func (s *Store) Waiting(ctx context.Context, work Work, partitions Partitions, comments int) (threads []stancestream.ThreadKey, more bool, err error) {
	type row struct {
		thread  stancestream.ThreadKey
		waiting uint64
	}
	rows, err := collect(ctx, s, statement{name: "find waiting threads", args: work.args(comments + 1), sql: `
		SELECT source, thread_id, count() FROM current_outcomes
		WHERE ` + ofWork + ` AND ` + isWaiting + ` AND ` + partitions.condition() + `
		GROUP BY source, thread_id
		ORDER BY max(created_at) DESC NULLS LAST, source, thread_id
		LIMIT $5`,
	}, func(r *row) []any { return append(threadFields(&r.thread), &r.waiting) })
	for _, r := range rows {
		if comments <= 0 {
			return threads, true, err
		}
		threads, comments = append(threads, r.thread), comments-int(r.waiting)
	}
	return threads, false, err
}

// LiveWaiting reports whether a comment written since the given time is pending for an active target, in other work than this.
func (s *Store) LiveWaiting(ctx context.Context, since time.Time, except Work) (waiting bool, err error) {
	err = s.one(ctx, statement{name: "look for live comments", args: []any{since.UnixMilli(), except.DetectorID, except.Definitions}, sql: `
		SELECT toBool(count() > 0) FROM current_outcomes
		WHERE (target, detector_id, definition) IN (
			SELECT name, detector_id, definition FROM current_targets WHERE active AND NOT (detector_id = $2 AND definition IN $3))
			AND state = 'pending' AND toUnixTimestamp64Milli(created_at) >= $1`}, &waiting)
	return waiting, err
}

// Tally counts one target's outcomes.
type Tally struct {
	Target  string `json:"target"`
	Favor   uint64 `json:"favor"`
	Against uint64 `json:"against"`
	None    uint64 `json:"none"`
	Threads uint64 `json:"threads"`
	Pending uint64 `json:"pending"`
	Skipped uint64 `json:"skipped"`
	Failed  uint64 `json:"failed"`
	// Incomplete counts the verdicts that lacked an ancestor.
	Incomplete uint64 `json:"incomplete"`
	// Newest is when the latest matching comment was written.
	Newest *time.Time `json:"newest"`
}

// Judged is the number of verdicts.
func (t Tally) Judged() uint64 { return t.Favor + t.Against + t.None }

// Matched is the number of comments that the target selects.
func (t Tally) Matched() uint64 { return t.Judged() + t.Pending + t.Skipped + t.Failed }

// Tallies counts the work's outcomes, with a row for each of its targets.
func (s *Store) Tallies(ctx context.Context, work Work) ([]Tally, error) {
	counted, err := collect(ctx, s, statement{name: "count outcomes", args: work.args(), sql: `
		SELECT target, countIf(stance = 'favor'), countIf(stance = 'against'), countIf(stance = 'none'),
			uniqExactIf(cityHash64(source, thread_id), state = 'judged'), countIf(` + isWaiting + `), countIf(state = 'skipped'),
			countIf(state = 'failed' AND NOT ` + isWaiting + `), countIf(state = 'judged' AND incomplete), maxIf(created_at, state != 'unmatched')
		FROM current_outcomes WHERE ` + ofWork + ` AND ` + work.sources() + ` GROUP BY target`,
	}, func(t *Tally) []any {
		return []any{&t.Target, &t.Favor, &t.Against, &t.None, &t.Threads, &t.Pending, &t.Skipped, &t.Failed, &t.Incomplete, &t.Newest}
	})
	tallies := make([]Tally, len(work.Targets))
	for i, name := range work.Targets {
		tallies[i].Target = name
		for _, tally := range counted {
			if tally.Target == name {
				tallies[i] = tally
			}
		}
	}
	return tallies, err
}
