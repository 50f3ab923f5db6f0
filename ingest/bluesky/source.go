// Package bluesky reads Bluesky live from a Jetstream server. It emits the posts
// that mention a target, the replies under them, their ancestors, and the
// deletions of all these. The rest of the firehose is counted and dropped.
//
// A run is four loops around one ledger: one reads the socket, one fetches
// ancestors, one compares the ledger with the store, and one emits.
package bluesky

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"golang.org/x/sync/errgroup"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/ingest"
)

// Name is the Source of every comment, and the checkpoint's key.
const Name = "bluesky"

// The reasons in Batch.Dropped, beside ingest.DroppedBadRow.
const (
	DroppedOffTopic  = "no target mentioned"
	DroppedNotAPost  = "not a post"
	DroppedNotHeld   = "deletion of something not kept"
	DroppedDuplicate = "duplicate"
	DroppedMoved     = "edit that moves a post"
)

const (
	emitInterval = 250 * time.Millisecond
	maxBackoff   = 30 * time.Second

	minSurveyInterval = time.Minute
	// surveyRestFactor keeps surveys of a large store to a small share of the time.
	surveyRestFactor = 50
)

type source struct {
	cfg            config.Bluesky
	jetstream, api url.URL
	matchers       []*stancestream.Matcher
	clock          ingest.Clock
}

// New returns the source for the targets. It makes no request.
func New(cfg config.Bluesky, targets []stancestream.Target, clock ingest.Clock) (ingest.Source, error) {
	if err := cfg.Validate(); err != nil {
		return nil, err
	}
	if len(targets) == 0 {
		return nil, errors.New("reading Bluesky needs a target, since only posts that mention one are kept; name one with --target NAME")
	}
	s := &source{cfg: cfg, clock: clock}
	for i := range targets {
		if len(targets[i].Communities) == 0 {
			s.matchers = append(s.matchers, stancestream.NewMatcher(&targets[i]))
		}
	}
	if len(s.matchers) == 0 {
		return nil, errors.New("every target is limited to communities, and Bluesky has none; add a target without communities")
	}
	jetstream, jetstreamErr := url.Parse(cfg.JetstreamURL)
	api, apiErr := url.Parse(cfg.APIURL)
	if err := errors.Join(jetstreamErr, apiErr); err != nil {
		return nil, err
	}
	if strings.Trim(jetstream.Path, "/") == "" {
		jetstream.Path = "/subscribe"
	}
	s.jetstream, s.api = *jetstream, *api
	return s, nil
}

// Key leaves out the targets and the host, so that a run with others still resumes.
func (*source) Key() string { return Name }

// run is the state of one call of Run.
type run struct {
	*source
	session ingest.Session
	ledger  *ledger
}

func (s *source) Run(ctx context.Context, session ingest.Session) error {
	r := &run{source: s, session: session, ledger: newLedger(s, session.Cursor)}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.emit(ctx) })
	group.Go(func() error {
		if err := r.survey(ctx); err != nil {
			return err
		}
		group.Go(func() error { return r.stream(ctx) })
		group.Go(func() error { return newFetcher(r).loop(ctx) })
		return r.keepSurveying(ctx)
	})
	return group.Wait()
}

func (r *run) emit(ctx context.Context) error {
	for {
		if err := r.clock.Sleep(ctx, emitInterval); err != nil {
			return err
		}
		if batch, due := r.ledger.take(); due {
			if err := r.session.Emit(ctx, batch); err != nil {
				return err
			}
		}
	}
}

// waitForRoom holds a producer back while Emit waits out an outage.
func (r *run) waitForRoom(ctx context.Context) error {
	for r.ledger.full() {
		if err := r.clock.Sleep(ctx, emitInterval); err != nil {
			return err
		}
	}
	return nil
}

// survey tells the ledger what the store holds, retrying until the store answers.
func (r *run) survey(ctx context.Context) error {
	for retry := newBackoff(); ; {
		err := r.session.Store.Placements(ctx, Name, func(id, parentID, threadID string) error {
			r.ledger.stored(id, parentID, threadID)
			return nil
		})
		if err == nil {
			r.ledger.surveyed()
			r.ledger.report(storePart, nil)
			return nil
		}
		r.ledger.report(storePart, fmt.Errorf("list the stored posts: %w", err))
		if err := r.clock.Sleep(ctx, retry.NextBackOff()); err != nil {
			return err
		}
	}
}

func (r *run) keepSurveying(ctx context.Context) error {
	for rest := minSurveyInterval; ; {
		if err := r.clock.Sleep(ctx, rest); err != nil {
			return err
		}
		began := time.Now()
		if err := r.survey(ctx); err != nil {
			return err
		}
		rest = min(max(minSurveyInterval, surveyRestFactor*time.Since(began)), time.Hour)
	}
}

func newBackoff() *backoff.ExponentialBackOff {
	retry := backoff.NewExponentialBackOff()
	retry.MaxInterval = maxBackoff
	return retry
}

// withoutURL strips the address from a request's error: it lists post ids or a
// cursor, and so would make every failure look new.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
