package reddittest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	pageSize = 100
	// Listings and searches end after this many items, hidden ones included.
	listingSize = 1000
	searchSize  = 250
	// A thread's page holds this many comments, this deep.
	treeSize  = 500
	treeDepth = 10
)

func (s *Server) serveListing(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("subreddit")
	sub := s.subreddits[strings.ToLower(name)]
	switch {
	case sub == nil:
		http.Redirect(w, r, "/subreddits/search.json?q="+name, http.StatusFound)
	case sub.refusal != "":
		writeRefusal(w, sub.refusal)
	case r.PathValue("listing") == "comments":
		writePage(w, r, sub.comments, listingSize)
	default:
		writePage(w, r, sub.posts, listingSize)
	}
}

func (s *Server) serveSearch(w http.ResponseWriter, r *http.Request) {
	query := strings.ToLower(r.FormValue("q"))
	var found []*thing
	for _, post := range s.posts {
		if s.home(post).refusal == "" && strings.Contains(strings.ToLower(post.text()), query) {
			found = append(found, post)
		}
	}
	writePage(w, r, found, searchSize)
}

func writeRefusal(w http.ResponseWriter, reason string) {
	if reason == "banned" {
		writeError(w, http.StatusNotFound, reason)
	} else {
		writeError(w, http.StatusForbidden, reason)
	}
}

// writePage serves things newest first. An anchor that has left the listing gives an empty page.
func writePage(w http.ResponseWriter, r *http.Request, things []*thing, size int) {
	limit, err := strconv.Atoi(r.FormValue("limit"))
	if err != nil {
		limit = pageSize / 4
	}
	anchor := r.FormValue("after")
	var page [][]byte
	var last, after string
	for _, t := range slices.Backward(things[max(0, len(things)-size):]) {
		switch {
		case t.marker != "" || t.unlisted:
		case anchor == t.id:
			anchor = ""
		case anchor != "":
		case len(page) < min(limit, pageSize):
			page, last = append(page, t.encode(nil)), t.id
		default:
			after = last
		}
	}
	writeJSON(w, http.StatusOK, listing(page, after))
}

func listing(children [][]byte, after string) []byte {
	anchor := "null"
	if after != "" {
		anchor = strconv.Quote(after)
	}
	return slices.Concat([]byte(`{"kind":"Listing","data":{"after":`+anchor+`,"children":[`), bytes.Join(children, []byte(",")), []byte(`]}}`))
}

func (s *Server) serveInfo(w http.ResponseWriter, r *http.Request) {
	ids := strings.Split(r.FormValue("id"), ",")
	if len(ids) > pageSize {
		s.reject(w, "/api/info was asked for %d ids", len(ids))
		return
	}
	var found [][]byte
	for _, id := range ids {
		if t := s.things[id]; t != nil && s.home(t).refusal == "" {
			found = append(found, t.encode(nil))
		}
	}
	writeJSON(w, http.StatusOK, listing(found, ""))
}

func (s *Server) serveTree(w http.ResponseWriter, r *http.Request) {
	post := s.things["t3_"+r.PathValue("post")]
	if post == nil {
		writeError(w, http.StatusNotFound, "")
		return
	}
	if reason := s.home(post).refusal; reason != "" {
		writeRefusal(w, reason)
		return
	}
	top := post.replies
	if comment := s.things["t1_"+r.PathValue("comment")]; comment != nil {
		top = []*thing{comment}
	}
	tree := &treeWriter{room: treeSize}
	writeJSON(w, http.StatusOK, fmt.Appendf(nil, "[%s,%s]", listing([][]byte{post.encode(nil)}, ""), listing(tree.write(top, 0), "")))
}

func (s *Server) serveMoreChildren(w http.ResponseWriter, r *http.Request) {
	ids := strings.Split(r.FormValue("children"), ",")
	if len(ids) > pageSize || r.FormValue("api_type") != "json" {
		s.reject(w, "/api/morechildren was asked for %d ids with api_type %q", len(ids), r.FormValue("api_type"))
		return
	}
	var asked []*thing
	for _, id := range ids {
		if t := s.things["t1_"+id]; t != nil && t.post.id == r.FormValue("link_id") {
			asked = append(asked, t)
		}
	}
	tree := &treeWriter{room: pageSize, flat: true}
	writeJSON(w, http.StatusOK, fmt.Appendf(nil, `{"json":{"errors":[],"data":{"things":[%s]}}}`, bytes.Join(tree.write(asked, 0), []byte(","))))
}

// treeWriter encodes comments until it runs out of room or depth, and leaves stubs for the rest.
type treeWriter struct {
	room int
	// flat puts replies after their parent rather than inside it.
	flat bool
}

func (w *treeWriter) write(comments []*thing, depth int) [][]byte {
	var things [][]byte
	var left []string
	for _, c := range comments {
		switch {
		case !c.inTree():
		case depth == treeDepth:
			return [][]byte{stub(c.parent, []string{})}
		case w.room == 0:
			left = append(left, c.bareID())
		default:
			w.room--
			if replies := w.write(c.replies, depth+1); w.flat || replies == nil {
				things = append(append(things, c.encode(nil)), replies...)
			} else {
				things = append(things, c.encode(listing(replies, "")))
			}
		}
	}
	if left != nil {
		things = append(things, stub(comments[0].parent, left))
	}
	return things
}

// stub is "load more comments", or "continue this thread" when it has no children.
func stub(parent *thing, children []string) []byte {
	id := "_"
	if len(children) > 0 {
		id = children[0]
	}
	data := map[string]any{"id": id, "name": "t1_" + id, "count": len(children), "parent_id": parent.id, "children": children}
	encoded, _ := json.Marshal(map[string]any{"kind": "more", "data": data}) // Strings and integers always encode.
	return encoded
}
