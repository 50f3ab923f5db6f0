package pipeline

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/detect"
)

const (
	// laneBytes bounds each lane. What does not fit stays pending in the store.
	laneBytes    = 32 << 20
	taskOverhead = 1 << 10
	// A comment written this recently is live, and goes before history.
	liveAge = time.Hour
)

// task is a comment that awaits the model.
type task struct {
	job     *job
	chain   *stancestream.Chain
	pending stancestream.Outcome
	// cancelled says that the chain has changed since.
	cancelled atomic.Bool
}

func (t *task) bytes() int { return taskOverhead + len(t.chain.Comment.Text) }

func (t *task) live() bool { return time.Since(t.chain.Comment.CreatedAt) < liveAge }

// answer is the detector's reply to a task.
type answer struct {
	task      *task
	judgement detect.Judgement
	err       error
}

type lane struct {
	tasks []*task
	bytes int
	// overflowed says that the store holds pending comments that were turned away.
	overflowed bool
}

func (l *lane) add(t *task) bool {
	if l.bytes+t.bytes() > laneBytes {
		l.overflowed = true
		return false
	}
	l.tasks, l.bytes = append(l.tasks, t), l.bytes+t.bytes()
	return true
}

// queue hands tasks from the router to the judges.
type queue struct {
	mu            sync.Mutex
	live, history lane
	// more says that the store holds pending comments that have not been offered at all.
	more bool
	// ready holds a token while there may be a task.
	ready chan struct{}
}

func newQueue() *queue { return &queue{ready: make(chan struct{}, 1)} }

// offer adds the task, unless its lane is full.
func (q *queue) offer(t *task) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	defer signal(q.ready)
	if t.live() {
		return q.live.add(t)
	}
	return q.history.add(t)
}

// demote moves tasks that have waited too long to be live, so that a slow model
// still gets to new comments. It returns those that did not fit.
func (q *queue) demote() (dropped []*task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.live.tasks = slices.DeleteFunc(q.live.tasks, func(t *task) bool {
		cancelled := t.cancelled.Load()
		if t.live() && !cancelled {
			return false
		}
		if q.live.bytes -= t.bytes(); !cancelled && !q.history.add(t) {
			dropped = append(dropped, t)
		}
		return true
	})
	return dropped
}

// take waits for a task that is still wanted.
func (q *queue) take(ctx context.Context) (*task, error) {
	for {
		select {
		case <-q.ready:
			if t := q.pop(); t != nil {
				signal(q.ready)
				return t, nil
			}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (q *queue) pop() *task {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, lane := range []*lane{&q.live, &q.history} {
		for len(lane.tasks) > 0 {
			t := lane.tasks[0]
			lane.tasks[0], lane.tasks, lane.bytes = nil, lane.tasks[1:], lane.bytes-t.bytes()
			if !t.cancelled.Load() {
				return t
			}
		}
	}
	return nil
}

// wantsRefill reports, once, that a lane which turned tasks away is running low.
func (q *queue) wantsRefill() (wanted bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, lane := range []*lane{&q.live, &q.history} {
		if lane.overflowed && lane.bytes < laneBytes/4 {
			lane.overflowed, wanted = false, true
		}
	}
	if q.more && q.live.bytes+q.history.bytes < laneBytes/4 {
		q.more, wanted = false, true
	}
	return wanted
}

// expectMore makes wantsRefill speak up when the whole queue runs low.
func (q *queue) expectMore() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.more = true
}

// signal leaves a token in a channel of capacity 1.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
