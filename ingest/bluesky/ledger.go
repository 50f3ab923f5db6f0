package bluesky

import (
	"maps"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/ingest"
	"github.com/stancestream/stancestream/ingest/jetstream"
)

const (
	maxUnstored = 200_000
	maxWanted   = 10_000
)

// ledger is the state that a run's loops share. One lock covers it all, so that
// a batch's cursor never runs ahead of its contents.
type ledger struct {
	*source
	// wanted queues ancestors for the fetcher. What overflows is found by Store.Missing.
	wanted chan string

	mu     sync.Mutex
	filter *filter
	outbox outbox
	cursor cursor
	// unstored has the position of each kept post that no survey has yet seen in
	// the store, and firstUnstored the earliest of them.
	unstored      map[uint64]position
	firstUnstored position
	everSurveyed  bool
}

func newLedger(s *source, saved string) *ledger {
	l := &ledger{source: s, wanted: make(chan string, maxWanted), unstored: map[uint64]position{}}
	l.filter = newFilter(s.matchers, l)
	now := s.clock.Now()
	var usable bool
	if l.cursor, usable = parseCursor(saved); usable {
		l.cursor.resume(s.jetstream.Host, l.horizon())
	} else {
		l.cursor = cursor{Host: s.jetstream.Host, FromUS: now.UnixMicro(), Read: positionAt(now)}
	}
	if !usable && saved != "" {
		l.outbox.problem("checkpoint", "it cannot be read, so reading starts afresh; use --since to read back")
	}
	l.outbox.batch.Gaps = l.cursor.reachBack(s.cfg.Since.Resolve(now), l.horizon())
	return l
}

func (l *ledger) horizon() time.Time { return l.clock.Now().Add(-time.Duration(l.cfg.ReplayWindow)) }

// dialCursor returns the cursor parameter of the next connection.
func (l *ledger) dialCursor() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	next := l.cursor
	next.clamp(l.horizon())
	return next.Read.rewound()
}

// connected records what the server no longer has. Before a connection stands,
// the gap would still be growing.
func (l *ledger) connected() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outbox.batch.Gaps = append(l.outbox.batch.Gaps, l.cursor.clamp(l.horizon())...)
}

// event takes the next event of the stream. The cursor follows it even backwards:
// the highest time seen may belong to an event that jumped the queue.
func (l *ledger) event(event jetstream.Event) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.cursor.Read = position{TimeUS: event.TimeUS, Seq: event.Seq}
	dropped := DroppedNotAPost
	if event.Comment != nil {
		dropped = l.filter.post(l.stamp(event.Comment))
	} else if event.Erasure != nil {
		dropped = l.filter.deletion(*event.Erasure)
	}
	if dropped != "" {
		l.outbox.batch.Drop(dropped, 1)
	}
}

func (l *ledger) badEvent(err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outbox.batch.Drop(ingest.DroppedBadRow, 1)
	l.outbox.problem("stream", err.Error()+"; it was skipped")
}

func (l *ledger) fetched(c *stancestream.Comment) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.filter.fetched(l.stamp(c))
}

func (l *ledger) stamp(c *stancestream.Comment) *stancestream.Comment {
	c.ReadAt = l.clock.Now().UTC()
	c.ExpiresAt = c.ReadAt.Add(time.Duration(l.cfg.TextRetention))
	return c
}

func (l *ledger) stillWanted(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	h, _ := l.filter.held.get(id)
	return h.standing == wanted
}

// stored takes one row of a survey.
func (l *ledger) stored(id, parentID, threadID string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.unstored, xxhash.Sum64String(id))
	// In a full filter, later surveys would push live threads out with old ones.
	l.filter.stored(id, parentID, threadID, !l.everSurveyed || !l.filter.held.forgot)
}

// surveyed lets the saved cursor move past the posts that the survey saw, and
// past those that the server could not replay anyway.
func (l *ledger) surveyed() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.everSurveyed = true
	horizon := l.horizon()
	maps.DeleteFunc(l.unstored, func(_ uint64, at position) bool { return at.time().Before(horizon) })
	l.firstUnstored = position{}
	for _, at := range l.unstored {
		l.holdBack(at)
	}
}

func (l *ledger) holdBack(at position) {
	if l.firstUnstored.TimeUS == 0 || at.TimeUS < l.firstUnstored.TimeUS {
		l.firstUnstored = at
	}
}

func (l *ledger) report(p part, failure error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outbox.report(p, failure)
}

func (l *ledger) full() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.outbox.bytes >= maxBatchBytes
}

// take returns the next batch, if one is due.
func (l *ledger) take() (ingest.Batch, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	batch, due := l.outbox.take(l.clock.Now())
	l.cursor.Resume = l.cursor.Read
	if l.firstUnstored.TimeUS != 0 {
		l.cursor.Resume = earlier(l.cursor.Read, l.firstUnstored)
	}
	batch.Cursor = l.cursor.String()
	return batch, due
}

// keep, erase and want are called by the filter, with the lock held.

func (l *ledger) keep(c stancestream.Comment, first bool) {
	l.outbox.batch.Comments = append(l.outbox.batch.Comments, c)
	l.outbox.bytes += sizeOf(&c)
	if first && len(l.unstored) < maxUnstored {
		l.unstored[xxhash.Sum64String(c.ID)] = l.cursor.Read
		l.holdBack(l.cursor.Read)
	}
}

func (l *ledger) erase(e stancestream.Erasure) {
	l.outbox.batch.Erasures = append(l.outbox.batch.Erasures, e)
	l.outbox.bytes += commentOverhead + len(e.Key)
}

func (l *ledger) want(id string) {
	select {
	case l.wanted <- id:
	default:
	}
}
