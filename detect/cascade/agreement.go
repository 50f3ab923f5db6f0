package cascade

import (
	"maps"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/stancestream/stancestream/detect/glan"
)

const (
	// Never is a threshold that no confidence reaches.
	Never = 2.0
	// promiseMargin is the standard errors that a threshold keeps in hand: one-sided 95%.
	promiseMargin = 1.645
	// Fewer held-out threads than minThreads say nothing of how threads differ.
	minThreads = 3
	// driftMargin is wider, because the checks are looked at again and again.
	driftMargin = 3.0
	// MaxChecks is how many of the latest checks Drifted looks at.
	MaxChecks = 1000
)

// A short window notices a collapse soon, and a long one a slight slip.
var driftWindows = []int{50, 200, MaxChecks}

// tally counts comments and disagreements by thread.
type tally map[uint64][2]float64

func (t tally) add(thread uint64, disagrees bool) {
	counts := t[thread]
	if counts[0]++; disagrees {
		counts[1]++
	}
	t[thread] = counts
}

// agreement returns the share with its Wilson interval. A thread's comments err
// together, so they count as fewer by the design effect that the threads show.
func (t tally) agreement(margin float64) (low, share, high float64) {
	// In a fixed order, since a threshold that follows from these sums is part of an identity.
	threads := slices.Sorted(maps.Keys(t))
	var comments, disagreements, spread float64
	for _, thread := range threads {
		comments, disagreements = comments+t[thread][0], disagreements+t[thread][1]
	}
	if comments == 0 {
		return 0, 0, 1
	}
	rate := disagreements / comments
	for _, thread := range threads {
		excess := t[thread][1] - rate*t[thread][0]
		spread += excess * excess
	}
	effective := comments
	if k := float64(len(threads)); k > 1 && spread > 0 {
		effective /= max(spread*k/(k-1)/(comments*rate*(1-rate)), 1)
	}
	share, weight := 1-rate, margin*margin/effective
	centre, half := share+weight/2, math.Sqrt(weight*share*rate+weight*weight/4)
	return (centre - half) / (1 + weight), share, (centre + half) / (1 + weight)
}

// Gate is where GLAN is sure enough for one target.
type Gate struct {
	// Threshold is the least confidence at which it answers.
	Threshold float64
	// Answered and Agreement are shares of the held-out comments.
	Answered, Agreement float64
}

// SetGate returns the lowest threshold at which the held-out answers show, with a margin,
// that the cascade agrees with its teacher as promised. What the teacher answers always agrees.
func SetGate(answers []glan.Answer, promise float64) Gate {
	at := func(threshold float64) (gate Gate, keepsPromise bool) {
		counts, answered := tally{}, 0
		for _, a := range answers {
			sure := a.Confidence >= threshold
			if counts.add(a.Thread, sure && !a.Agrees); sure {
				answered++
			}
		}
		low, share, _ := counts.agreement(promiseMargin)
		return Gate{threshold, float64(answered) / float64(len(answers)), share}, low >= promise && len(counts) >= minThreads
	}
	thresholds := make([]float64, len(answers))
	for i, a := range answers {
		thresholds[i] = a.Confidence
	}
	slices.Sort(thresholds)
	lowest := sort.Search(len(thresholds), func(i int) bool { _, kept := at(thresholds[i]); return kept })
	if lowest == len(thresholds) {
		return Gate{Threshold: Never, Agreement: 1}
	}
	gate, _ := at(thresholds[lowest])
	return gate
}

// Check is a sampled comment that went to both detectors.
type Check struct {
	Thread    uint64
	CreatedAt time.Time
	Agreed    bool
}

// Drift is a run of checks that breaks the promise.
type Drift struct {
	Checks    int
	Agreement float64
	// Since is when the comment at its onset was written. It is never the zero time.
	Since time.Time
}

// Drifted takes the latest checks first. It returns nil unless their agreement is below the promise by more than chance explains.
func Drifted(checks []Check, promise float64) *Drift {
	if len(checks) < driftWindows[0] {
		return nil
	}
	for _, size := range driftWindows {
		window, counts := checks[:min(size, len(checks))], tally{}
		for _, check := range window {
			counts.add(check.Thread, !check.Agreed)
		}
		if _, share, high := counts.agreement(driftMargin); high < promise {
			return &Drift{Checks: len(window), Agreement: share, Since: onset(checks, promise)}
		}
	}
	return nil
}

// onset returns the start of the stretch of time whose checks fall furthest short of the promise. It goes by
// when comments were written, as the switch does: history is judged in any order. Without a time it is the start of 1970.
func onset(checks []Check, promise float64) time.Time {
	dated := slices.DeleteFunc(slices.Clone(checks), func(c Check) bool { return c.CreatedAt.IsZero() })
	slices.SortStableFunc(dated, func(a, b Check) int { return a.CreatedAt.Compare(b.CreatedAt) })
	var shortfall, worst float64
	since, start := time.Unix(0, 0), time.Time{}
	for _, check := range dated {
		if shortfall <= 0 {
			shortfall, start = 0, check.CreatedAt
		}
		if shortfall += promise; check.Agreed {
			shortfall--
		}
		if shortfall > worst {
			worst, since = shortfall, start
		}
	}
	return since.UTC()
}
