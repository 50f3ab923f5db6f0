package reddit_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/ingest"
	"github.com/stancestream/stancestream/ingest/ingesttest"
	"github.com/stancestream/stancestream/ingest/reddit/reddittest"
)

func TestRemovalMarkers(t *testing.T) {
	for _, marker := range []string{reddittest.Deleted, reddittest.Removed, reddittest.RemovedByReddit} {
		t.Run(marker, func(t *testing.T) {
			w := newWorld(t, "cars")
			post := w.Post("cars", "title", "body")
			seen, unseen := w.Reply(post, "secret"), w.Reply(post, "secret")
			w.Reply(seen, "reply")
			w.Reply(unseen, "reply")
			w.Remove(unseen, marker)
			w.Clock.After(time.Hour, func() {
				w.Remove(seen, marker)
				w.Remove(post, marker)
			})
			w.run(4 * time.Hour)
			w.wantTruth()
		})
	}
}

func TestMarkerTypedAsAJokeErasesNothing(t *testing.T) {
	w := newWorld(t, "cars")
	post := w.Post("cars", "title", reddittest.Deleted)
	joke := w.Reply(post, reddittest.Deleted)
	w.Reply(post, reddittest.Removed)
	w.Clock.After(time.Hour, func() { w.Edit(joke, "only joking") })
	w.run(4 * time.Hour)
	w.wantTruth()
}

// Twenty comments make sure that some new texts hash below the old ones.
func TestNewestTextWinsWithoutAnEditTime(t *testing.T) {
	for name, edit := range map[string]func(w *world, id, text string){
		"first three minutes": func(w *world, id, text string) { w.Edit(id, text) },
		"edited is true":      func(w *world, id, text string) { w.EditUndated(id, text) },
	} {
		for _, restart := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s, restart %t", name, restart), func(t *testing.T) {
				w := newWorld(t, "cars")
				w.pollEvery(time.Hour)
				ids := w.replies(w.Post("cars", "title", ""), 20, 0)
				w.Clock.After(time.Minute, func() {
					for _, id := range ids {
						edit(w, id, "corrected "+id)
						w.SetListed(id, false)
					}
				})
				if restart {
					w.run(30 * time.Second)
					w.Clock.Skip(time.Minute)
					w.run(6 * time.Hour)
				} else {
					w.run(11 * time.Minute)
				}
				w.wantTruth()

				// A later run renews that text without making it a new revision.
				before := w.stored(ids[0])
				w.run(2 * day)
				for _, id := range ids {
					if c := w.stored(id); !c.ExpiresAt.After(w.Clock.Now()) {
						t.Errorf("%s expired at %v", id, c.ExpiresAt)
					}
				}
				if after := w.stored(ids[0]); after.Revision() != before.Revision() {
					t.Errorf("the revision changed from %+v to %+v", before, after)
				}
			})
		}
	}
}

func TestTextIsConfirmedWhileTheThreadIsActive(t *testing.T) {
	w := newWorld(t, "cars")
	w.pollEvery(6 * time.Hour)
	w.cfg.ConfirmFor = config.Duration(5 * day)
	post := w.Post("cars", "title", "")
	reply := w.replies(post, 150, 0)[0]
	for hour := range 5 * 24 {
		w.Clock.After(time.Duration(hour+1)*time.Hour, func() {
			if left := w.stored(reply).ExpiresAt.Sub(w.Clock.Now()); left < 12*time.Hour {
				t.Errorf("the text has %v left at hour %d", left, hour)
			}
		})
	}
	w.Clock.After(8*day, func() {
		if c := w.stored(reply); c.ExpiresAt.After(w.Clock.Now()) {
			t.Errorf("the text is still confirmed, until %v", c.ExpiresAt)
		}
		w.Reply(reply, "revived")
	})
	w.run(8*day + 7*time.Hour)
	for _, id := range []string{post, reply} {
		if c := w.stored(id); !c.ExpiresAt.After(w.Clock.Now()) {
			t.Errorf("%s was not fetched again for a reply", id)
		}
	}
}

// expiringStore leaves expired comments out of a thread, as the real store does.
type expiringStore struct {
	ingest.Store
	clock ingest.Clock
}

func (s expiringStore) Thread(ctx context.Context, key stancestream.ThreadKey) ([]stancestream.Comment, error) {
	comments, err := s.Store.Thread(ctx, key)
	return slices.DeleteFunc(comments, func(c stancestream.Comment) bool { return c.ExpiresAt.Before(s.clock.Now()) }), err
}

func TestExpiredTextOfAnUndatedEditIsRestored(t *testing.T) {
	w := newWorld(t, "cars")
	w.pollEvery(time.Hour)
	w.store = expiringStore{w.recorder, w.Clock}
	edited := w.Reply(w.Post("cars", "title", ""), "first")
	w.Clock.After(time.Minute, func() { w.Edit(edited, "second") })
	w.run(time.Hour)
	for range 2 {
		w.Clock.Skip(3 * day)
		w.Reply(edited, "revived")
		w.run(3 * time.Hour)
		if c := w.stored(edited); c.Text != "second" || !c.ExpiresAt.After(w.Clock.Now()) {
			t.Errorf("got %+v, want its second text, unexpired", c)
		}
	}
}

// watchedStore counts queries, and can fail them.
type watchedStore struct {
	ingest.Store
	queries int
	err     error
}

func (s *watchedStore) Missing(ctx context.Context, source string, now time.Time, skip []string, limit int) ([]string, error) {
	s.queries++
	ids, err := s.Store.Missing(ctx, source, now, skip, limit)
	return ids, errors.Join(err, s.err)
}

func (s *watchedStore) Due(ctx context.Context, source string, readBefore, activeSince time.Time, limit int) ([]string, error) {
	s.queries++
	ids, err := s.Store.Due(ctx, source, readBefore, activeSince, limit)
	return ids, errors.Join(err, s.err)
}

func TestStoreIsAskedRarely(t *testing.T) {
	w := newWorld(t, "cars")
	store := &watchedStore{Store: w.recorder}
	w.store = store
	post := w.Post("cars", "title", "")
	w.Clock.Every(time.Minute, func() { w.Reply(post, "more") })
	w.run(3 * time.Hour)
	if store.queries > 10 {
		t.Errorf("%d queries in three hours, want at most 10", store.queries)
	}
}

func TestFailingStoreDoesNotStopPolling(t *testing.T) {
	w := newWorld(t, "cars")
	w.store = &watchedStore{Store: w.recorder, err: errors.New("connection refused")}
	w.Clock.After(10*time.Minute, func() { w.Post("cars", "title", "") })
	w.run(15 * time.Minute)
	w.wantTruth()
	if len(w.recorder.Totals().Problems) == 0 {
		t.Error("the store's failure was not reported")
	}
}

func TestLaggingStoreCausesNoRepeats(t *testing.T) {
	w := newWorld(t, "cars")
	w.pollEvery(time.Hour)
	post := w.Post("cars", "title", "")
	w.Clock.Skip(10 * day)
	w.cfg.Since.Ago = time.Hour
	w.replies(post, 50, 0)
	w.Clock.Skip(10 * time.Minute)
	w.run(5 * time.Second)

	// From here on the store shows the replies, long unread, and never their post.
	frozen := &ingesttest.Recorder{}
	var replies []stancestream.Comment
	for _, c := range w.recorder.Comments() {
		if c.ID != post {
			replies = append(replies, c)
		}
	}
	if err := frozen.Session().Emit(t.Context(), ingest.Batch{Comments: replies}); err != nil {
		t.Fatal(err)
	}
	w.store = frozen
	w.Clock.Skip(40 * time.Hour)
	before := len(w.Requests("/api/info"))
	w.run(7 * time.Hour)
	if got := len(w.Requests("/api/info")) - before; got < 1 || got > 2 {
		t.Errorf("%d reads by id, want one for the post and at most one for the replies", got)
	}
}
