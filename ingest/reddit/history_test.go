package reddit_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/ingest/reddit/reddittest"
)

func (w *world) chain(parent string, depth int) (deepest string) {
	for range depth {
		parent = w.Reply(parent, "deeper")
	}
	return parent
}

func TestWholeTreeWithBothKindsOfStub(t *testing.T) {
	w := newWorld(t)
	post := w.Post("cars", "title", "")
	w.chain(post, 35)
	top := w.replies(post, 5500, 0)
	w.chain(top[3000], 35)
	w.replies(top[4000], 250, 0)
	w.Reply(top[5000], "under a deleted comment")
	w.Remove(top[5000], reddittest.Deleted)
	w.cfg.Threads = []string{post}
	w.run(2 * time.Minute)
	w.wantTruth()
	if got := len(w.Requests("/api/morechildren")); got < 50 || got > 60 {
		t.Errorf("%d calls for over 5,000 hidden comments, want 50 to 60", got)
	}
}

func TestStubThatResolvesToItselfEnds(t *testing.T) {
	w := newWorld(t)
	post := w.Post("cars", "title", "")
	last := w.replies(post, 501, 0)[500]
	w.cfg.Threads = []string{post}
	w.Inject(reddittest.Fault{Name: "endless stub", Path: "/api/morechildren", Respond: reddittest.JSON(
		`{"json":{"errors":[],"data":{"things":[{"kind":"more","data":{"count":1,"children":["` + last[3:] + `"]}}]}}}`)})
	w.run(10 * time.Minute)
	if got := len(w.Requests("/api/morechildren")); got != 1 {
		t.Errorf("%d calls for the stub, want 1", got)
	}
}

func TestSingleThreadIsKeptUpToDate(t *testing.T) {
	w := newWorld(t)
	post := w.Post("cars", "title", "")
	first := w.Reply(post, "first")
	w.cfg.Threads = []string{post, "t3_nothing"}
	w.Clock.After(10*time.Minute, func() { w.Reply(first, "second") })
	w.run(20 * time.Minute)
	w.wantTruth()
	w.wantState("thread "+post, stancestream.SourceOK)
	w.wantState("thread t3_nothing", stancestream.SourceParked)
	if got := len(w.Requests("/comments/" + post[3:])); got != 2 {
		t.Errorf("the thread was fetched %d times, want once more than it changed", got)
	}

	w.Clock.After(time.Minute, func() { w.Refuse("cars", "private") })
	w.run(10 * time.Minute)
	w.wantState("thread "+post, stancestream.SourceParked)
}

func TestSearchFindsPostsAndFollowsThem(t *testing.T) {
	w := newWorld(t)
	early := w.Post("cars", "My Tesla", "")
	w.chain(early, 15)
	w.cfg.Searches = []string{"tesla"}
	w.Clock.After(5*time.Minute, func() { w.Reply(w.Post("stocks", "Tesla's results", ""), "reply") })
	w.run(10 * time.Minute)
	w.wantTruth()

	// After a restart, the first post is followed although it has left the first page.
	for range 150 {
		w.Clock.Skip(time.Minute)
		w.Post("cars", "Another Tesla", "")
	}
	w.run(10 * time.Minute)
	w.Reply(early, "late")
	w.run(10 * time.Minute)
	w.wantTruth(w.wantGaps(0)...)

	other := w.Post("cars", "My bicycle", "")
	w.run(5 * time.Minute)
	if w.has(other) {
		t.Error("a post that does not match was emitted")
	}
}

func TestEarlierSinceBackfillsFurther(t *testing.T) {
	w := newWorld(t, "cars")
	var replies [][]string
	for range 6 {
		replies = append(replies, w.replies(w.Post("cars", "title", ""), 60, time.Second))
		w.Clock.Skip(day)
	}
	w.cfg.Since.Ago = 2*day + time.Hour
	w.run(5 * time.Minute)
	if !w.has(replies[4][0]) || w.has(replies[3][59]) {
		t.Error("backfill did not stop at --since")
	}
	w.cfg.Since.Ago = 7 * day
	w.run(5 * time.Minute)
	w.wantTruth(w.wantGaps(0)...)

	before := len(w.Requests("/r/cars/comments"))
	w.run(9 * time.Second)
	if got := len(w.Requests("/r/cars/comments")) - before; got != 1 {
		t.Errorf("%d requests after a restart, want one poll and no backfill", got)
	}
}

func TestBackfillBeyondTheListingSurvivesRestarts(t *testing.T) {
	w := newWorld(t, "cars")
	start := w.Clock.Now()
	w.Clock.Skip(time.Hour)
	for range 60 {
		w.replies(w.Post("cars", "title", ""), 25, time.Minute)
	}
	w.cfg.Since.At = start
	for range 6 {
		w.run(25 * time.Second)
	}
	w.wantTruth()
	if gap := w.wantGaps(1)[0]; !gap.From.Equal(start) || gap.Community != "cars" {
		t.Errorf("gap = %+v, want one in cars from %v", gap, start)
	}
}

func TestBrokenThreadDoesNotHoldUpOthers(t *testing.T) {
	w := newWorld(t)
	w.Reply(w.Post("cars", "Tesla", ""), "reply")
	broken := w.Post("cars", "Tesla", "")
	w.Reply(broken, "lost")
	w.cfg.Searches = []string{"tesla"}
	w.Inject(reddittest.Fault{Name: "broken thread", Path: "/comments/" + broken[3:], Respond: reddittest.Status(http.StatusInternalServerError)})
	w.run(time.Hour)
	gaps := w.wantGaps(1)
	if got := w.wantTruth(gaps...); got.InGaps != 1 || !strings.Contains(gaps[0].Reason, broken) {
		t.Errorf("%d comments lie in %+v, want 1 in a gap that names %s", got.InGaps, gaps, broken)
	}
}

func TestMissingAncestorsAreFetched(t *testing.T) {
	w := newWorld(t, "cars")
	deepest := w.chain(w.Post("cars", "title", ""), 12)
	w.Clock.Skip(10 * day)
	w.cfg.Since.Ago = time.Hour
	w.Clock.After(10*time.Minute, func() { w.Reply(deepest, "revived") })
	w.run(20 * time.Minute)
	w.wantTruth()
}

func TestAncestorThatRedditOmitsIsRarelyAskedFor(t *testing.T) {
	w := newWorld(t, "cars")
	w.pollEvery(time.Hour)
	parent := w.Reply(w.Post("cars", "title", ""), "parent")
	w.SetListed(parent, false)
	w.Reply(parent, "orphan")
	asked := 0
	w.Inject(reddittest.Fault{Name: "omitted", Path: "/api/info", Respond: func(rw http.ResponseWriter, r *http.Request) bool {
		if r.FormValue("id") != parent {
			return false
		}
		asked++
		return reddittest.JSON(`{"kind":"Listing","data":{"children":[]}}`)(rw, r)
	}})
	w.run(day)
	if asked < 2 || asked > 6 {
		t.Errorf("asked for the parent %d times in a day, want 2 to 6", asked)
	}
}
