package reddit

import (
	"context"
	"maps"
	"slices"
	"time"
)

const (
	// followQuietFor is how long a thread found by search is followed after its last new comment.
	followQuietFor = 7 * 24 * time.Hour
	// refetchAfter catches new comments that deletions have cancelled out in the count.
	refetchAfter = 24 * time.Hour
)

// follower keeps single threads up to date. Reddit has no feed for a thread, so
// it watches the posts' counts of comments, a hundred to a request.
type follower struct {
	*reader
	origin   *origin
	interval time.Duration
	last     time.Time
	// round holds the posts still to be checked this time, and busy says that one has changed.
	round []string
	busy  bool
}

func newFollower(r *reader, o *origin) *follower {
	if o.kind == threadKind {
		o.follow(o.name, r.clock.Now())
		o.owe(o.name)
	}
	return &follower{reader: r, origin: o, interval: r.clampInterval(0), last: r.clock.Now()}
}

func (f *follower) dueAt() time.Time {
	if len(f.origin.Followed) == 0 || f.origin.refusal != nil {
		return never
	}
	return f.last.Add(f.interval)
}

func (f *follower) step(ctx context.Context) error {
	if len(f.round) == 0 {
		f.round, f.busy = slices.Sorted(maps.Keys(f.origin.Followed)), false
	}
	posts := f.round[:min(pageSize, len(f.round))]
	p, err := f.api.info(ctx, posts)
	if err != nil {
		return err
	}
	counts := map[string]int{}
	for i := range p.items {
		counts[p.items[i].ID] = p.items[i].commentCount
		f.deliver(p.items[i].Comment, false)
	}
	for _, post := range posts {
		count, shown := counts[post]
		f.check(post, count, shown)
	}
	if f.round = f.round[len(posts):]; len(f.round) == 0 {
		if f.last = f.clock.Now(); f.busy {
			f.interval = f.clampInterval(f.interval / 2)
		} else {
			f.interval = f.clampInterval(f.interval * 2)
		}
	}
	return nil
}

func (f *follower) check(post string, count int, shown bool) {
	o, now := f.origin, f.clock.Now()
	thread := o.Followed[post]
	switch {
	case thread == nil || now.Before(thread.notBefore):
	case shown && count != thread.Count:
		thread.ChangedAt, f.busy = now.UTC().Truncate(time.Second), true
		o.owe(post)
	case o.kind == searchKind && now.Sub(thread.ChangedAt) > followQuietFor:
		delete(o.Followed, post)
	case count > 0 && now.Sub(thread.FetchedAt) > refetchAfter:
		o.owe(post)
	case !shown && o.kind == threadKind:
		o.owe(post) // Only the thread's own page says why it is refused.
	}
}
