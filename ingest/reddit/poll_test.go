package reddit_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/ingest"
	"github.com/stancestream/stancestream/ingest/reddit/reddittest"
)

func TestNewestSeenCommentIsDeleted(t *testing.T) {
	w := newWorld(t, "cars")
	post := w.Post("cars", "title", "")
	newest := w.Reply(post, "soon gone")
	w.Clock.After(time.Minute, func() {
		w.Remove(newest, reddittest.Deleted)
		for range 3 {
			w.Reply(post, "new")
		}
	})
	w.run(15 * time.Minute)
	w.wantTruth(w.wantGaps(0)...)
}

func TestLateCommentBeneathSeenOnes(t *testing.T) {
	w := newWorld(t, "cars")
	late := w.replies(w.Post("cars", "title", ""), 20, time.Minute)[5]
	w.SetListed(late, false)
	w.Clock.After(5*time.Minute, func() { w.SetListed(late, true) })
	w.run(10 * time.Minute)
	w.wantTruth()
}

func TestBurstBetweenPolls(t *testing.T) {
	for burst, wantGaps := range map[int]int{350: 0, 1500: 1} {
		t.Run(fmt.Sprint(burst), func(t *testing.T) {
			w := newWorld(t, "cars")
			w.pollEvery(time.Hour)
			quiet, busy := w.Post("cars", "quiet", ""), w.Post("cars", "busy", "")
			for i := range burst {
				// Only the list of recent posts leads to the quiet thread's comments.
				thread := busy
				if i < 10 {
					thread = quiet
				}
				w.Clock.After(time.Minute+time.Duration(i)*time.Second, func() { w.Reply(thread, "new") })
			}
			w.run(90 * time.Minute)
			w.wantGaps(wantGaps)
			w.wantTruth()
		})
	}
}

func TestWhatOverflowLosesIsInItsGap(t *testing.T) {
	w := newWorld(t, "cars")
	old := w.Post("cars", "old", "")
	w.Clock.Skip(10 * day)
	w.run(time.Minute)
	w.replies(old, 5, time.Second)
	w.replies(w.Post("cars", "busy", ""), 1100, time.Second)
	w.run(10 * time.Minute)
	if got := w.wantTruth(w.wantGaps(1)...); got.InGaps != 5 {
		t.Errorf("%d comments lie in the gap, want 5", got.InGaps)
	}
}

func TestAnchorIsDeletedBetweenPages(t *testing.T) {
	w := newWorld(t, "cars")
	post := w.Post("cars", "title", "")
	w.run(time.Minute)
	w.replies(post, 250, time.Second)
	w.Inject(reddittest.Fault{Name: "vanished anchor", Path: "/r/cars/comments", Times: 2, Respond: reddittest.Before(func(r *http.Request) {
		if anchor := r.FormValue("after"); anchor != "" {
			w.Remove(anchor, reddittest.Deleted)
		}
	})})
	w.run(15 * time.Minute)
	w.wantTruth(w.wantGaps(0)...)
}

func TestRefusedSubredditsAreParked(t *testing.T) {
	w := newWorld(t, "open")
	refusals := map[string]string{"closed": "private", "gone": "banned", "risky": "quarantined"}
	for name, reason := range refusals {
		w.Refuse(name, reason)
	}
	refusals["typo"] = "no such subreddit"
	w.cfg.Subreddits = []string{"closed", "gone", "risky", "typo", "open"}
	w.Clock.After(5*time.Minute, func() { w.Reply(w.Post("open", "title", ""), "flows") })
	w.Clock.After(20*time.Minute, func() {
		w.wantTruth()
		for name, reason := range refusals {
			if h := w.health(name); h.State != stancestream.SourceParked || !strings.Contains(h.Reason, reason) {
				t.Errorf("health of %s = %+v, want it parked as %s", name, h, reason)
			}
			if got := len(w.Requests("/r/" + name)); got != 1 {
				t.Errorf("%d requests for the parked %s, want 1", got, name)
			}
		}
		w.Reply(w.Post("closed", "title", ""), "written behind closed doors")
		w.Refuse("closed", "")
	})
	w.run(40 * time.Minute)
	w.wantTruth()
	for _, name := range []string{"", "open", "closed"} {
		w.wantState(name, stancestream.SourceOK)
	}
	w.wantState("gone", stancestream.SourceParked)
}

func TestPollsFollowThePace(t *testing.T) {
	w := newWorld(t, "busy", "quiet")
	post := w.Post("busy", "title", "")
	w.Clock.Every(time.Second, func() { w.Reply(post, "more") })
	w.run(20 * time.Minute)
	busy, quiet := len(w.Requests("/r/busy/comments")), len(w.Requests("/r/quiet/comments"))
	if busy < 30 || quiet > 15 {
		t.Errorf("%d polls of the busy subreddit and %d of the quiet one, want at least 30 and at most 15", busy, quiet)
	}
}

func TestCheckpointsSurviveChangesToTheList(t *testing.T) {
	w := newWorld(t, "cars", "trucks")
	cars, trucks := w.Post("cars", "title", ""), w.Post("trucks", "title", "")
	w.run(time.Minute)
	w.replies(cars, 300, time.Second)
	w.replies(trucks, 300, time.Second)
	w.Clock.Skip(time.Hour)
	w.AddSubreddit("bikes")
	w.cfg.Subreddits = []string{"bikes", "Cars"}
	w.run(time.Minute)
	w.cfg.Subreddits = []string{"trucks"}
	w.run(time.Minute)
	w.wantTruth(w.wantGaps(0)...)
}

func TestUnreadableCheckpointIsReported(t *testing.T) {
	w := newWorld(t, "cars")
	w.Post("cars", "title", "")
	if err := w.recorder.Session().Emit(t.Context(), ingest.Batch{Cursor: "not a checkpoint"}); err != nil {
		t.Fatal(err)
	}
	w.run(time.Minute)
	w.wantTruth()
	if got := w.recorder.Totals().Problems; len(got) != 1 {
		t.Errorf("problems = %v, want one", got)
	}
}
