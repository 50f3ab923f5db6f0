// Package jetstream decodes Bluesky's Jetstream events, in the frozen format of
// the /subscribe endpoint, and the posts that app.bsky.feed.getPosts returns. It
// does no I/O, and its errors never quote the input.
package jetstream

import (
	"errors"
	"time"

	"github.com/tidwall/gjson"

	"github.com/stancestream/stancestream"
)

// PostCollection is the record type of posts and replies.
const PostCollection = "app.bsky.feed.post"

// MinTimeCursor divides the two kinds of cursor: from here up a cursor is a time
// in microseconds, and below it a sequence number.
const MinTimeCursor int64 = 1e15

// endOfTimeUS is the start of 2100, which no comment's time may reach.
const endOfTimeUS int64 = 4102444800e6

// Event is one message of the stream. Comment and Erasure are both nil for
// likes, identity events and everything else that concerns no post.
type Event struct {
	// TimeUS is when the server saw the event. It does not always rise.
	TimeUS int64
	// Seq is the event's sequence number on its host, or 0 if the host sends none.
	Seq     int64
	Comment *stancestream.Comment
	Erasure *stancestream.Erasure
}

// Decode reads one event, and gives its comment or erasure the named source.
// The comment passes Validate; its ReadAt and ExpiresAt are left zero.
func Decode(line []byte, source string) (Event, error) {
	if !gjson.ValidBytes(line) {
		return Event{}, errors.New("the event is not valid JSON")
	}
	var event Event
	var did, kind string
	var commit, account gjson.Result
	gjson.ParseBytes(line).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "did":
			did = value.Str
		case "kind":
			kind = value.Str
		case "time_us":
			event.TimeUS = value.Int()
		case "cursor":
			event.Seq = value.Int()
		case "commit":
			commit = value
		case "account":
			account = value
		}
		return true
	})
	if event.Seq < 0 || event.Seq >= MinTimeCursor {
		event.Seq = 0
	}
	switch {
	case kind == "" || !isDID(did):
		return Event{}, errors.New("not a Jetstream event: it needs a kind and a did")
	case event.TimeUS < MinTimeCursor || event.TimeUS >= endOfTimeUS:
		return Event{}, errors.New("the event's time_us is not a time in microseconds")
	case kind == "account" && isClosed(account):
		event.Erasure = &stancestream.Erasure{Source: source, Kind: stancestream.EraseAuthor, Key: did}
	case kind == "commit" && commit.Get("collection").Str == PostCollection:
		if err := event.readCommit(commit, did, source); err != nil {
			return Event{}, err
		}
	}
	return event, nil
}

// isClosed leaves out deactivated and suspended accounts: they come back, as in
// every move between hosts, and an erasure cannot be undone.
func isClosed(account gjson.Result) bool {
	status := account.Get("status").Str
	return !account.Get("active").Bool() && (status == "deleted" || status == "takendown")
}

func (e *Event) readCommit(commit gjson.Result, did, source string) (err error) {
	uri := PostURI(did, commit.Get("rkey").Str)
	if _, _, ok := SplitURI(uri); !ok {
		return errors.New("the post's rkey is missing or malformed")
	}
	seen := sighting{at: time.UnixMicro(e.TimeUS)}
	switch commit.Get("operation").Str {
	case "delete":
		e.Erasure = &stancestream.Erasure{Source: source, Kind: stancestream.EraseComment, Key: uri}
		return nil
	case "update":
		seen.edit = true
		fallthrough
	case "create":
		e.Comment, err = decodePost(uri, commit.Get("record"), seen, source)
		return err
	}
	return errors.New("the commit's operation is not create, update or delete")
}
