package transport

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"
)

const (
	heartbeatInterval = time.Second
	// sessionTimeout is how long a killed worker's threads wait for another.
	sessionTimeout = 10 * time.Second
	joinBackoff    = 100 * time.Millisecond

	// A batch is handed over early once it is this large.
	maxBatchEvents = 10_000
	maxBatchBytes  = 8 << 20
)

// errCommit ends a generation: the next one starts from the last commit.
var errCommit = errors.New("commit")

// Assignment is this worker's share of the topic until the next rebalance.
type Assignment struct {
	topic      *Topic
	generation *kafka.Generation
}

// Join takes part in the consumer group until the context ends or work fails.
// It calls work once for each assignment, with a context that ends when the
// assignment does. If work returns nil earlier, the group rebalances.
func (t *Topic) Join(ctx context.Context, work func(context.Context, *Assignment) error) error {
	group, err := kafka.NewConsumerGroup(kafka.ConsumerGroupConfig{
		ID: t.options.Name, Brokers: t.options.Brokers, Topics: []string{t.options.Name},
		Dialer:            &kafka.Dialer{Timeout: dialTimeout, DualStack: true, SASLMechanism: t.options.SASL, TLS: t.options.TLS},
		HeartbeatInterval: heartbeatInterval, SessionTimeout: sessionTimeout, JoinGroupBackoff: joinBackoff,
		StartOffset: kafka.FirstOffset,
	})
	if err != nil {
		return err
	}
	defer group.Close()
	for {
		generation, err := persist(ctx, t, func() (*kafka.Generation, error) { return group.Next(ctx) })
		if err != nil {
			return err
		}
		done := make(chan error, 1)
		generation.Start(func(assigned context.Context) {
			workCtx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(assigned, cancel)()
			err := work(workCtx, &Assignment{t, generation})
			if workCtx.Err() != nil || errors.Is(err, errCommit) {
				err = ctx.Err()
			}
			done <- err
		})
		if err := <-done; err != nil {
			return err
		}
	}
}

// Partitions lists the partitions that this worker owns.
func (a *Assignment) Partitions() []int {
	var partitions []int
	for _, assigned := range a.generation.Assignments[a.topic.options.Name] {
		partitions = append(partitions, assigned.ID)
	}
	return partitions
}

// Consume calls store with one batch at a time, at most once an interval unless
// batches are full, and commits each batch only after store has returned nil.
func (a *Assignment) Consume(ctx context.Context, interval time.Duration, store func(context.Context, Events) error) error {
	group, ctx := errgroup.WithContext(ctx)
	pages := make(chan page)
	for _, assigned := range a.generation.Assignments[a.topic.options.Name] {
		group.Go(func() error { return a.topic.read(ctx, assigned.ID, assigned.Offset, pages) })
	}
	group.Go(func() error {
		for notBefore := time.Now(); ; {
			events, next, err := gather(ctx, pages, notBefore)
			if err != nil {
				return err
			}
			notBefore = time.Now().Add(interval)
			if err := store(ctx, events); err != nil {
				return err
			}
			if err := a.generation.CommitOffsets(map[string]map[int]int64{a.topic.options.Name: next}); err != nil {
				return fmt.Errorf("%w: %w", errCommit, err)
			}
		}
	})
	return group.Wait()
}

// gatherWindow lets the partitions of one write arrive in one batch.
const gatherWindow = 10 * time.Millisecond

// gather waits for a first page, then adds pages until notBefore or until the batch is full.
func gather(ctx context.Context, pages <-chan page, notBefore time.Time) (events Events, next map[int]int64, err error) {
	next = map[int]int64{}
	var due <-chan time.Time
	for bytes := 0; bytes < maxBatchBytes && events.Len() < maxBatchEvents; {
		select {
		case p := <-pages:
			events.Comments, events.Erasures = append(events.Comments, p.Comments...), append(events.Erasures, p.Erasures...)
			next[p.partition], bytes, events.Lost = p.next, bytes+p.bytes, events.Lost+p.Lost
			if due == nil {
				due = time.After(max(time.Until(notBefore), gatherWindow))
			}
		case <-due:
			return events, next, nil
		case <-ctx.Done():
			return events, next, ctx.Err()
		}
	}
	return events, next, nil
}
