package bluesky

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/ingest/jetstream"
)

const (
	maxAnswerBytes   = 16 << 20
	maxRateLimitWait = 15 * time.Minute
)

var errRefusedIDs = errors.New("the server refused an id")

// rateLimitError carries the wait that the server asked for, if it named one.
type rateLimitError struct{ wait time.Duration }

func (rateLimitError) Error() string { return "the server's rate limit is reached" }

// getPosts calls app.bsky.feed.getPosts. Posts that are gone are absent from the result.
func (s *source) getPosts(ctx context.Context, ids []string) ([]stancestream.Comment, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(s.cfg.ReadTimeout))
	defer cancel()
	address := s.api.JoinPath("xrpc", "app.bsky.feed.getPosts")
	address.RawQuery = url.Values{"uris": ids}.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	request.Header.Set("User-Agent", "stancestream")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("%w; check the network and bluesky.api_url", withoutURL(err))
	}
	defer func() { _ = response.Body.Close() }()

	switch response.StatusCode {
	case http.StatusOK:
		body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
		if err != nil {
			return nil, err
		}
		return jetstream.DecodePosts(body, Name)
	case http.StatusTooManyRequests:
		return nil, rateLimitError{min(requestedWait(response.Header, s.clock.Now()), maxRateLimitWait)}
	case http.StatusBadRequest, http.StatusRequestURITooLong, http.StatusRequestHeaderFieldsTooLarge:
		return nil, errRefusedIDs
	}
	return nil, fmt.Errorf("the server answered HTTP %d; if this lasts, check bluesky.api_url", response.StatusCode)
}

func requestedWait(header http.Header, now time.Time) time.Duration {
	if seconds, err := strconv.ParseInt(header.Get("Retry-After"), 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if reset, err := strconv.ParseInt(header.Get("Ratelimit-Reset"), 10, 64); err == nil {
		return time.Unix(reset, 0).Sub(now)
	}
	return 0
}
