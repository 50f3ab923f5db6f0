package pipeline

import (
	"context"

	"github.com/stancestream/stancestream"
)

const (
	scanPage = 100_000
	// backlogChunk threads are routed between two looks at live events.
	backlogChunk = 500
	// refillComments is as many as a lane can hold.
	refillComments = laneBytes / taskOverhead
)

// backlog is the work that the router finds in the store and not in Kafka:
// threads that are not routed yet, then comments that await the model.
type backlog struct {
	threads []stancestream.ThreadKey
	// findUnrouted and findWaiting say which questions are still to be asked.
	findUnrouted, findWaiting bool
	// distrustCache makes the next look for waiting comments read their threads again.
	distrustCache bool
}

func (r *router) startScan() {
	judges := len(r.jobs) > 0 && r.jobs[0].detector != nil
	r.findUnrouted, r.findWaiting, r.distrustCache = true, judges, len(r.open) == 0
	r.scans.Add(1)
}

func (r *router) behind() bool {
	r.findWaiting = r.queue.wantsRefill() || r.findWaiting
	hasShare := len(r.jobs) > 0 && (len(r.partitions.Owned) > 0 || r.outsideGroup())
	return hasShare && (len(r.threads) > 0 || r.findUnrouted || r.findWaiting)
}

// catchUp takes one short step through the backlog.
func (r *router) catchUp(ctx context.Context) (err error) {
	if len(r.threads) > 0 {
		chunk := r.threads[:min(len(r.threads), backlogChunk)]
		r.threads = r.threads[len(chunk):]
		return r.reconcile(ctx, chunk, func(t *thread) { t.tree.ChangeAll() })
	}
	// The store can only answer for what it has been told.
	r.acceptAnswers()
	if err := r.flush(ctx); err != nil {
		return err
	}
	distrust := true
	if r.findUnrouted {
		r.threads, err = r.store.Unrouted(ctx, r.work, r.partitions, scanPage)
		r.findUnrouted = len(r.threads) == scanPage
	} else {
		var more bool
		if r.threads, more, err = r.store.Waiting(ctx, r.work, r.partitions, refillComments); more {
			r.queue.expectMore()
		}
		distrust, r.findWaiting, r.distrustCache = r.distrustCache, false, false
	}
	if distrust {
		for _, key := range r.threads {
			r.cache.Remove(key)
		}
	}
	return err
}
