package llm

import (
	"context"
	"crypto/sha256"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/stancestream/stancestream"
)

const (
	sharedReplies = 30_000
	// textLifetime bounds how long text generated from a deleted comment stays in memory.
	textLifetime = 10 * time.Minute
	// A choice is only numbers.
	choiceLifetime = 24 * time.Hour
)

type requestKey [sha256.Size]byte

func (r *Request) key() requestKey {
	input := append(make([]byte, 0, 1024), r.Start.digest[:]...)
	for _, message := range r.Messages {
		input = append(append(append(append(input, message.Role...), 0), message.Content...), 0)
	}
	for _, label := range r.Labels {
		input = append(append(input, label...), 0)
	}
	return sha256.Sum256(append(input, r.SchemaName...))
}

type shared struct {
	model       Model
	replies     *otter.Cache[requestKey, Reply]
	chargeAgain bool
	hits        *atomic.Uint64
}

// Share returns a Model that asks each distinct request once, also when several
// callers want it at the same moment. Only the caller that asked is charged, and hits counts the others.
func Share(model Model, hits *atomic.Uint64) Model { return newShared(model, false, hits) }

// Remember is Share for detectors that are being compared: each caller is
// charged what the answer first cost, as if it had run alone.
func Remember(model Model) Model { return newShared(model, true, new(atomic.Uint64)) }

func newShared(model Model, chargeAgain bool, hits *atomic.Uint64) Model {
	return &shared{model: model, chargeAgain: chargeAgain, hits: hits, replies: otter.Must(&otter.Options[requestKey, Reply]{
		MaximumSize: sharedReplies,
		ExpiryCalculator: otter.ExpiryWritingFunc(func(entry otter.Entry[requestKey, Reply]) time.Duration {
			if entry.Value.Text == "" {
				return choiceLifetime
			}
			return textLifetime
		}),
	})}
}

func (s *shared) Ask(ctx context.Context, request Request) (Reply, error) {
	var charged stancestream.Usage
	reply, err := s.replies.Get(ctx, request.key(), otter.LoaderFunc[requestKey, Reply](func(ctx context.Context, _ requestKey) (Reply, error) {
		reply, err := s.model.Ask(ctx, request)
		charged = reply.Usage
		return reply, err
	}))
	if err == nil && charged.Calls == 0 {
		s.hits.Add(1)
	}
	if !s.chargeAgain {
		reply.Usage = charged
	}
	return reply, err
}
