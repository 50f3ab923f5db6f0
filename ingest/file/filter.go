package file

import (
	"slices"
	"time"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/config"
)

// Reasons in Batch.Dropped, beside ingest.DroppedBadRow.
const (
	DroppedCommunity = "other community"
	DroppedDate      = "outside the dates"
	DroppedUndated   = "no date to filter by"
	DroppedEvent     = "not a post"
)

type filter struct {
	communities  []string
	since, until time.Time
}

func newFilter(cfg config.Files) filter {
	now := time.Now()
	f := filter{since: cfg.Since.Resolve(now), until: cfg.Until.Resolve(now)}
	for _, community := range cfg.Communities {
		f.communities = append(f.communities, stancestream.CommunityKey(community))
	}
	slices.Sort(f.communities)
	return f
}

func (f *filter) excludesCommunity(community string) bool {
	if len(f.communities) == 0 {
		return false
	}
	_, listed := slices.BinarySearch(f.communities, stancestream.CommunityKey(community))
	return !listed
}

// apply returns the outcome of a comment that was read.
func (f *filter) apply(c *stancestream.Comment) outcome {
	switch {
	case f.excludesCommunity(c.Community):
		return outcome{dropped: DroppedCommunity}
	case f.since.IsZero() && f.until.IsZero():
	case c.CreatedAt.IsZero():
		return outcome{dropped: DroppedUndated}
	case c.CreatedAt.Before(f.since), !f.until.IsZero() && !c.CreatedAt.Before(f.until):
		return outcome{dropped: DroppedDate}
	}
	return outcome{comment: c}
}
