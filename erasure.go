package stancestream

// ErasureKind says what an erasure's key names.
type ErasureKind string

// An erased comment stays in its tree as a tombstone, as do an erased author's
// comments. An erased thread vanishes whole.
const (
	EraseComment ErasureKind = "comment"
	EraseAuthor  ErasureKind = "author"
	EraseThread  ErasureKind = "thread"
)

// Erasure is a deletion that needs no thread. It is permanent, and also covers
// comments that arrive after it.
type Erasure struct {
	Source string
	Kind   ErasureKind
	// Key is a comment id, a thread id or an author. Sources give an author's
	// plain name, which ingestion replaces with its hash.
	Key string
}
