package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stancestream/stancestream/sink"
)

const (
	day = 24 * time.Hour
	// A target with a comment in the last liveWithin shows its last liveSpan, unless asked for more.
	liveWithin = 2 * day
	liveSpan   = 30 * day
	// A bucket is chosen to give no more than usualPoints.
	usualPoints = 130
	maxPoints   = 5000
)

var bucketLengths = map[string]time.Duration{"hour": time.Hour, "day": day, "week": 7 * day, "month": 30 * day}

// ErrBadRequest marks an error that the asker can mend.
var ErrBadRequest = errors.New("bad request")

type badRequest struct{ error }

func (badRequest) Is(target error) bool { return target == ErrBadRequest }

// BadRequest returns an error that is ErrBadRequest, and reads as the message alone.
func BadRequest(format string, args ...any) error { return badRequest{fmt.Errorf(format, args...)} }

// TargetNames returns the stored targets, those that are followed first.
func (s *Service) TargetNames(ctx context.Context) ([]string, error) {
	choices, err := s.Store.Choices(ctx)
	var followed, others []string
	for _, choice := range choices {
		if choice.Active {
			followed = append(followed, choice.Target.Name)
		} else {
			others = append(others, choice.Target.Name)
		}
	}
	return append(followed, others...), err
}

// FindTarget returns the stored spelling of a target's name. An empty name means the only target.
func (s *Service) FindTarget(ctx context.Context, name string) (string, error) {
	names, err := s.TargetNames(ctx)
	if err != nil || slices.Contains(names, name) {
		return name, err
	}
	alike := slices.DeleteFunc(slices.Clone(names), func(stored string) bool { return name != "" && !strings.EqualFold(stored, strings.TrimSpace(name)) })
	listed := names[:min(len(names), 20)]
	switch {
	case len(alike) == 1:
		return alike[0], nil
	case len(names) == 0:
		return "", BadRequest("the namespace %s has no target yet; judge some comments with run, or choose another with --namespace", s.Config.Namespace)
	case name == "":
		return "", BadRequest("name a target with --target: %q", listed)
	}
	return "", BadRequest("there is no target %q; there are: %q", name, listed)
}

// Trend is a target's shares over time.
type Trend struct {
	Target string `json:"target"`
	sink.Period
	Bucket   string        `json:"bucket"`
	ByAuthor bool          `json:"one_vote_per_author"`
	Points   []sink.Shares `json:"points"`
}

// Scope returns what the trend covers.
func (t *Trend) Scope() sink.Scope {
	return sink.Scope{Target: t.Target, Period: t.Period, ByAuthor: t.ByAuthor}
}

// PeriodOf returns as much of the bucket that starts then as the trend covers.
func (t *Trend) PeriodOf(start time.Time) sink.Period {
	period := sink.Period{Since: start.UTC(), Until: start.UTC().Add(bucketLengths[t.Bucket])}
	if t.Bucket == "month" {
		period.Until = period.Since.AddDate(0, 1, 0)
	}
	if period.Since.Before(t.Since) {
		period.Since = t.Since
	}
	if !t.Until.IsZero() && period.Until.After(t.Until) {
		period.Until = t.Until
	}
	return period
}

// CheckPeriod refuses a period that ends before it starts.
func CheckPeriod(period sink.Period) error {
	if !period.Until.IsZero() && !period.Since.Before(period.Until) {
		return BadRequest("the period ends before it starts; until is not included, so one day runs until the next")
	}
	return nil
}

// PlanTrend fills in a period and a bucket that suit the target, where none is given. It reads no shares.
func (s *Service) PlanTrend(ctx context.Context, scope sink.Scope, bucket string, now time.Time) (*Trend, error) {
	if bucket != "" && bucketLengths[bucket] == 0 {
		return nil, BadRequest("there is no bucket %q; choose from: %s", bucket, strings.Join(sink.Buckets, ", "))
	}
	span, err := s.Store.Span(ctx, scope.Target)
	if err = cmp.Or(CheckPeriod(scope.Period), err); err != nil {
		return nil, err
	}
	if recent := now.UTC().Add(-liveSpan).Truncate(day); scope.Period == (sink.Period{}) && bucket != "week" && bucket != "month" &&
		now.Sub(span.Until) < liveWithin && span.Since.Before(recent) {
		scope.Since = recent
	}
	if scope.Since.After(span.Since) {
		span.Since = scope.Since
	}
	if !scope.Until.IsZero() && scope.Until.Before(span.Until) {
		span.Until = scope.Until
	}
	length := span.Until.Sub(span.Since)
	for _, candidate := range sink.Buckets {
		if bucket == "" && (length/bucketLengths[candidate] <= usualPoints || candidate == "month") {
			bucket = candidate
		}
	}
	if length/bucketLengths[bucket] > maxPoints {
		return nil, BadRequest("that would be over %d points; choose a longer bucket or a shorter period, or use SQL", maxPoints)
	}
	return &Trend{Target: scope.Target, Period: scope.Period, Bucket: bucket, ByAuthor: scope.ByAuthor}, nil
}

// Comparison is the change from one period to a later one, with the threads behind it.
type Comparison struct {
	Before sink.Period `json:"before"`
	After  sink.Period `json:"after"`
	sink.Difference
	Drivers []sink.ThreadShare `json:"drivers"`
}

// ComparePeriods sets the scope's period against an earlier one.
func (s *Service) ComparePeriods(ctx context.Context, scope sink.Scope, before sink.Period, drivers int) (c *Comparison, err error) {
	c = &Comparison{Before: before, After: scope.Period}
	if err := cmp.Or(CheckPeriod(before), CheckPeriod(scope.Period)); err != nil {
		return nil, err
	}
	if c.Difference, err = s.Store.Difference(ctx, scope, before); err != nil || c.Counted.Value == nil {
		return c, err
	}
	c.Drivers, err = s.Store.Drivers(ctx, scope, before, *c.Counted.Value, drivers)
	return c, err
}
