// Package reddit is the live source for Reddit's Data API. It reads
// subreddits, single threads and searches on one rate budget, fetches missing
// ancestors, and re-reads stored comments for edits and deletions.
//
// One goroutine does all the work. A checkpoint travels with or after the
// comments that it covers, and what cannot be read is reported as a gap.
package reddit

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/ingest"
)

// Name is the Source of every comment from this package, and its checkpoint's key.
const Name = "reddit"

const withoutCredentials = "Reddit no longer issues credentials on request; without them, read a Reddit archive with --file, or use --bluesky"

type source struct {
	cfg      config.Reddit
	clock    ingest.Clock
	subjects []subject
}

// New checks the settings, which start from config.DefaultReddit, and returns
// the source. It makes no request.
func New(cfg config.Reddit, clock ingest.Clock) (ingest.Source, error) {
	subjects, err := parseSubjects(&cfg)
	if err != nil {
		return nil, err
	}
	cfg.ClientID = strings.TrimSpace(cfg.ClientID)
	cfg.ClientSecret = config.Secret(strings.TrimSpace(string(cfg.ClientSecret)))
	if cfg.ClientID == "" || cfg.ClientSecret == "" {
		return nil, errors.New("reading Reddit needs an approved app's credentials: set STANCESTREAM_REDDIT_CLIENT_ID and STANCESTREAM_REDDIT_CLIENT_SECRET. " + withoutCredentials)
	}
	if cfg.Username, err = parseUsername(cfg.Username); err != nil {
		return nil, err
	}
	if err := errors.Join(checkAddress("api_url", cfg.APIURL), checkAddress("token_url", cfg.TokenURL), cfg.CheckLimits()); err != nil {
		return nil, err
	}
	if now := clock.Now(); cfg.Since.Resolve(now).After(now) {
		return nil, fmt.Errorf("--since %s is in the future; give a past date, or a length of time such as 7d", cfg.Since.At.Format(time.DateOnly))
	}
	cfg.MaxPollInterval = max(cfg.MaxPollInterval, cfg.PollInterval)
	return &source{cfg: cfg, clock: clock, subjects: subjects}, nil
}

// Key is the same for any list of subreddits, whose checkpoints share one cursor.
func (s *source) Key() string { return Name }

// Run reads until the context ends, Emit fails or Reddit rejects the credentials.
func (s *source) Run(ctx context.Context, session ingest.Session) error {
	r := newReader(s, session)
	defer r.api.close()
	return r.schedule(ctx, r.tasks())
}
