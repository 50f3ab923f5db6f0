package file

import (
	"context"
	"errors"
	"fmt"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/ingest"
	"github.com/stancestream/stancestream/ingest/file/internal/plain"
	"github.com/stancestream/stancestream/ingest/file/internal/threads"
)

// maxComparedThreads bounds the queries spent on noticing that ids are being reused.
const maxComparedThreads = 20

var errIndexFull = errors.New("the index is full")

// earlierRuns joins a collection's files to what is already stored under its name.
type earlierRuns struct {
	// store is nil when there is none to ask.
	store    ingest.Store
	source   string
	index    *threads.Index
	problems []ingest.Problem

	// thread holds the comments of threadID, the last thread fetched.
	threadID string
	thread   map[string]*stancestream.Comment
	fetches  int
}

func (e *earlierRuns) load(ctx context.Context) error {
	if e.store == nil {
		return nil
	}
	err := e.store.Placements(ctx, e.source, func(id, parentID, threadID string) error {
		if !e.index.AddStored(id, parentID, threadID) {
			return errIndexFull
		}
		return nil
	})
	if err != nil && !errors.Is(err, errIndexFull) {
		return fmt.Errorf("list the stored comments of %s: %w", e.source, err)
	}
	return nil
}

// find returns the stored comment with the id, and whether there is one.
func (e *earlierRuns) find(ctx context.Context, id string) (*stancestream.Comment, bool, error) {
	threadID := e.index.StoredThread(id)
	if threadID != "" && threadID != e.threadID {
		comments, err := e.fetch(ctx, threadID)
		if err != nil {
			return nil, false, err
		}
		e.threadID, e.thread = threadID, make(map[string]*stancestream.Comment, len(comments))
		for i := range comments {
			e.thread[comments[i].ID] = &comments[i]
		}
		e.fetches++
	}
	stored, found := e.thread[id]
	return stored, found, nil
}

func (e *earlierRuns) fetch(ctx context.Context, threadID string) ([]stancestream.Comment, error) {
	comments, err := e.store.Thread(ctx, stancestream.ThreadKey{Source: e.source, ID: threadID})
	if err != nil {
		return nil, fmt.Errorf("read a stored thread of %s: %w", e.source, err)
	}
	return comments, nil
}

// compare looks, among the first rows whose ids are stored, for one that is
// another comment. That is an error if mustMatch is set, and otherwise a problem.
func (e *earlierRuns) compare(ctx context.Context, row *plain.Row, at threads.Line, mustMatch bool) error {
	if row.IsChange() || len(e.problems) > 0 || e.fetches >= maxComparedThreads {
		return nil
	}
	stored, found, err := e.find(ctx, row.ID)
	if !found || stored.Deleted || !stored.EditedAt.IsZero() || stored.Text == row.Text {
		return err
	}
	reason := fmt.Sprintf("the source %s already holds this id with other text; "+
		"give a different collection its own --source NAME, or an edited comment an edited_at", e.source)
	if mustMatch {
		return fmt.Errorf("%s: %s", at, reason)
	}
	e.problems = append(e.problems, ingest.Problem{Where: at.String(), Reason: reason})
	return nil
}

// complete returns a row's comment. An undated edit or deletion gets the details that only the store has.
func (e *earlierRuns) complete(ctx context.Context, row *plain.Row) (stancestream.Comment, error) {
	if !row.IsChange() || !row.Created.IsZero() || e.index.HasOriginal(row.ID) {
		return row.Comment(e.source), nil
	}
	stored, found, err := e.find(ctx, row.ID)
	if !found {
		return row.Comment(e.source), err
	}
	row.Fill(plain.Details{
		Created: plain.StampOf(stored.CreatedAt), Community: stored.Community, Author: stored.Author, URL: stored.URL, Language: stored.Language,
	})
	comment := row.Comment(e.source)
	if comment.Author == "" {
		comment.AuthorHash = stored.AuthorHash
	}
	return comment, nil
}

// move emits each thread again under its new id, and erases the old ids only
// once that is safe. A run that stops in between finds the same moves again.
func (e *earlierRuns) move(ctx context.Context, moves []threads.Move, out *output) error {
	if len(moves) == 0 {
		return nil
	}
	for _, move := range moves {
		comments, err := e.fetch(ctx, move.From)
		if err != nil {
			return err
		}
		for _, comment := range comments {
			comment.ThreadID = move.To
			if err := out.addExtra(ctx, outcome{comment: &comment}); err != nil {
				return err
			}
		}
	}
	if err := out.flush(ctx); err != nil {
		return err
	}
	for _, move := range moves {
		erasure := stancestream.Erasure{Source: e.source, Kind: stancestream.EraseThread, Key: move.From}
		if err := out.addExtra(ctx, outcome{erasure: &erasure}); err != nil {
			return err
		}
	}
	return nil
}
