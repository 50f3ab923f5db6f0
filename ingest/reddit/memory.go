package reddit

import (
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/stancestream/stancestream"
)

const (
	// rememberedComments costs about 50 MB when full.
	rememberedComments = 200_000
	// afterUndatedEdits is later than any likely number of undated edits, at a millisecond each.
	afterUndatedEdits = 500 * time.Millisecond
)

// sent is the version of a comment that was last emitted.
type sent struct {
	thread           string
	textHash         uint64
	editedAt, readAt time.Time
	deleted          bool
	// unchecked means that the store may hold a version which outranks this
	// one, from an earlier run or since forgotten.
	unchecked bool
	// outranked means that it does, but has let its text expire and no longer shows it.
	outranked bool
}

func versionOf(c *stancestream.Comment) sent {
	return sent{thread: c.ThreadID, textHash: xxhash.Sum64String(c.Text), editedAt: c.EditedAt, readAt: c.ReadAt, deleted: c.Deleted}
}

// memory knows what this run has recently emitted.
type memory struct {
	*simplelru.LRU[string, sent]
	started time.Time
}

func newMemory(now time.Time) *memory {
	return &memory{LRU: newLRU[sent](rememberedComments), started: now}
}

func newLRU[V any](size int) *simplelru.LRU[string, V] {
	cache, _ := simplelru.NewLRU[string, V](size, nil) // Only a size below 1 fails.
	return cache
}

// sighting is how a read compares with what was last emitted.
type sighting int

const (
	firstSeen sighting = iota
	changed
	unchanged
	// outdated is an old copy from one of Reddit's caches.
	outdated
)

// compare also sets c.EditedAt so that the newest text has the highest
// revision. Reddit gives no time to an edit in the first three minutes, nor
// where `edited` is just true. Such an edit is dated a millisecond after the
// version that it replaces, which stays below any later time in Reddit's whole seconds.
func (m *memory) compare(c *stancestream.Comment) sighting {
	last, known := m.Get(c.ID)
	stated := later(c.EditedAt, c.CreatedAt)
	switch {
	case !known:
		return firstSeen
	case last.deleted && c.Deleted:
		return unchanged
	case c.Deleted:
		return changed
	case last.deleted, last.editedAt.Truncate(time.Second).After(stated):
		return outdated
	case c.EditedAt.After(last.editedAt):
		return changed
	case last.outranked:
		c.EditedAt = stated.Add(afterUndatedEdits)
		return changed
	case xxhash.Sum64String(c.Text) == last.textHash:
		c.EditedAt = last.editedAt
		return unchanged
	}
	c.EditedAt = later(last.editedAt, stated).Add(time.Millisecond)
	return changed
}

func (m *memory) record(c *stancestream.Comment) {
	version := versionOf(c)
	if last, known := m.Peek(c.ID); known {
		version.unchecked = last.unchecked
	} else {
		version.unchecked = !c.CreatedAt.After(m.started) || m.Len() == rememberedComments
	}
	m.Add(c.ID, version)
}

// readSince reports whether the comment is known to be gone, or was emitted at or after t.
func (m *memory) readSince(id string, t time.Time) bool {
	last, known := m.Peek(id)
	return known && (last.deleted || !last.readAt.Before(t))
}
