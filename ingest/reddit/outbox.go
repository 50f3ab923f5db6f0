package reddit

import (
	"context"
	"slices"
	"time"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/ingest"
)

const (
	// heartbeat leaves time for one slow request before a report is overdue.
	heartbeat = ingest.HealthInterval - requestTimeout - 5*time.Second
	// linger lets requests in quick succession share a batch.
	linger = 3 * time.Second
)

// outbox gathers what is read into batches. Every wait goes through it, so
// that health reports go on during the longest backoff.
type outbox struct {
	clock  ingest.Clock
	emit   func(context.Context, ingest.Batch) error
	health func() []stancestream.SourceHealth
	cursor func() string

	batch      ingest.Batch
	sendAt     time.Time
	sentHealth []stancestream.SourceHealth
	sentCursor string
}

// open returns the batch being gathered, and sees that it leaves soon.
func (o *outbox) open() *ingest.Batch {
	o.sendAt = earlier(o.sendAt, o.clock.Now().Add(linger))
	return &o.batch
}

func (o *outbox) problem(where, reason string) {
	batch := o.open()
	batch.Problems = append(batch.Problems, ingest.Problem{Where: where, Reason: reason})
}

// reportChanges hastens the next batch if any state of health has changed.
func (o *outbox) reportChanges() {
	sameState := func(a, b stancestream.SourceHealth) bool { return a.Community == b.Community && a.State == b.State }
	if !slices.EqualFunc(o.health(), o.sentHealth, sameState) {
		o.open()
	}
}

func (o *outbox) waitUntil(ctx context.Context, until time.Time) error {
	for ctx.Err() == nil {
		now := o.clock.Now()
		var err error
		switch {
		case !now.Before(o.sendAt):
			err = o.send(ctx)
		case now.Before(until):
			err = o.clock.Sleep(ctx, earlier(until, o.sendAt).Sub(now))
		default:
			return nil
		}
		if err != nil {
			return &readError{fatal, err}
		}
	}
	return ctx.Err()
}

func (o *outbox) send(ctx context.Context) error {
	batch := o.batch
	o.batch, o.sentHealth = ingest.Batch{}, o.health()
	batch.Health = slices.Clone(o.sentHealth)
	if cursor := o.cursor(); cursor != o.sentCursor {
		batch.Cursor, o.sentCursor = cursor, cursor
	}
	err := o.emit(ctx, batch)
	o.sendAt = o.clock.Now().Add(heartbeat)
	return err
}
