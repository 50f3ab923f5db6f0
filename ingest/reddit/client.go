package reddit

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/ingest"
	"github.com/stancestream/stancestream/ingest/internal/redditjson"
)

const (
	// pageSize is the most items or ids that one request can carry.
	pageSize       = 100
	requestTimeout = 30 * time.Second
	// maxResponseBytes is several times the largest page of a thread.
	maxResponseBytes = 32 << 20
	maxAttempts      = 3
	maxBackoff       = 5 * time.Minute
)

// client makes every request to Reddit, one at a time and within the budget.
type client struct {
	cfg    *config.Reddit
	clock  ingest.Clock
	http   *http.Client
	budget *budget
	// waitUntil sleeps, and keeps the source's health reports going meanwhile.
	waitUntil func(context.Context, time.Time) error
	backoff   *backoff.ExponentialBackOff

	token   string
	renewAt time.Time

	// trouble is why the last call failed, if that concerns Reddit as a whole.
	trouble error
	// answered counts successful calls.
	answered int
}

func newClient(cfg *config.Reddit, clock ingest.Clock, waitUntil func(context.Context, time.Time) error) *client {
	c := &client{
		cfg: cfg, clock: clock, waitUntil: waitUntil,
		budget: newBudget(cfg.RequestsPerMinute, clock.Now()), backoff: newBackoff(time.Second),
	}
	c.http = &http.Client{
		Transport: newTransport(cfg.Username, func(header http.Header) { c.budget.observe(header, clock.Now()) }),
		Timeout:   requestTimeout,
		// An unknown subreddit redirects to a search, which would pass for its listing.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return c
}

func newBackoff(initial time.Duration) *backoff.ExponentialBackOff {
	b := backoff.NewExponentialBackOff()
	b.InitialInterval, b.Multiplier, b.MaxInterval = initial, 2, maxBackoff
	b.Reset()
	return b
}

func (c *client) close() { c.http.CloseIdleConnections() }

// info reads up to pageSize items by fullname. Reddit leaves out those that it does not show.
func (c *client) info(ctx context.Context, ids []string) (*page, error) {
	return c.call(ctx, http.MethodGet, "/api/info", url.Values{"id": {strings.Join(ids, ",")}})
}

// tree reads the top of a thread, or of the replies to one of its comments.
func (c *client) tree(ctx context.Context, post, comment string) (*page, error) {
	path := redditjson.ThreadPath(post)
	if comment != "" {
		path += "/_/" + redditjson.BareID(comment)
	}
	return c.call(ctx, http.MethodGet, path, url.Values{"limit": {"500"}, "sort": {"new"}})
}

// moreChildren reads up to pageSize comments that a thread's page left out.
func (c *client) moreChildren(ctx context.Context, post string, ids []string) (*page, error) {
	children := make([]string, len(ids))
	for i, id := range ids {
		children[i] = redditjson.BareID(id)
	}
	form := url.Values{"api_type": {"json"}, "link_id": {post}, "sort": {"new"}, "children": {strings.Join(children, ",")}}
	return c.call(ctx, http.MethodPost, "/api/morechildren", form)
}

// call retries a few times only, so that one bad request cannot hold up the rest.
func (c *client) call(ctx context.Context, method, path string, args url.Values) (*page, error) {
	renewed := false
	for attempt := 1; ; attempt++ {
		p, err := c.attempt(ctx, method, path, args)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil:
			c.answered++
			fallthrough
		case is(err, refused), is(err, badRequest):
			c.trouble = nil
			c.backoff.Reset()
			return p, err
		case is(err, fatal):
			return nil, err
		case is(err, staleToken) && !renewed:
			renewed = true
			continue
		}
		c.budget.pause(c.clock.Now().Add(c.backoff.NextBackOff()))
		if !is(err, transient) || attempt >= maxAttempts {
			c.trouble = err
			return nil, err
		}
	}
}

func (c *client) attempt(ctx context.Context, method, path string, args url.Values) (*page, error) {
	if err := c.authorize(ctx); err != nil {
		return nil, err
	}
	if err := c.takeTurn(ctx); err != nil {
		return nil, err
	}
	response, err := c.send(ctx, method, path, args)
	if err != nil {
		return nil, networkError(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponseBytes+1))
	switch {
	case err != nil:
		return nil, networkError(err)
	case len(body) > maxResponseBytes:
		return nil, failf(badRequest, "the response is larger than %d MiB", maxResponseBytes>>20)
	}
	if err := classify(response.StatusCode, response.Header, body); err != nil {
		if is(err, staleToken) {
			c.token = ""
		}
		return nil, err
	}
	p, err := decodePage(body)
	if err != nil {
		return nil, &readError{transient, err}
	}
	return p, nil
}

func (c *client) send(ctx context.Context, method, path string, args url.Values) (*http.Response, error) {
	// Without raw_json, the ">" of a quotation arrives as an entity.
	address := strings.TrimRight(c.cfg.APIURL, "/") + path + "?raw_json=1"
	var form io.Reader
	if method == http.MethodPost {
		form = strings.NewReader(args.Encode())
	} else {
		address += "&" + args.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, method, address, form)
	if err != nil {
		return nil, err
	}
	if form != nil {
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	return c.http.Do(request)
}

func (c *client) takeTurn(ctx context.Context) error {
	if err := c.waitUntil(ctx, c.budget.next); err != nil {
		return err
	}
	c.budget.spend(c.clock.Now())
	return nil
}

// networkError drops the address, which can hold a hundred ids.
func networkError(err error) error {
	if withAddress, ok := errors.AsType[*url.Error](err); ok {
		err = withAddress.Err
	}
	return failf(transient, "no answer: %w", err)
}
