package reddit

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// maxTreeFailures is how often one thread may fail, while Reddit answers
	// other requests, before it is given up.
	maxTreeFailures = 5
	// restPerRequest keeps a large, busy thread from taking the whole budget.
	restPerRequest = 20 * time.Second
)

// trees fetches the whole threads that one subject owes, a request at a time.
type trees struct {
	*reader
	origin *origin
	tree   *treeWalk
}

// treeWalk is what remains to be asked for in one thread.
type treeWalk struct {
	post string
	// top is the post, once its page has been read.
	top                     *item
	hidden, continued       []string
	got, queued, followedUp map[string]bool
	requests                int
	// failures counts failed steps, and answeredThen is the client's count at the last one.
	failures, answeredThen int
}

func (t *trees) dueAt() time.Time {
	if len(t.origin.Trees) == 0 {
		return never
	}
	return t.origin.retryAt
}

func (t *trees) step(ctx context.Context) error {
	if t.tree == nil {
		t.tree = &treeWalk{post: t.origin.Trees[0], got: map[string]bool{}, queued: map[string]bool{}, followedUp: map[string]bool{}}
	}
	w := t.tree
	forSubject := t.origin.kind == threadKind && w.top == nil
	p, err := w.next(ctx, t.api)
	if forSubject {
		if err := t.origin.settle(err, t.clock.Now()); err != nil || t.origin.refusal != nil {
			return err
		}
	}
	switch {
	case err == nil:
		t.confirm(p)
		if w.top != nil && len(w.hidden)+len(w.continued) > 0 {
			return nil
		}
		t.finish(time.Duration(w.requests) * restPerRequest)
	case is(err, fatal), ctx.Err() != nil, !w.givesUp(err, t.api.answered):
		return err
	default:
		from := t.origin.From
		if w.top != nil {
			from = w.top.CreatedAt
		}
		t.recordGap(t.origin.gapCommunity(), from, t.clock.Now().UTC(), fmt.Sprintf("thread %s could not be read whole: %v", w.post, err))
		t.finish(refetchAfter)
	}
	return nil
}

// finish ends the walk. A followed thread is not fetched again until it has had its rest.
func (t *trees) finish(rest time.Duration) {
	w, now := t.tree, t.clock.Now()
	if thread := t.origin.Followed[w.post]; thread != nil {
		thread.FetchedAt, thread.notBefore = now.UTC().Truncate(time.Second), now.Add(rest)
		if w.top != nil {
			thread.Count = w.top.commentCount
		}
	}
	t.origin.Trees, t.tree = t.origin.Trees[1:], nil
}

// givesUp does not count failures during an outage, which say nothing about the thread.
func (w *treeWalk) givesUp(err error, answered int) bool {
	if answered > w.answeredThen {
		w.failures++
	}
	w.answeredThen = answered
	return is(err, refused) || is(err, badRequest) || w.failures >= maxTreeFailures
}

// next makes one request and queues the stubs in its answer.
func (w *treeWalk) next(ctx context.Context, api *client) (p *page, err error) {
	var asked []string
	switch {
	case w.top == nil:
		p, err = api.tree(ctx, w.post, "")
	case len(w.hidden) > 0:
		asked = w.hidden[:min(pageSize, len(w.hidden))]
		p, err = api.moreChildren(ctx, w.post, asked)
	default:
		if p, err = api.tree(ctx, w.post, w.continued[0]); is(err, refused) {
			p, err = &page{}, nil // That branch has vanished; the others may still be there.
		}
		if err == nil {
			w.continued = w.continued[1:]
		}
	}
	if err == nil {
		w.requests++
		w.hidden = w.hidden[len(asked):]
		w.absorb(p)
	}
	return p, err
}

func (w *treeWalk) absorb(p *page) {
	before := len(w.got)
	for i := range p.items {
		w.got[p.items[i].ID] = true
		if w.top == nil && p.items[i].ID == w.post {
			post := p.items[i]
			w.top = &post
		}
	}
	// A stub can resolve to nothing but itself. Its ids are asked for again
	// only after an answer that brought something new, so the walk ends.
	progressed := len(w.got) > before
	for _, id := range p.hidden {
		if progressed || !w.queued[id] {
			w.queued[id] = true
			w.hidden = append(w.hidden, id)
		}
	}
	w.hidden = slices.DeleteFunc(w.hidden, func(id string) bool { return w.got[id] })
	for _, id := range p.continued {
		if !w.followedUp[id] {
			w.followedUp[id] = true
			w.continued = append(w.continued, id)
		}
	}
}
