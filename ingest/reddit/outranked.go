package reddit

import (
	"context"
	"slices"
	"time"

	"github.com/stancestream/stancestream"
)

// longestUsualLag is how long the store may go without a sent comment before that is looked into.
const longestUsualLag = 10 * time.Minute

// doubt is told of a comment that the store still asks for although it was
// sent. Either the store lags, or it ranks an earlier version above ours
// because the edit between them had no time and this run never saw it.
func (r *rereads) doubt(id string) {
	last, _ := r.memory.Peek(id)
	if last.unchecked && !last.deleted && r.clock.Now().Sub(last.readAt) > longestUsualLag && !slices.Contains(r.doubted[last.thread], id) {
		r.doubted[last.thread] = append(r.doubted[last.thread], id)
	}
}

// checkDoubted compares one thread's doubted comments with the store. Where
// the stored version wins, it goes into memory, and the comment is read again
// and dated after it.
func (r *rereads) checkDoubted(ctx context.Context) error {
	var thread string
	for thread = range r.doubted {
		break
	}
	comments, err := askStore(ctx, r.reader, func(ctx context.Context) ([]stancestream.Comment, error) {
		return r.store.Thread(ctx, stancestream.ThreadKey{Source: Name, ID: thread})
	})
	if err != nil {
		return err
	}
	stored := make(map[string]sent, len(comments))
	for i := range comments {
		stored[comments[i].ID] = versionOf(&comments[i])
	}
	for _, id := range r.doubted[thread] {
		ours, known := r.memory.Peek(id)
		if !known {
			continue
		}
		ours.unchecked = false
		switch theirs, shown := stored[id]; {
		case !shown:
			ours.outranked = true
			r.queue = append(r.queue, id)
		case theirs.editedAt.After(ours.editedAt), theirs.editedAt.Equal(ours.editedAt) && theirs.textHash != ours.textHash:
			ours = theirs
			r.queue = append(r.queue, id)
		}
		r.memory.Add(id, ours)
	}
	delete(r.doubted, thread)
	return nil
}
