package pipeline

import (
	"encoding/json"
	"time"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/detect"
	"github.com/stancestream/stancestream/sink"
)

// maxUnwritten outcomes and marks are written at once, without waiting for the interval.
const maxUnwritten = 20_000

// taskKey names a comment's outcome for one target.
type taskKey struct {
	thread stancestream.ThreadKey
	outcomeKey
}

func keyOf(o *stancestream.Outcome) taskKey {
	return taskKey{o.Thread, outcomeKey{o.CommentID, o.Target}}
}

// ledger gathers what the router has yet to write. A verdict that comes before
// the next flush replaces its pending row, which is then never written.
type ledger struct {
	outcomes []*stancestream.Outcome
	places   map[taskKey]int
	evidence []sink.Evidence
	digests  map[stancestream.ThreadKey]uint64
	usage    map[string]*sink.Cost
	// touched holds the threads with unwritten outcomes, which must not be read back yet.
	touched map[stancestream.ThreadKey]bool
	// openedAt is the time of the previous flush.
	openedAt time.Time
}

func newLedger(openedAt time.Time, outcomes int) *ledger {
	return &ledger{
		places: make(map[taskKey]int, outcomes), digests: map[stancestream.ThreadKey]uint64{},
		usage: map[string]*sink.Cost{}, touched: map[stancestream.ThreadKey]bool{}, openedAt: openedAt,
	}
}

func (l *ledger) size() int { return len(l.outcomes) + len(l.digests) + len(l.usage) }

func (l *ledger) record(o *stancestream.Outcome) {
	if place, recorded := l.places[keyOf(o)]; recorded {
		l.outcomes[place] = o
		return
	}
	l.places[keyOf(o)], l.touched[o.Thread], l.outcomes = len(l.outcomes), true, append(l.outcomes, o)
}

func (l *ledger) charge(definition string, usage stancestream.Usage) {
	if l.usage[definition] == nil {
		l.usage[definition] = &sink.Cost{}
	}
	l.usage[definition].Comments++
	l.usage[definition].Add(usage)
}

func (l *ledger) results(definitions []string) sink.Results {
	results := sink.Results{Evidence: l.evidence, Usage: l.usage, Outcomes: l.outcomes}
	for thread, digest := range l.digests {
		for _, definition := range definitions {
			results.Marks = append(results.Marks, sink.Mark{Thread: thread, Definition: definition, Digest: digest})
		}
	}
	return results
}

// Describe returns a detector's identity as the store keeps it.
func Describe(detector detect.Detector) sink.Detector {
	identity := detector.Identity()
	encoded, _ := json.Marshal(identity) // Settings are plain, validated values.
	return sink.Detector{ID: identity.ID(), Method: identity.Method, Model: identity.Model, Identity: string(encoded), FittedOn: identity.FittedOn}
}
