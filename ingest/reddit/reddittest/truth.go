package reddittest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stancestream/stancestream"
)

// Comparison says how stored comments differ from the truth.
type Comparison struct {
	// Equal counts the posts and comments that are stored as they are on Reddit.
	Equal int
	// InGaps counts those that are absent, and were created inside a recorded gap.
	InGaps int
	// NeverShown counts those that were deleted before they were read, and that nothing stored replies to.
	NeverShown int
	// Wrong describes every other difference.
	Wrong []string
}

// Compare checks the place, time, text and deletion of everything ever posted.
func (s *Server) Compare(stored []stancestream.Comment, gaps []stancestream.Gap) Comparison {
	s.mu.Lock()
	defer s.mu.Unlock()
	var result Comparison
	wrong := func(format string, args ...any) { result.Wrong = append(result.Wrong, fmt.Sprintf(format, args...)) }
	byID, isAncestor := map[string]*stancestream.Comment{}, map[string]bool{}
	for i := range stored {
		c := &stored[i]
		if byID[c.ID] != nil || s.things[c.ID] == nil {
			wrong("%s is stored twice, or was never posted", c.ID)
		}
		byID[c.ID], isAncestor[c.ParentID], isAncestor[c.ThreadID] = c, true, true
	}
	for id, t := range s.things {
		switch c := byID[id]; {
		case c != nil && t.equals(c):
			result.Equal++
		case c != nil:
			wrong("%s is stored as %q (deleted: %t, parent %q), want %q (marker %q)", id, c.Text, c.Deleted, c.ParentID, t.text(), t.marker)
		case isAncestor[id]:
			wrong("%s is absent although its replies are stored", id)
		case t.marker != "":
			result.NeverShown++
		case slices.ContainsFunc(gaps, t.inside):
			result.InGaps++
		default:
			wrong("%s, created at %s, is absent and in no gap", id, t.created)
		}
	}
	slices.Sort(result.Wrong)
	return result
}

func (t *thing) equals(c *stancestream.Comment) bool {
	var parentID string
	if t.parent != nil {
		parentID = t.parent.id
	}
	return c.ThreadID == t.post.id && c.ParentID == parentID && c.Community == t.subreddit && c.CreatedAt.Equal(t.created) &&
		c.Text == t.text() && c.Deleted == (t.marker != "")
}

func (t *thing) inside(gap stancestream.Gap) bool {
	return (gap.Community == "" || strings.EqualFold(gap.Community, t.subreddit)) && !t.created.Before(gap.From) && !t.created.After(gap.To)
}
