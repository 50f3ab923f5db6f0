package reddit

import (
	"slices"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	firstHold   = 10 * time.Minute
	longestHold = 24 * time.Hour
	holdGrowth  = 4
)

type hold struct {
	until  time.Time
	length time.Duration
}

// holds keeps ids from being asked for again and again: those that Reddit
// leaves out without saying why, and those that the store has yet to catch up with.
type holds struct{ ids *simplelru.LRU[string, hold] }

func newHolds(size int) holds { return holds{newLRU[hold](size)} }

// extend holds an id back, for longer each time in a row.
func (h holds) extend(id string, now time.Time) {
	length := firstHold
	if last, known := h.ids.Peek(id); known && now.Sub(last.until) < longestHold {
		length = min(last.length*holdGrowth, longestHold)
	}
	h.ids.Add(id, hold{until: now.Add(length), length: length})
}

func (h holds) has(id string, now time.Time) bool {
	last, _ := h.ids.Peek(id)
	return last.until.After(now)
}

func (h holds) list(now time.Time) []string {
	return slices.DeleteFunc(h.ids.Keys(), func(id string) bool { return !h.has(id, now) })
}
