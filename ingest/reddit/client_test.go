package reddit_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/ingest"
	"github.com/stancestream/stancestream/ingest/reddit/reddittest"
)

func TestFailureIsNeverAnEmptyPage(t *testing.T) {
	for name, respond := range map[string]reddittest.Response{
		"block page":       reddittest.HTML(http.StatusForbidden),
		"web page":         reddittest.HTML(http.StatusOK),
		"outage":           reddittest.Status(http.StatusServiceUnavailable),
		"cut connection":   reddittest.CutOff(),
		"other JSON":       reddittest.JSON(`{"message": "down for maintenance"}`),
		"long Retry-After": reddittest.TooManyRequests(10 * time.Minute),
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, "cars")
			post := w.Post("cars", "title", "")
			w.run(time.Minute)
			before := w.recorder.Totals().Cursor
			w.replies(post, 150, time.Second)

			lastReport := w.Clock.Now()
			w.recorder.OnBatch = func(batch ingest.Batch) error {
				if silence := w.Clock.Now().Sub(lastReport); silence > ingest.HealthInterval || len(batch.Health) == 0 {
					t.Errorf("health = %v after %v of silence", batch.Health, silence)
				}
				lastReport = w.Clock.Now()
				return nil
			}
			w.Inject(reddittest.Fault{Name: name, Path: "/r/", For: time.Hour, Respond: respond})
			w.Clock.After(55*time.Minute, func() {
				w.wantState("", stancestream.SourceFailing)
				w.wantState("cars", stancestream.SourceFailing)
				if got := w.recorder.Totals().Cursor; got != before {
					t.Errorf("the cursor moved from %s to %s", before, got)
				}
			})
			w.run(2 * time.Hour)
			w.wantState("", stancestream.SourceOK)
			w.wantState("cars", stancestream.SourceOK)
			w.wantTruth(w.wantGaps(0)...)
		})
	}
}

func TestOversizeResponseIsRefused(t *testing.T) {
	w := newWorld(t, "cars")
	w.Inject(reddittest.Fault{Name: "oversize", Path: "/r/cars/comments", Times: 1, Respond: reddittest.JSON(strings.Repeat(" ", 33<<20))})
	w.run(6 * time.Second)
	if got := w.health("cars"); got.State != stancestream.SourceFailing || !strings.Contains(got.Reason, "larger than") {
		t.Errorf("health = %+v, want it failing on the size", got)
	}
}

func TestRejectedCredentialsEndTheRun(t *testing.T) {
	for reason, answer := range map[string]string{
		"invalid_grant": `{"error": "invalid_grant"}`,
		"bad secret":    `{"error": "bad secret ` + reddittest.ClientSecret + `"}`,
		"unauthorized":  "",
	} {
		t.Run(reason, func(t *testing.T) {
			w := newWorld(t, "cars")
			if answer == "" {
				w.cfg.ClientSecret = "wrong-secret"
			} else {
				w.Inject(reddittest.Fault{Name: reason, Path: reddittest.TokenPath, Respond: reddittest.JSON(answer)})
			}
			err := w.try(time.Hour)
			if err == nil || !strings.Contains(err.Error(), reason) || strings.Contains(err.Error(), string(w.cfg.ClientSecret)) {
				t.Errorf("Run = %v, want the reason %q and not the secret", err, reason)
			}
			if got := len(w.Requests("/")); got != 1 {
				t.Errorf("%d requests, want 1", got)
			}
		})
	}
}

func TestLoginOutageIsRetried(t *testing.T) {
	w := newWorld(t, "cars")
	w.Post("cars", "title", "")
	for _, respond := range []reddittest.Response{reddittest.Status(http.StatusTooManyRequests), reddittest.HTML(http.StatusForbidden), reddittest.CutOff()} {
		w.Inject(reddittest.Fault{Name: "login outage", Path: reddittest.TokenPath, Times: 2, Respond: respond})
	}
	w.run(30 * time.Minute)
	w.wantTruth()
}

func TestTokenExpiresMidPoll(t *testing.T) {
	w := newWorld(t, "cars")
	w.replies(w.Post("cars", "title", ""), 250, 0)
	w.Inject(reddittest.Fault{Name: "revoked token", Path: "/r/cars/comments", Times: 2, Respond: reddittest.Before(func(r *http.Request) {
		if r.FormValue("after") != "" {
			w.RevokeTokens()
		}
	})})
	w.run(5 * time.Minute)
	w.wantTruth()
	if got := len(w.Requests(reddittest.TokenPath)); got != 2 {
		t.Errorf("%d token requests, want the first and one renewal", got)
	}
}

func TestTokenIsRenewedBeforeItExpires(t *testing.T) {
	w := newWorld(t, "cars")
	w.pollEvery(time.Hour)
	w.run(36*time.Hour - time.Minute)
	if tokens, polls := len(w.Requests(reddittest.TokenPath)), len(w.Requests("/r/")); tokens != 2 || polls != 72 {
		t.Errorf("%d tokens for %d polls, want 2 for 72, none of them repeated", tokens, polls)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	w := newWorld(t, "cars")
	w.Inject(reddittest.Fault{Name: "429", Path: "/r/", Times: 1, Respond: reddittest.TooManyRequests(5 * time.Minute)})
	w.run(10 * time.Minute)
	if polls := w.Requests("/r/"); polls[1].At.Sub(polls[0].At) < 5*time.Minute {
		t.Errorf("asked again after %v, want 5m", polls[1].At.Sub(polls[0].At))
	}
}

// crowdedWorld has more subreddits than the budget can poll.
func crowdedWorld(t *testing.T) *world {
	t.Helper()
	var subreddits []string
	for i := range 20 {
		subreddits = append(subreddits, fmt.Sprint("sub", i))
	}
	w := newWorld(t, subreddits...)
	w.pollEvery(time.Second)
	w.cfg.RequestsPerMinute = config.MaxRedditRequestsPerMinute
	return w
}

func TestBudgetHoldsAcrossRestarts(t *testing.T) {
	w := crowdedWorld(t)
	for _, life := range []time.Duration{100 * time.Millisecond, 700 * time.Millisecond, 7 * time.Second} {
		for range 20 {
			w.run(life)
		}
	}
	w.run(2 * time.Minute)
	if peak := w.PeakPerMinute(); peak < 90 || peak > 100 {
		t.Errorf("peak = %d requests a minute, want 90 to 100", peak)
	}
}

func TestRateLimitHeadersAreHonoured(t *testing.T) {
	w := crowdedWorld(t)
	w.SetQuota(50) // The server fails the test on a request beyond it.
	w.run(30 * time.Minute)
	if got := len(w.Requests("/r/")); got < 140 {
		t.Errorf("%d polls, want nearly all of the 150 allowed", got)
	}
}

func TestPollingLeavesRoomForTheRest(t *testing.T) {
	w := crowdedWorld(t)
	post := w.Post("sub0", "title", "")
	hidden := w.Reply(post, "only reached as an ancestor")
	w.SetListed(hidden, false)
	w.Reply(hidden, "reply")
	w.replies(post, 200, time.Minute)
	edited := w.Reply(post, "first")
	w.Clock.After(5*time.Minute, func() { w.Edit(edited, "second") })
	w.Clock.After(4*time.Minute, func() { w.SetListed(edited, false) })
	w.cfg.Since.Ago = day
	w.run(13 * time.Minute)
	w.wantTruth()
	if polls, all := len(w.Requests("/r/")), len(w.Requests("/")); polls < all*3/4 {
		t.Errorf("%d of %d requests were polls, want most", polls, all)
	}
}
