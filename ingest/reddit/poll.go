package reddit

import (
	"context"
	"fmt"
	"time"
)

const (
	// itemsPerPoll is the aim: a third of a page, which leaves room for a surge.
	itemsPerPoll = pageSize / 3
	// lateArrival is how far behind known ground a poll looks for items that showed up late.
	lateArrival = time.Minute
)

// poll keeps up with the head of one listing.
type poll struct {
	*reader
	listing  *listing
	interval time.Duration
	last     time.Time
}

func (p *poll) dueAt() time.Time { return later(p.last.Add(p.interval), p.listing.origin.retryAt) }

func (p *poll) step(ctx context.Context) error {
	l, o := p.listing, p.listing.origin
	started := p.clock.Now().UTC()
	// Until a first poll succeeds, known ground is where this subject was first asked for.
	known := *l.newest
	if known.IsZero() {
		known = o.From
	}
	var fresh int
	var active []string
	seen, err := p.walk(ctx, l, known.Add(-lateArrival), func(it *item) {
		p.take(l, it)
		if it.CreatedAt.After(known) {
			fresh++
			active = append(active, it.ThreadID)
		}
	})
	if l.trouble = o.settle(err, p.clock.Now()); err != nil {
		return l.trouble
	}
	if !seen.reaches(known) {
		p.overflow(l, known, seen.oldest, active)
	}
	// One item dated in the future must not hide those that follow it.
	*l.newest = later(known, earlier(seen.newest, p.clock.Now().UTC()))
	p.pace(started, fresh)
	return nil
}

// pace shortens the interval at once when a listing gets busy, and lengthens it by steps.
func (p *poll) pace(started time.Time, fresh int) {
	interval := 2 * p.interval
	if fresh > 0 && !p.last.IsZero() {
		interval = min(interval, started.Sub(p.last)/time.Duration(fresh)*itemsPerPoll)
	}
	p.last, p.interval = started, p.clampInterval(interval)
}

func (r *reader) clampInterval(interval time.Duration) time.Duration {
	return min(max(interval, time.Duration(r.cfg.PollInterval)), time.Duration(r.cfg.MaxPollInterval))
}

// overflow records that a listing ended short of from. Lost comments are then
// sought in the threads that are active now, and in those that were recent then.
func (r *reader) overflow(l *listing, from, to time.Time, active []string) {
	o := l.origin
	reason := fmt.Sprintf("Reddit's listing of posts for %s does not reach this far back", o.subject)
	if l.ofComments {
		reason = "Reddit's listing of comments does not reach this far back; active threads are fetched whole, but comments in others may be missing"
		for _, post := range active {
			o.owe(post)
		}
		if o.Refetch.IsZero() || from.Before(o.Refetch) {
			o.Refetch = from
		}
	}
	r.recordGap(o.gapCommunity(), from, to, reason)
}
