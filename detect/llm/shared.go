package llm

import (
	"context"
	"crypto/sha256"
	"io"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/stancestream/stancestream"
)

const (
	sharedReplies = 100_000
	// sharedLifetime also bounds how long text generated from a deleted comment stays in memory.
	sharedLifetime = 10 * time.Minute
)

type requestKey [sha256.Size]byte

type shared struct {
	model   Model
	replies *otter.Cache[requestKey, Reply]
}

// Share returns a Model that asks each distinct request once, also when several
// callers want it at the same moment. Only the caller that asked is charged.
func Share(model Model) Model {
	return &shared{model, otter.Must(&otter.Options[requestKey, Reply]{
		MaximumSize:      sharedReplies,
		ExpiryCalculator: otter.ExpiryWriting[requestKey, Reply](sharedLifetime),
	})}
}

func (s *shared) Ask(ctx context.Context, request Request) (Reply, error) {
	digest := sha256.New()
	for _, message := range request.Messages {
		_, _ = io.WriteString(digest, message.Role+"\x00"+message.Content+"\x00")
	}
	_, _ = io.WriteString(digest, request.SchemaName+strings.Join(request.Labels, " "))

	var charged stancestream.Usage
	reply, err := s.replies.Get(ctx, requestKey(digest.Sum(nil)), otter.LoaderFunc[requestKey, Reply](func(ctx context.Context, _ requestKey) (Reply, error) {
		reply, err := s.model.Ask(ctx, request)
		charged = reply.Usage
		return reply, err
	}))
	reply.Usage = charged
	return reply, err
}
