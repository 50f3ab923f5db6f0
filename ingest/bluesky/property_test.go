package bluesky_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stancestream/stancestream/ingest/bluesky/blueskytest"
)

func TestMatchesTheTruthThroughFaultsAndRestarts(t *testing.T) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			h := newHarness(t)
			if seed%2 == 1 {
				h.UseSequenceNumbers()
			}
			h.start()
			users := &users{Server: h.Server, random: rand.New(rand.NewPCG(seed, 0))}
			faults := []func(){
				users.act,
				func() { h.Reorder(users.act) },
				func() { h.Repeat(10) },
				func() { h.SendRaw("{") },
				h.Disconnect,
				func() { h.SetFaults(blueskytest.Faults{APIStatus: http.StatusTooManyRequests}) },
				func() { h.SetFaults(blueskytest.Faults{}) },
				h.store.freeze,
				h.store.catchUp,
				h.drain,
				func() { h.stop(); users.act(); h.start() },
			}
			for range 4 {
				for _, i := range users.random.Perm(len(faults)) {
					users.act()
					faults[i]()
					h.clock.advance(time.Duration(users.random.IntN(120)) * time.Second)
				}
			}
			h.SetFaults(blueskytest.Faults{})
			h.store.catchUp()
			h.drain()

			var difference string
			defer func() { t.Log("last difference:", difference) }()
			h.runUntil("the store to match the truth", func() bool {
				difference = compare(h)
				return difference == ""
			})
		})
	}
}

// users write, edit and delete at random.
type users struct {
	*blueskytest.Server
	random *rand.Rand
	// Accounts numbered below this are closed.
	closed int
}

func (u *users) act() {
	for range 8 {
		account, text := fmt.Sprint("user", u.closed+u.random.IntN(20)), "Words"
		if u.random.IntN(8) == 0 {
			text = "Tesla"
		}
		posts := u.Posts()
		roll := u.random.IntN(100)
		if roll < 20 || len(posts) == 0 {
			u.Post(account, text)
			continue
		}
		switch post := posts[u.random.IntN(len(posts))]; {
		case post.Deleted:
		case roll < 85:
			u.Reply(account, post.ID, text)
		case roll < 91:
			u.Edit(post.ID, post.Text+" again")
		case roll < 99:
			u.Delete(post.ID)
		default:
			u.CloseAccount(fmt.Sprint("user", u.closed))
			u.closed++
		}
	}
}

// compare returns one difference between the store and the truth, or "".
func compare(h *harness) string {
	truth := map[string]blueskytest.Post{}
	for _, post := range h.Posts() {
		truth[post.ID] = post
	}
	required, topical := map[string]bool{}, map[string]bool{}
	for _, post := range truth {
		mentioned := false
		for turn, ok := post, true; ok; turn, ok = truth[turn.ParentID] {
			mentioned = mentioned || strings.Contains(turn.Text, "Tesla")
		}
		if !mentioned {
			continue
		}
		topical[post.ThreadID], required[post.ID] = true, true
		// A deleted ancestor cannot be fetched, and hides its own parent.
		for turn, ok := truth[post.ParentID]; ok && !turn.Deleted; turn, ok = truth[turn.ParentID] {
			required[turn.ID] = true
		}
		if !truth[post.ThreadID].Deleted {
			required[post.ThreadID] = true
		}
	}
	for _, got := range h.store.Comments() {
		want := truth[got.ID]
		delete(required, got.ID)
		if !topical[got.ThreadID] || got.ThreadID != want.ThreadID || got.ParentID != want.ParentID || !got.CreatedAt.Equal(want.CreatedAt) ||
			got.Deleted != want.Deleted || !got.Deleted && got.Text != want.Text {
			return fmt.Sprintf("got %+v, want %+v", got, want)
		}
	}
	for id := range required {
		return fmt.Sprintf("%+v is missing", truth[id])
	}
	return ""
}
