// Package archive decodes the records of Reddit dumps and ConvoKit corpora. Its
// functions take one valid JSON object, and their errors never quote it.
package archive

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/ingest"
)

const (
	redditSite    = "https://www.reddit.com"
	postPrefix    = "t3_"
	commentPrefix = "t1_"
	// moderatorMarker replaces the body of a post whose title stays public.
	moderatorMarker = "[removed]"
	closedAccount   = "[deleted]"

	// Numbers outside this range, such as an edited of true or a turn's rank, are not times.
	minEpoch, maxEpoch = 1e8, 1e10
)

// redditEntities are the only three that Reddit escapes. Decoding more would
// spoil an address such as "?a=1&copy=2" in a dump that is not escaped.
var redditEntities = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")

// Decoder turns records into the comments of one source.
type Decoder struct {
	Source string
	// KeepEntities leaves "&gt;" as it is.
	KeepEntities bool
	// Titles holds a ConvoKit corpus's titles by conversation.
	Titles map[string]string
}

// IsReddit reports whether object is a post or a comment of a Reddit dump.
func IsReddit(object []byte) bool {
	has := func(key string) bool { return gjson.GetBytes(object, key).Exists() }
	return has("id") && has("created_utc") && !has("text") &&
		(has("link_id") && has("body") || has("title") && (has("selftext") || has("num_comments") || has("permalink")))
}

// Subreddit finds a record's subreddit without decoding or checking the rest.
func Subreddit(record []byte) string { return gjson.GetBytes(record, "subreddit").Str }

type redditRecord struct {
	id, linkID, parentID, subreddit, author, distinguished, permalink string
	title, body, created, edited                                      gjson.Result
	deletedLater                                                      bool
}

func readReddit(object []byte) (r redditRecord) {
	gjson.ParseBytes(object).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id":
			r.id = scalar(value)
		case "link_id":
			r.linkID = scalar(value)
		case "parent_id":
			r.parentID = scalar(value)
		case "subreddit":
			r.subreddit = value.Str
		case "author":
			r.author = value.Str
		case "distinguished":
			r.distinguished = value.Str
		case "permalink":
			r.permalink = value.Str
		case "title":
			r.title = value
		case "body", "selftext":
			r.body = value
		case "created_utc":
			r.created = value
		case "edited":
			r.edited = value
		case "_meta":
			r.deletedLater = value.Get("was_deleted_later").Bool()
		}
		return true
	})
	return r
}

// Reddit decodes a post or a comment of a Pushshift, Arctic Shift or BigQuery dump.
func (d *Decoder) Reddit(object []byte) (stancestream.Comment, error) {
	r := readReddit(object)
	c := stancestream.Comment{Source: d.Source, Community: r.subreddit, Author: r.author, CreatedAt: epoch(r.created), EditedAt: epoch(r.edited)}
	switch {
	case r.id == "":
		return c, errors.New("the record has no id")
	case r.linkID != "" && r.body.Exists():
		c.ID, c.ThreadID = fullname(commentPrefix, r.id), fullname(postPrefix, r.linkID)
		c.ParentID = parentFullname(r.parentID, c.ThreadID)
	case r.title.Exists():
		c.ID = fullname(postPrefix, r.id)
		c.ThreadID = c.ID
	default:
		return c, errors.New("the record is neither a post, with a title, nor a comment, with a link_id and a body")
	}
	c.URL = redditURL(r.permalink, &c)
	d.setRedditText(&c, r.title.Str, r.body.Str, r.distinguished)
	if r.deletedLater {
		c.Erase()
	}
	return c, c.Validate()
}

func (d *Decoder) setRedditText(c *stancestream.Comment, title, body, distinguished string) {
	if title != "" && strings.TrimSpace(body) == moderatorMarker {
		body = ""
	}
	if stancestream.IsRemovalMarker(body) || stancestream.IsRemovalMarker(title) {
		c.Erase()
		return
	}
	if c.Author == closedAccount {
		c.Author = ""
	}
	if c.Text = joinTitle(title, body); !d.KeepEntities {
		c.Text = redditEntities.Replace(c.Text)
	}
	c.Boilerplate = ingest.IsRedditBoilerplate(c.Author, distinguished, c.Text)
}

func joinTitle(title, body string) string {
	switch {
	case title == "":
		return body
	case strings.TrimSpace(body) == "":
		return title
	}
	return title + "\n\n" + body
}

func fullname(prefix, id string) string { return prefix + strings.TrimPrefix(id, prefix) }

func parentFullname(parentID, threadID string) string {
	switch {
	case parentID == "" || postPrefix+parentID == threadID:
		return threadID
	case strings.HasPrefix(parentID, postPrefix):
		return parentID
	}
	return fullname(commentPrefix, parentID)
}

// redditURL builds an address for the older records, which have no permalink.
func redditURL(permalink string, c *stancestream.Comment) string {
	if strings.HasPrefix(permalink, "/") {
		return redditSite + permalink
	}
	post := redditSite + "/comments/" + strings.TrimPrefix(c.ThreadID, postPrefix)
	if c.ParentID == "" {
		return post
	}
	return post + "/_/" + strings.TrimPrefix(c.ID, commentPrefix)
}

// scalar returns a string, or a number as written.
func scalar(value gjson.Result) string {
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.Str
}

// epoch reads seconds since 1970 from a number or a string. Anything else is an absent time.
func epoch(value gjson.Result) time.Time {
	if seconds := value.Float(); seconds >= minEpoch && seconds < maxEpoch {
		return time.UnixMilli(int64(math.Round(seconds * 1000))).UTC()
	}
	return time.Time{}
}
