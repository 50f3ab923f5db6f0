package jetstream

import (
	"errors"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/stancestream/stancestream"
)

// The protocol's limits on the parts of a post's address.
const (
	maxDIDBytes  = 2048
	maxRkeyBytes = 512
)

// PostURI returns the id of an account's post.
func PostURI(did, rkey string) string { return "at://" + did + "/" + PostCollection + "/" + rkey }

// SplitURI returns the account and record key in a post's id. ok is false for anything else.
func SplitURI(uri string) (did, rkey string, ok bool) {
	rest, hasScheme := strings.CutPrefix(uri, "at://")
	did, rkey, _ = strings.Cut(rest, "/"+PostCollection+"/")
	return did, rkey, hasScheme && isDID(did) && len(rkey) <= maxRkeyBytes && isIdentifier(rkey)
}

func isDID(did string) bool {
	return strings.HasPrefix(did, "did:") && len(did) <= maxDIDBytes && isIdentifier(did)
}

func isIdentifier(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool {
		alphanumeric := r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9'
		return !alphanumeric && !strings.ContainsRune(":._-~%", r)
	})
}

// DecodePosts reads an answer of app.bsky.feed.getPosts. It leaves out posts
// that cannot be read, as the server leaves out those that are gone.
func DecodePosts(body []byte, source string) ([]stancestream.Comment, error) {
	views := gjson.GetBytes(body, "posts")
	if !gjson.ValidBytes(body) || !views.IsArray() {
		return nil, errors.New("the answer is not a list of posts")
	}
	var posts []stancestream.Comment
	for _, view := range views.Array() {
		indexed := sighting{at: parseTime(view.Get("indexedAt").Str)}
		if post, err := decodePost(strings.Clone(view.Get("uri").Str), view.Get("record"), indexed, source); err == nil {
			posts = append(posts, *post)
		}
	}
	return posts, nil
}

// decodePost copies the strings that it takes from the record, so that a kept
// comment does not hold its whole event in memory.
func decodePost(uri string, record gjson.Result, seen sighting, source string) (*stancestream.Comment, error) {
	did, rkey, ok := SplitURI(uri)
	text := record.Get("text")
	if !ok || !record.IsObject() || text.Exists() && text.Type != gjson.String {
		return nil, errors.New("the post's record is missing or malformed")
	}
	post := &stancestream.Comment{
		Source:    source,
		ID:        uri,
		ThreadID:  uri,
		Author:    did,
		URL:       "https://bsky.app/profile/" + did + "/post/" + rkey,
		Text:      cleanCopy(text.Str),
		Language:  cleanCopy(record.Get("langs.0").Str),
		CreatedAt: seen.creationTime(rkey, record.Get("createdAt").Str),
	}
	if seen.edit {
		post.EditedAt = seen.at.UTC().Truncate(time.Millisecond)
	}
	if reply := record.Get("reply"); reply.Type != gjson.Null {
		post.ThreadID, post.ParentID = strings.Clone(reply.Get("root.uri").Str), strings.Clone(reply.Get("parent.uri").Str)
		for _, ancestor := range [...]string{post.ThreadID, post.ParentID} {
			if _, _, ok := SplitURI(ancestor); !ok || ancestor == uri {
				return nil, errors.New("the reply's root or parent is not another post")
			}
		}
	}
	if err := post.Validate(); err != nil {
		return nil, err
	}
	return post, nil
}

func cleanCopy(s string) string { return strings.Clone(strings.ToValidUTF8(s, "\uFFFD")) }
