package stancestream

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/cespare/xxhash/v2"
)

const (
	// MaxAncestors is how many of a comment's nearest ancestors its chain holds, beside the post.
	MaxAncestors = 16
	// WholeChain is the reach of a verdict that would have read any further ancestor.
	WholeChain = math.MaxUint8
)

// Chain is all that a detector may know of a thread.
type Chain struct {
	Comment *Comment
	// Ancestors run from the parent up to the post. Deleted and expired ones have no text.
	Ancestors []*Comment
	// Depth is 1 for a post, 2 for a reply to it, and so on, as far as ancestors are known.
	Depth int
	// Incomplete says that an ancestor is missing or its text has expired.
	Incomplete bool
}

// Readable returns the ancestors that have something to say, nearest first.
func (c *Chain) Readable() []*Comment {
	readable := make([]*Comment, 0, len(c.Ancestors))
	for _, turn := range c.Ancestors {
		if strings.TrimSpace(turn.Text) != "" && !IsRemovalMarker(turn.Text) {
			readable = append(readable, turn)
		}
	}
	return readable
}

// Fingerprint identifies the input of a verdict that read the nearest reach
// readable ancestors, for a family of detectors. While it is unchanged, the
// model need not be asked again.
func (c *Chain) Fingerprint(target *Target, family string, reach uint8) uint64 {
	input := make([]byte, 0, 512)
	for _, part := range []string{target.Subject(), "\x00", target.Description, "\x00", target.Prompts(), "\x00", family} {
		input = append(input, part...)
	}
	for _, example := range target.Examples {
		input = append(input, "\x00"+example.Text+"\x00"+string(example.Stance)...)
	}
	readable := c.Readable()
	for _, turn := range append([]*Comment{c.Comment}, readable[:min(int(reach), len(readable))]...) {
		input = binary.LittleEndian.AppendUint64(append(append(input, 0), turn.ID...), turn.Revision())
	}
	return xxhash.Sum64(input)
}
