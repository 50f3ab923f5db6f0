package reddit

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// failure says what an error calls for.
type failure int

const (
	// transient failures are retried at once, with backoff.
	transient failure = iota
	// blocked is a refusal of the client as a whole, such as an HTML block page.
	blocked
	// refused is a refusal of one subreddit or thread.
	refused
	// staleToken calls for a new token.
	staleToken
	// badRequest concerns one request, which would fail again.
	badRequest
	// fatal ends the run.
	fatal
)

// readError is a failure with its kind. Its text never quotes a response's body.
type readError struct {
	kind failure
	err  error
}

func (e *readError) Error() string { return e.err.Error() }
func (e *readError) Unwrap() error { return e.err }

func failf(kind failure, format string, args ...any) error {
	return &readError{kind, fmt.Errorf(format, args...)}
}

func is(err error, kind failure) bool {
	e, ok := errors.AsType[*readError](err)
	return ok && e.kind == kind
}

// reasonForm admits Reddit's short reasons, such as "private" or "gold_only".
var reasonForm = regexp.MustCompile(`^[a-z_]{1,30}$`)

// classify returns the error that a response stands for, or nil.
func classify(status int, header http.Header, body []byte) error {
	reason := gjson.GetBytes(body, "reason").Str
	if !reasonForm.MatchString(reason) {
		reason = ""
	}
	isJSON := strings.Contains(header.Get("Content-Type"), "json")
	switch {
	case status == http.StatusOK:
		return nil
	case status == http.StatusUnauthorized:
		return failf(staleToken, "the access token was refused (HTTP 401)")
	case status == http.StatusForbidden && (!isJSON || header.Get("WWW-Authenticate") != ""):
		return failf(blocked, "this client is blocked by Reddit (HTTP 403); check that the app still has access, and that this network is allowed")
	case status == http.StatusForbidden, status == http.StatusUnavailableForLegalReasons:
		return failf(refused, "%s (HTTP %d)", cmp.Or(reason, "forbidden"), status)
	case status == http.StatusNotFound:
		return failf(refused, "%s (HTTP 404)", cmp.Or(reason, "not found"))
	case status/100 == 3 && strings.Contains(header.Get("Location"), "/subreddits/search"):
		return failf(refused, "no such subreddit; check its spelling")
	case status/100 == 3:
		return failf(blocked, "the request was redirected (HTTP %d); check reddit.api_url and reddit.token_url", status)
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return failf(transient, "%s (HTTP %d)", strings.ToLower(cmp.Or(http.StatusText(status), "server error")), status)
	}
	return failf(badRequest, "the request was rejected (HTTP %d)", status)
}
