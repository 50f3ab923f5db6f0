// Package tree keeps one thread's reply tree and says which chains have changed.
// Whatever the order and repetition of its input, it ends with the same chains
// and versions. It does no I/O.
package tree

import (
	"iter"

	"github.com/stancestream/stancestream"
)

// nodeOverhead approximates a node's memory beside its strings.
const nodeOverhead = 500

// Tree is one thread. It is not safe for concurrent use, but never changes a
// comment, so chains may be read while it goes on.
type Tree struct {
	threadID string
	nodes    map[string]*node
	// replies is keyed by parent id, whether or not the parent has arrived.
	replies map[string][]*node
	changed []*node
	// all is in order of arrival.
	all    []*node
	digest uint64
	bytes  int
	cycle  string
}

type node struct {
	comment  *stancestream.Comment
	revision uint64
	changed  bool
	ancestry
}

// New returns an empty tree.
func New(threadID string) *Tree {
	return &Tree{threadID: threadID, nodes: map[string]*node{}, replies: map[string][]*node{}}
}

// Put adds a comment, unless the tree holds a newer revision or a later read of it.
func (t *Tree) Put(c *stancestream.Comment, revision uint64) {
	n := t.nodes[c.ID]
	if n == nil {
		n = &node{}
		t.nodes[c.ID], t.all = n, append(t.all, n)
		t.replies[c.ParentID] = append(t.replies[c.ParentID], n)
		t.bytes += nodeOverhead + len(c.ID) + len(c.ParentID) + len(c.URL)
	} else if revision < n.revision || revision == n.revision && !c.ReadAt.After(n.comment.ReadAt) {
		return
	}
	old, oldRevision := n.comment, n.revision
	n.comment, n.revision = c, revision
	t.digest += c.DigestTerm(revision)
	t.bytes += len(c.Text)
	if old != nil {
		t.digest -= old.DigestTerm(oldRevision)
		t.bytes -= len(old.Text)
		if revision == oldRevision && c.Expired == old.Expired {
			return
		}
	}
	if c.ID == t.threadID {
		t.ChangeAll()
	} else {
		t.change(n)
	}
}

// Erase makes a tombstone of the comment, if the tree holds it.
func (t *Tree) Erase(id string) {
	if n := t.nodes[id]; n != nil {
		tombstone := *n.comment
		tombstone.Erase()
		tombstone.Expired = false
		t.Put(&tombstone, stancestream.DeletedRevision)
	}
}

// change marks a subtree. It stops at a marked node, whose replies are marked already.
func (t *Tree) change(top *node) {
	for stack := []*node{top}; len(stack) > 0; {
		n := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; !n.changed {
			t.mark(n)
			stack = append(stack, t.replies[n.comment.ID]...)
		}
	}
}

func (t *Tree) mark(n *node) {
	n.changed, n.ancestry = true, ancestry{}
	t.changed = append(t.changed, n)
}

// ChangeAll makes Changes yield every comment.
func (t *Tree) ChangeAll() {
	for _, n := range t.all {
		if !n.changed {
			t.mark(n)
		}
	}
}

// Changes yields the chains that may have changed since it was last read to the end.
func (t *Tree) Changes() iter.Seq2[*stancestream.Chain, stancestream.Version] {
	return func(yield func(*stancestream.Chain, stancestream.Version) bool) {
		for _, n := range t.changed {
			if !yield(t.chain(n)) {
				return
			}
		}
		for _, n := range t.changed {
			n.changed = false
		}
		t.changed = nil
	}
}

// Chain returns the comment's chain, or nil if the tree does not hold it.
func (t *Tree) Chain(id string) *stancestream.Chain {
	if t.nodes[id] == nil {
		return nil
	}
	chain, _ := t.chain(t.nodes[id])
	return chain
}

// Digest is the sum of the comments' digest terms.
func (t *Tree) Digest() uint64 { return t.digest }

// Bytes estimates the tree's memory.
func (t *Tree) Bytes() int { return t.bytes }

// Cycle returns the id of a comment found to be its own ancestor, or "".
func (t *Tree) Cycle() string { return t.cycle }
