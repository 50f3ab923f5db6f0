package bluesky

import (
	"cmp"
	"time"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/ingest"
)

const (
	maxBatchBytes = 8 << 20
	// maxProblems are shown in a run. Later ones are only counted.
	maxProblems = 5
	// countsInterval spaces out the batches that hold nothing but counts.
	countsInterval = 2 * time.Second
	healthInterval = ingest.HealthInterval / 2
)

// part is something that the source depends on. The first that fails is reported.
type part int

const (
	streamPart part = iota
	storePart
	missingPart
	apiPart
	partCount
)

// outbox gathers the next batch.
type outbox struct {
	batch    ingest.Batch
	bytes    int
	problems int

	failures [partCount]string
	// dialed is set once the stream has worked or failed. Until then, no news is not good news.
	dialed bool

	sentHealth           stancestream.SourceHealth
	sentAt, sentHealthAt time.Time
}

func (o *outbox) problem(where, reason string) {
	if o.problems++; o.problems <= maxProblems {
		o.batch.Problems = append(o.batch.Problems, ingest.Problem{Where: "Bluesky " + where, Reason: reason})
	}
}

func (o *outbox) report(p part, failure error) {
	o.dialed = o.dialed || p == streamPart
	o.failures[p] = ""
	if failure != nil {
		o.failures[p] = failure.Error()
	}
}

func (o *outbox) health() (health stancestream.SourceHealth, known bool) {
	if reason := cmp.Or(o.failures[:]...); reason != "" {
		return stancestream.SourceHealth{Source: Name, State: stancestream.SourceFailing, Reason: reason}, true
	}
	return stancestream.SourceHealth{Source: Name, State: stancestream.SourceOK}, o.dialed
}

func (o *outbox) take(now time.Time) (batch ingest.Batch, due bool) {
	if health, known := o.health(); known && (health != o.sentHealth || now.Sub(o.sentHealthAt) >= healthInterval) {
		o.batch.Health = append(o.batch.Health, health)
		o.sentHealth, o.sentHealthAt = health, now
	}
	news := o.bytes + len(o.batch.Gaps) + len(o.batch.Health) + len(o.batch.Problems)
	if news == 0 && (len(o.batch.Dropped) == 0 || now.Sub(o.sentAt) < countsInterval) {
		return ingest.Batch{}, false
	}
	batch = o.batch
	o.batch, o.bytes, o.sentAt = ingest.Batch{}, 0, now
	return batch, true
}
