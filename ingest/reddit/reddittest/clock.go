package reddittest

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/stancestream/stancestream/ingest"
)

// Clock is an ingest.Clock whose time moves only when it sleeps. It serves one
// sleeper, in whose goroutine the scheduled events run.
type Clock struct {
	mu  sync.Mutex
	now time.Time
	// events is sorted with the next one last.
	events []event
}

type event struct {
	at  time.Time
	run func()
}

// NewClock returns a clock that stands at start.
func NewClock(start time.Time) *Clock { return &Clock{now: start.UTC().Truncate(time.Second)} }

// Now implements ingest.Clock.
func (c *Clock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.now
}

// Sleep implements ingest.Clock. It runs the events of the next d, in order,
// and stops early at one that ends the context.
func (c *Clock) Sleep(ctx context.Context, d time.Duration) error {
	until := c.Now().Add(max(d, 0))
	for ctx.Err() == nil {
		run := c.advance(until)
		if run == nil {
			return nil
		}
		run()
	}
	return ctx.Err()
}

// advance moves to the next event and returns it, or moves to until and returns nil.
func (c *Clock) advance(until time.Time) func() {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := len(c.events) - 1
	if last < 0 || c.events[last].at.After(until) {
		c.now = until
		return nil
	}
	next := c.events[last]
	c.now, c.events = next.at, c.events[:last]
	return next.run
}

// Skip lets d pass while no source runs.
func (c *Clock) Skip(d time.Duration) { _ = c.Sleep(context.Background(), d) }

// After schedules an event. Those of one moment run in the order given.
func (c *Clock) After(d time.Duration, run func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := c.now.Add(max(d, 0))
	i, _ := slices.BinarySearchFunc(c.events, at, func(e event, at time.Time) int { return at.Compare(e.at) })
	c.events = slices.Insert(c.events, i, event{at, run})
}

// Every schedules an event that recurs for good.
func (c *Clock) Every(d time.Duration, run func()) {
	c.After(d, func() {
		run()
		c.Every(d, run)
	})
}

// RunFor calls run, which must sleep on this clock, and ends its context after d.
// It returns any error but that ending.
func (c *Clock) RunFor(ctx context.Context, d time.Duration, run func(context.Context) error) error {
	runCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	c.After(d, cancel)
	if err := run(runCtx); !errors.Is(err, context.Canceled) {
		return err
	}
	return ctx.Err()
}

var _ ingest.Clock = (*Clock)(nil)
