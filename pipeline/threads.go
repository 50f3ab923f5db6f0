package pipeline

import (
	"context"
	"math"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/pipeline/tree"
	"github.com/stancestream/stancestream/sink"
)

const (
	cacheBytes      = 128 << 20
	threadOverhead  = 1 << 10
	outcomeOverhead = 600
	// cacheLifetime bounds how long expired text stays in memory.
	cacheLifetime = 10 * time.Minute
)

// outcomeKey names a comment's outcome for one target, within a thread.
type outcomeKey struct{ commentID, target string }

// thread is a reply tree with its outcomes, as stored or about to be.
type thread struct {
	key      stancestream.ThreadKey
	tree     *tree.Tree
	outcomes map[outcomeKey]*stancestream.Outcome
	// earlier holds verdicts under other definitions and detectors.
	earlier  map[outcomeKey][]*stancestream.Outcome
	loadedAt time.Time
	// bytes is what the cache has counted for it.
	bytes int
}

func (t *thread) put(c *stancestream.Comment, now time.Time) {
	revision := c.Revision()
	if !c.Deleted && !c.ExpiresAt.IsZero() && !c.ExpiresAt.After(now) {
		c.Text, c.Expired = "", true
	}
	t.tree.Put(c, revision)
}

// threadCache keeps recently changed threads. The store is the truth, so any may be dropped.
type threadCache struct {
	*simplelru.LRU[stancestream.ThreadKey, *thread]
	bytes int
}

func newThreadCache() *threadCache {
	cache := &threadCache{}
	// NewLRU fails only on a size below 1.
	cache.LRU, _ = simplelru.NewLRU(math.MaxInt, func(_ stancestream.ThreadKey, t *thread) { cache.bytes -= t.bytes })
	return cache
}

// keep adds or reweighs a thread. The newest stays even if it alone is over the budget.
func (c *threadCache) keep(t *thread) {
	c.Remove(t.key)
	t.bytes = threadOverhead + t.tree.Bytes() + outcomeOverhead*(len(t.outcomes)+len(t.earlier))
	c.Add(t.key, t)
	for c.bytes += t.bytes; c.bytes > cacheBytes && c.Len() > 1; {
		c.RemoveOldest()
	}
}

func (c *threadCache) dropStale() {
	for _, t := range c.Values() {
		if time.Since(t.loadedAt) > cacheLifetime {
			c.Remove(t.key)
		}
	}
}

// loadThreads reads threads with two queries. Every chain in them counts as changed.
func loadThreads(ctx context.Context, store *sink.Store, work sink.Work, keys []stancestream.ThreadKey) ([]*thread, error) {
	threads, byKey := make([]*thread, len(keys)), make(map[stancestream.ThreadKey]*thread, len(keys))
	for i, key := range keys {
		threads[i] = &thread{
			key: key, tree: tree.New(key.ID), loadedAt: time.Now(),
			outcomes: map[outcomeKey]*stancestream.Outcome{}, earlier: map[outcomeKey][]*stancestream.Outcome{},
		}
		byKey[key] = threads[i]
	}
	comments, err := store.Comments(ctx, keys)
	if err != nil {
		return nil, err
	}
	// Copies, so that one cached thread does not hold the whole result in memory.
	for _, stored := range comments {
		byKey[stored.Thread()].tree.Put(&stored.Comment, stored.Revision)
	}
	own, others, err := store.ThreadOutcomes(ctx, work, keys)
	for _, outcome := range own {
		byKey[outcome.Thread].outcomes[outcomeKey{outcome.CommentID, outcome.Target}] = &outcome
	}
	for _, outcome := range others {
		t, key := byKey[outcome.Thread], outcomeKey{outcome.CommentID, outcome.Target}
		t.earlier[key] = append(t.earlier[key], &outcome)
	}
	return threads, err
}
