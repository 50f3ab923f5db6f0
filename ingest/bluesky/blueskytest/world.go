package blueskytest

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"time"
)

const postCollection = "app.bsky.feed.post"

// Post is the truth about a post. Its ids are at:// URIs and its author a DID.
type Post struct {
	ID, ParentID, ThreadID string
	Author, Text           string
	CreatedAt              time.Time
	// Deleted is also set when the account is closed.
	Deleted bool
}

type object = map[string]any

// logged is an event in the stream: raw if it was given so, else its fields.
type logged struct {
	timeUS int64
	fields object
	raw    []byte
}

func (e logged) encode(seq int, sequenced bool) []byte {
	if e.raw != nil {
		return e.raw
	}
	fields := maps.Clone(e.fields)
	if sequenced {
		fields["cursor"] = seq
	}
	line, _ := json.Marshal(fields) // Strings, numbers and times always encode.
	return line
}

// DID returns the identifier of the account with a short name, such as "ann".
func DID(account string) string { return "did:plc:" + account }

// Post starts a thread and returns the post's id.
func (s *Server) Post(account, text string) string { return s.Reply(account, "", text) }

// Reply answers a post and returns the reply's id.
func (s *Server) Reply(account, parentID, text string) string {
	var threadID string
	s.locked(func() {
		if parentID != "" {
			threadID = s.posts[parentID].ThreadID
		}
	})
	return s.ReplyWithRoot(account, parentID, threadID, text)
}

// ReplyWithRoot is Reply by a client that names any parent and root it likes.
func (s *Server) ReplyWithRoot(account, parentID, rootID, text string) (id string) {
	s.locked(func() {
		timeUS := s.tick()
		id = "at://" + DID(account) + "/" + postCollection + "/" + recordKey(timeUS)
		s.posts[id] = &Post{
			ID: id, ParentID: parentID, ThreadID: cmp.Or(rootID, id), Author: DID(account), Text: text,
			CreatedAt: time.UnixMicro(timeUS).UTC().Truncate(time.Millisecond),
		}
		s.commit("create", s.posts[id])
	})
	return id
}

// Edit replaces a post's text.
func (s *Server) Edit(id, text string) {
	s.locked(func() {
		s.lastUS += time.Millisecond.Microseconds() // Revisions are told apart by the millisecond.
		s.posts[id].Text = text
		s.commit("update", s.posts[id])
	})
}

// Delete deletes a post.
func (s *Server) Delete(id string) {
	s.locked(func() {
		s.posts[id].Deleted = true
		s.commit("delete", s.posts[id])
	})
}

// CloseAccount deletes an account, and with it all its posts.
func (s *Server) CloseAccount(account string) {
	s.locked(func() {
		for _, post := range s.posts {
			post.Deleted = post.Deleted || post.Author == DID(account)
		}
		s.publish(s.newEvent(DID(account), "account", object{"did": DID(account), "active": false, "status": "deleted"}))
	})
}

// SendRaw puts any text into the stream, such as a malformed or recorded event.
func (s *Server) SendRaw(line string) {
	s.locked(func() { s.publish(logged{timeUS: s.tick(), raw: []byte(line)}) })
}

// Repeat sends the last n events again.
func (s *Server) Repeat(n int) {
	s.locked(func() { s.log = append(s.log, s.log[max(0, len(s.log)-n):]...) })
}

// Reorder sends the events of act last first, so that their times fall.
func (s *Server) Reorder(act func()) {
	s.withhold(act, func() {
		slices.Reverse(s.withheld)
		s.log = append(s.log, s.withheld...)
	})
}

// Unstreamed leaves the events of act out of the stream, like those of long ago.
// Their posts can still be fetched.
func (s *Server) Unstreamed(act func()) { s.withhold(act, func() {}) }

func (s *Server) withhold(act, release func()) {
	s.locked(func() { s.withheld = []logged{} })
	act()
	s.locked(func() {
		release()
		s.withheld = nil
	})
}

// Posts returns every post ever made, ordered by id.
func (s *Server) Posts() (posts []Post) {
	s.locked(func() {
		for _, id := range slices.Sorted(maps.Keys(s.posts)) {
			posts = append(posts, *s.posts[id])
		}
	})
	return posts
}

func (s *Server) tick() int64 {
	s.lastUS = max(s.lastUS+1, s.clock.Now().UnixMicro())
	return s.lastUS
}

func (s *Server) newEvent(did, kind string, body object) logged {
	timeUS := s.tick()
	return logged{timeUS: timeUS, fields: object{"did": did, "time_us": timeUS, "kind": kind, kind: body}}
}

func (s *Server) publish(event logged) {
	if s.withheld != nil {
		s.withheld = append(s.withheld, event)
	} else {
		s.log = append(s.log, event)
	}
}

func (s *Server) commit(operation string, post *Post) {
	body := object{"operation": operation, "collection": postCollection, "rkey": path.Base(post.ID)}
	if operation != "delete" {
		body["record"] = post.record()
	}
	s.publish(s.newEvent(post.Author, "commit", body))
}

func (p *Post) record() object {
	record := object{"$type": postCollection, "text": p.Text, "createdAt": p.CreatedAt, "langs": []string{"en"}}
	if p.ParentID != "" {
		record["reply"] = object{"parent": object{"uri": p.ParentID}, "root": object{"uri": p.ThreadID}}
	}
	return record
}

// recordKey spells a time as the protocol's timestamp identifier.
func recordKey(timeUS int64) string {
	var key [13]byte
	for i, bits := len(key)-1, timeUS<<10; i >= 0; i, bits = i-1, bits>>5 {
		key[i] = "234567abcdefghijklmnopqrstuvwxyz"[bits&31]
	}
	return string(key[:])
}
