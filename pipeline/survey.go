package pipeline

import (
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/pipeline/tree"
)

// surveyBytes bounds a survey's trees. Past it, half of the threads are let go.
const surveyBytes = 256 << 20

// Survey counts what targets would select among some comments, without a server.
// It is exact while the threads fit in memory, and samples whole threads after that.
type Survey struct {
	trees map[stancestream.ThreadKey]*tree.Tree
	bytes int
	// halvings is how often the sample has been halved.
	halvings int
}

// Selected is what one target would make of the surveyed comments.
type Selected struct {
	Target string `json:"target"`
	// Matched includes Skipped.
	Matched int64 `json:"matched"`
	Skipped int64 `json:"skipped"`
}

// NewSurvey returns an empty survey.
func NewSurvey() *Survey { return &Survey{trees: map[stancestream.ThreadKey]*tree.Tree{}} }

func (s *Survey) samples(key stancestream.ThreadKey) bool {
	return bits.TrailingZeros64(xxhash.Sum64String(key.PartitionKey())) >= s.halvings
}

// Add surveys one comment.
func (s *Survey) Add(c stancestream.Comment) {
	if !s.samples(c.Thread()) {
		return
	}
	t := s.trees[c.Thread()]
	if t == nil {
		t = tree.New(c.ThreadID)
		s.trees[c.Thread()], s.bytes = t, s.bytes+threadOverhead
	}
	s.bytes -= t.Bytes()
	t.Put(&c, c.Revision())
	if s.bytes += t.Bytes(); s.bytes <= surveyBytes || len(s.trees) == 1 {
		return
	}
	s.halvings++
	for key, t := range s.trees {
		if !s.samples(key) {
			s.bytes -= t.Bytes() + threadOverhead
			delete(s.trees, key)
		}
	}
}

// Share is the share of the threads that Count looks at.
func (s *Survey) Share() float64 { return math.Ldexp(1, -s.halvings) }

// Count returns what the target selects, scaled up from the sample.
func (s *Survey) Count(target *stancestream.Target) Selected {
	selected, matcher := Selected{Target: target.Name}, stancestream.NewMatcher(target)
	for _, t := range s.trees {
		seen := mentions{}
		t.Revisit(func(*stancestream.Comment) bool { return true })
		for chain := range t.Changes() {
			if matcher.Selects(chain.Comment, func() bool { return seen.inChain(matcher, chain) }) {
				selected.Matched += 1 << s.halvings
				if matcher.Skips(chain.Comment) != "" {
					selected.Skipped += 1 << s.halvings
				}
			}
		}
	}
	return selected
}
