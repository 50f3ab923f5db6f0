package pipeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stancestream/stancestream/sink"
)

const (
	drainPoll    = 20 * time.Millisecond
	maxDrainPoll = 2 * time.Second
)

// AwaitDrained returns once every event in Kafka is stored and, across all
// workers, the work's targets owe no verdict. The worker must be running.
func (w *Worker) AwaitDrained(ctx context.Context, work sink.Work) error {
	for delay := drainPoll; ; {
		if err := pause(ctx, delay); err != nil {
			return err
		}
		// Asking the store costs a scan, so wait until this worker has nothing to do.
		router := w.router.Load()
		if router == nil || !router.idle.Load() {
			delay = drainPoll
			continue
		}
		if router.work.DetectorID != work.DetectorID || slices.ContainsFunc(work.Definitions, func(d string) bool { return !slices.Contains(router.work.Definitions, d) }) {
			return errors.New("another command has switched this run's targets to another definition or detector; nothing is lost, so run it again")
		}
		lag, err := w.Topic.Lag(ctx)
		if err != nil {
			return err
		}
		if lag > 0 || !router.idle.Load() {
			continue
		}
		if done, err := w.owesNothing(ctx, work); done || err != nil {
			return err
		}
		// Either another worker is busy, or a stalled one has left something stale.
		if delay = min(2*delay, maxDrainPoll); delay == maxDrainPoll {
			router.requestRescan()
		}
	}
}

// owesNothing asks in the order in which work moves, so that none slips between the questions.
func (w *Worker) owesNothing(ctx context.Context, work sink.Work) (bool, error) {
	unrouted, err := w.Store.Unrouted(ctx, work, sink.Partitions{}, 1)
	if err != nil || len(unrouted) > 0 {
		return false, err
	}
	tallies, err := w.Store.Tallies(ctx, work)
	return !slices.ContainsFunc(tallies, func(t sink.Tally) bool { return t.Pending > 0 }), err
}
