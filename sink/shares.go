package sink

import (
	"context"
	"fmt"
	"strings"
	"time"
)

// Buckets are the lengths of a trend's periods.
var Buckets = []string{"hour", "day", "week", "month"}

// Period runs from Since up to, and not including, Until. A zero time leaves that side open.
type Period struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

func (p Period) args() []any {
	spell := func(t time.Time) string {
		if t.IsZero() {
			return ""
		}
		return fmt.Sprintf("%010d", max(unixOrZero(t), 1))
	}
	return []any{spell(p.Since), spell(p.Until)}
}

// Scope says which verdicts a figure is about.
type Scope struct {
	Target string
	Period
	// ByAuthor gives each author one vote.
	ByAuthor bool
}

func (s Scope) args(more ...any) []any {
	return append(append([]any{s.Target}, s.Period.args()...), more...)
}

// Estimate is a figure with its 95% interval. What there is too little data for is nil.
type Estimate struct {
	Value *float64 `json:"value"`
	Low   *float64 `json:"low"`
	High  *float64 `json:"high"`
}

// Points spells a net stance or a change, from -100 to +100.
func (e Estimate) Points() string { return e.spell("%+.1f") }

// Percent spells a share, from 0 to 100.
func (e Estimate) Percent() string { return e.spell("%.1f") }

func (e Estimate) spell(number string) string {
	switch {
	case e.Value == nil:
		return "-"
	case e.Low == nil:
		return fmt.Sprintf(number, 100**e.Value)
	}
	return fmt.Sprintf(number+" ["+number+", "+number+"]", 100**e.Value, 100**e.Low, 100**e.High)
}

func (e *Estimate) fields() []any { return []any{&e.Value, &e.Low, &e.High} }

// Figures are shares from 0 to 1, and the favor share less the against share.
type Figures struct {
	Favor   Estimate `json:"favor_share"`
	Against Estimate `json:"against_share"`
	None    Estimate `json:"none_share"`
	Net     Estimate `json:"net_stance"`
}

// Shares is a row of the views of shares.
type Shares struct {
	// Bucket is nil for undated comments, and outside a trend.
	Bucket    *time.Time `json:"bucket,omitempty"`
	Community string     `json:"community,omitempty"`
	// Votes counts verdicts, or authors.
	Votes   uint64 `json:"votes"`
	Threads uint64 `json:"threads"`
	Pending uint64 `json:"pending"`
	Skipped uint64 `json:"skipped"`
	Failed  uint64 `json:"failed"`
	Gap     bool   `json:"gap"`

	Counted   Figures `json:"counted"`
	Corrected Figures `json:"corrected"`
	// Correction says which labels corrected it, or why none did.
	Correction string `json:"correction"`
	Labels     uint64 `json:"labels"`
	// LabelMargin and ThreadMargin are the two parts of the corrected net stance's margin.
	LabelMargin  *float64 `json:"label_margin"`
	ThreadMargin *float64 `json:"thread_margin"`
}

// Some values of Shares.Correction. The others say why there is none.
const (
	NoAudit      = "no audit"
	OwnLabels    = "own labels"
	PooledLabels = "pooled labels"
)

func (s *Shares) fields() []any {
	fields := []any{&s.Bucket, &s.Community, &s.Gap, &s.Votes, &s.Pending, &s.Skipped, &s.Failed, &s.Threads, &s.Correction, &s.Labels, &s.LabelMargin, &s.ThreadMargin}
	for _, f := range []*Figures{&s.Counted, &s.Corrected} {
		for _, e := range []*Estimate{&f.Favor, &f.Against, &f.None, &f.Net} {
			fields = append(fields, e.fields()...)
		}
	}
	return fields
}

const (
	noBucket = "CAST(NULL AS Nullable(DateTime))"
	ofScope  = "target = $1, since = $2, until = $3"
)

func (s *Store) shares(ctx context.Context, scope Scope, keys, from string, more ...any) ([]Shares, error) {
	counts := "judged, pending, skipped, failed"
	if scope.ByAuthor {
		counts = "authors" + strings.Repeat(", toUInt64(0)", 3)
	}
	return collect(ctx, s, statement{name: "read shares", args: scope.args(more...), sql: `
		SELECT ` + keys + `, ` + counts + `, threads, correction, labels, label_margin, thread_margin, COLUMNS('^co(unted|rrected)_') FROM ` + from,
	}, (*Shares).fields)
}

func (s Scope) trendView() string {
	if s.ByAuthor {
		return "author_trend(" + ofScope + ", bucket = $4)"
	}
	return "stance_trend_between(" + ofScope + ", bucket = $4)"
}

// Trend returns the shares for each bucket that has a matching comment or a gap.
func (s *Store) Trend(ctx context.Context, scope Scope, bucket string) ([]Shares, error) {
	return s.shares(ctx, scope, "bucket, '', gap", scope.trendView(), bucket)
}

// Overall returns the shares of the whole scope.
func (s *Store) Overall(ctx context.Context, scope Scope) (Shares, error) {
	view := "stance_period"
	if scope.ByAuthor {
		view = "author_period"
	}
	rows, err := s.shares(ctx, scope, noBucket+", '', gap", view+"("+ofScope+")")
	if len(rows) == 0 {
		return Shares{}, err
	}
	return rows[0], err
}

// Communities returns the shares of up to limit communities, the largest first. It counts comments, not authors.
func (s *Store) Communities(ctx context.Context, scope Scope, limit int) ([]Shares, error) {
	scope.ByAuthor = false
	return s.shares(ctx, scope, noBucket+", community, false", "stance_by_community("+ofScope+") LIMIT $4", limit)
}

// Difference is the change in net stance from one period to a later one.
type Difference struct {
	VotesBefore uint64   `json:"judged_before"`
	Votes       uint64   `json:"judged"`
	Counted     Estimate `json:"counted_change"`
	Corrected   Estimate `json:"corrected_change"`
}

const ofChange = ofScope + ", before_since = $4, before_until = $5"

// Difference compares the scope's period with an earlier one.
func (s *Store) Difference(ctx context.Context, scope Scope, before Period) (d Difference, err error) {
	err = s.one(ctx, statement{
		name: "compare two periods", args: scope.args(before.args()...),
		sql: "SELECT judged_before, judged, COLUMNS('_change') FROM stance_change(" + ofChange + ")",
	}, append(append([]any{&d.VotesBefore, &d.Votes}, d.Counted.fields()...), d.Corrected.fields()...)...)
	return d, err
}

// Span returns the period from the target's first dated comment to just after its last. It is open if none has a date.
func (s *Store) Span(ctx context.Context, target string) (Period, error) {
	var first, last uint32
	err := s.one(ctx, statement{name: "read a target's span", args: []any{target}, sql: `
		SELECT min(at), max(at) FROM stored_votes WHERE series = ` + shownSeries + ` AND at > 0 AND state != 'unmatched'`}, &first, &last)
	if last == 0 {
		return Period{}, err
	}
	return Period{time.Unix(int64(first), 0).UTC(), time.Unix(int64(last)+1, 0).UTC()}, err
}

// shownSeries is the key of the shown votes of the target $1.
const shownSeries = `assumeNotNull((SELECT any(sipHash64(detector_id, definition)) FROM current_targets WHERE name = $1))`
