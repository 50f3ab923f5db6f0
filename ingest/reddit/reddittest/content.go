package reddittest

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The markers that Reddit leaves in place of what is gone.
const (
	Deleted         = "[deleted]"
	Removed         = "[removed]"
	RemovedByReddit = "[ Removed by Reddit ]"
)

const (
	unflaggedEditWindow = 3 * time.Minute
	firstID             = 36 * 36 * 36 * 36
)

// thing is a post or a comment.
type thing struct {
	id, subreddit, author, title, body string
	post, parent                       *thing
	replies                            []*thing
	created                            time.Time
	// edited is false, true or a time in seconds, as Reddit sends it.
	edited       any
	commentCount int
	// marker is set once the thing is gone.
	marker   string
	unlisted bool
	// encoded caches the thing's fields as JSON, without the closing brace.
	encoded []byte
}

type subreddit struct {
	posts, comments []*thing
	refusal         string
}

// AddSubreddit creates an empty subreddit. Post does so too.
func (s *Server) AddSubreddit(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if key := strings.ToLower(name); s.subreddits[key] == nil {
		s.subreddits[key] = &subreddit{}
	}
}

// Refuse closes a subreddit as "private", "quarantined" or "banned". An empty reason opens it again.
func (s *Server) Refuse(name, reason string) {
	s.AddSubreddit(name)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.subreddits[strings.ToLower(name)].refusal = reason
}

// Post starts a thread now, and returns its fullname.
func (s *Server) Post(subreddit, title, body string) string {
	s.AddSubreddit(subreddit)
	s.mu.Lock()
	defer s.mu.Unlock()
	post := s.add("t3_", subreddit, body)
	post.title, post.post = title, post
	home := s.home(post)
	home.posts, s.posts = append(home.posts, post), append(s.posts, post)
	return post.id
}

// Reply comments on a post or a comment now, and returns the reply's fullname.
func (s *Server) Reply(parentID, body string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	parent := s.things[parentID]
	reply := s.add("t1_", parent.subreddit, body)
	reply.post, reply.parent = parent.post, parent
	parent.replies = append(parent.replies, reply)
	reply.post.commentCount++
	reply.post.encoded = nil
	home := s.home(reply)
	home.comments = append(home.comments, reply)
	return reply.id
}

func (s *Server) add(prefix, subreddit, body string) *thing {
	n := len(s.things)
	t := &thing{
		id: prefix + strconv.FormatInt(int64(firstID+n), 36), subreddit: subreddit, author: "user" + strconv.Itoa(n%997),
		body: body, created: s.Clock.Now().Truncate(time.Second), edited: false,
	}
	s.things[t.id] = t
	return t
}

func (s *Server) home(t *thing) *subreddit { return s.subreddits[strings.ToLower(t.subreddit)] }

func (s *Server) change(id string, apply func(*thing)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.things[id]; t.marker == "" {
		apply(t)
		t.encoded = nil
	}
}

// Edit replaces a body. As on Reddit, an edit in the first three minutes is not flagged.
func (s *Server) Edit(id, body string) {
	s.change(id, func(t *thing) {
		t.body = body
		if now := s.Clock.Now(); now.Sub(t.created) >= unflaggedEditWindow {
			t.edited = float64(now.Unix())
		}
	})
}

// EditUndated replaces a body and sets `edited` to true, as on Reddit's oldest items.
func (s *Server) EditUndated(id, body string) {
	s.change(id, func(t *thing) { t.body, t.edited = body, true })
}

// Remove takes a post or comment down, leaving one of the markers.
func (s *Server) Remove(id, marker string) {
	s.change(id, func(t *thing) {
		t.marker, t.body = marker, marker
		if marker == Deleted || marker == Removed && t.parent != nil {
			t.author = Deleted
		}
	})
}

// SetAuthor names an item's author. Deleted stands for a closed account.
func (s *Server) SetAuthor(id, author string) { s.change(id, func(t *thing) { t.author = author }) }

// SetListed hides an item from listings, or shows it again in its old place.
func (s *Server) SetListed(id string, listed bool) {
	s.change(id, func(t *thing) { t.unlisted = !listed })
}

func (t *thing) bareID() string { return t.id[len("t1_"):] }

func (t *thing) text() string {
	switch {
	case t.marker != "":
		return ""
	case t.parent != nil:
		return t.body
	case t.body == "":
		return t.title
	}
	return t.title + "\n\n" + t.body
}

// inTree is false for a deleted comment with nothing left beneath it.
func (t *thing) inTree() bool {
	return t.marker == "" || slices.ContainsFunc(t.replies, (*thing).inTree)
}

// encode writes the thing around its replies, which are "" or a listing.
func (t *thing) encode(replies []byte) []byte {
	if t.encoded == nil {
		fields := map[string]any{
			"id": t.bareID(), "name": t.id, "subreddit": t.subreddit, "author": t.author, "distinguished": nil, "edited": t.edited,
			"created_utc": json.Number(strconv.FormatInt(t.created.Unix(), 10) + ".0"),
			"permalink":   "/r/" + t.subreddit + "/comments/" + t.post.bareID() + "/_/" + t.bareID() + "/",
		}
		if t.parent == nil {
			fields["title"], fields["selftext"], fields["num_comments"] = t.title, t.body, t.commentCount
		} else {
			fields["body"], fields["link_id"], fields["parent_id"] = t.body, t.post.id, t.parent.id
		}
		data, _ := json.Marshal(fields) // Strings and finite numbers always encode.
		t.encoded = slices.Concat([]byte(`{"kind":"`+t.id[:2]+`","data":`), data[:len(data)-1])
	}
	if replies == nil {
		replies = []byte(`""`)
	}
	return slices.Concat(t.encoded, []byte(`,"replies":`), replies, []byte(`}}`))
}
