package reddit

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/ingest"
)

const (
	postPrefix = "t3_"
	// closedAccount stands in for the author of a deleted comment too.
	closedAccount   = "[deleted]"
	removedByMods   = "[removed]"
	removedByAdmins = "[ Removed by Reddit ]"
	// maxNesting is far beyond the ten levels that Reddit nests in one response.
	maxNesting = 100
)

var (
	errUnreadable = errors.New("the response is not a Reddit listing")
	fullnameForm  = regexp.MustCompile(`^t[13]_[a-z0-9]{1,13}$`)
)

// item is a post or a comment as Reddit showed it.
type item struct {
	stancestream.Comment
	// commentCount is a post's own count, which includes removed comments.
	commentCount int
}

// page is any response that holds items, with nested replies flattened.
type page struct {
	items []item
	// hidden lists the comments behind "load more comments" stubs, and
	// continued the comments whose replies are behind "continue this thread".
	hidden, continued []string
	after             string
	unreadable        int
}

// decodePage reads a listing, a thread or an answer of /api/morechildren. A
// bad item is counted and does not spoil the others.
func decodePage(body []byte) (*page, error) {
	if !json.Valid(body) {
		return nil, errUnreadable
	}
	var p page
	root := gjson.ParseBytes(body)
	var lists []gjson.Result
	switch {
	case root.IsArray():
		lists = root.Get("#.data.children").Array()
	case root.Get("kind").Str == "Listing":
		lists = append(lists, root.Get("data.children"))
		p.after = root.Get("data.after").Str
	case root.Get("json.errors.#").Int() == 0:
		lists = append(lists, root.Get("json.data.things"))
	}
	if len(lists) == 0 {
		return nil, errUnreadable
	}
	for _, things := range lists {
		if !things.IsArray() {
			return nil, errUnreadable
		}
		p.addThings(things, 0)
	}
	return &p, nil
}

func (p *page) addThings(things gjson.Result, depth int) {
	for _, thing := range things.Array() {
		switch kind := thing.Get("kind").Str; kind {
		case "more":
			p.addStub(thing.Get("data"))
		case "t1", "t3":
			f := readFields(thing.Get("data"))
			if it, ok := f.item(kind); ok {
				p.items = append(p.items, it)
			} else {
				p.unreadable++
			}
			if replies := f.replies.Get("data.children"); replies.IsArray() && depth < maxNesting {
				p.addThings(replies, depth+1)
			}
		}
	}
}

func (p *page) addStub(stub gjson.Result) {
	children := stub.Get("children").Array()
	for _, child := range children {
		if id := "t1_" + child.Str; fullnameForm.MatchString(id) {
			p.hidden = append(p.hidden, id)
		}
	}
	if parent := stub.Get("parent_id").Str; len(children) == 0 && fullnameForm.MatchString(parent) && !strings.HasPrefix(parent, postPrefix) {
		p.continued = append(p.continued, strings.Clone(parent))
	}
}

// fields holds what we use of an item's hundred or so fields.
type fields struct {
	id, link, parent, subreddit, author, distinguished string
	title, removedBy, permalink                        string
	body, created, edited, commentCount, replies       gjson.Result
}

func readFields(data gjson.Result) *fields {
	var f fields
	data.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "id":
			f.id = value.Str
		case "link_id":
			f.link = value.Str
		case "parent_id":
			f.parent = value.Str
		case "subreddit":
			f.subreddit = value.Str
		case "author":
			f.author = value.Str
		case "distinguished":
			f.distinguished = value.Str
		case "title":
			f.title = value.Str
		case "removed_by_category":
			f.removedBy = value.Str
		case "permalink":
			f.permalink = value.Str
		case "body", "selftext":
			f.body = value
		case "created_utc":
			f.created = value
		case "edited":
			f.edited = value
		case "num_comments":
			f.commentCount = value
		case "replies":
			f.replies = value
		}
		return true
	})
	return &f
}

func (f *fields) item(kind string) (item, bool) {
	c := stancestream.Comment{
		Source: Name, ID: kind + "_" + f.id, Community: own(f.subreddit),
		CreatedAt: epoch(f.created), EditedAt: epoch(f.edited),
	}
	isPost := kind == "t3"
	if isPost {
		c.ThreadID, c.Text = c.ID, own(f.title)
		if f.body.Str != "" {
			c.Text += "\n\n" + own(f.body.Str)
		}
	} else {
		c.ThreadID, c.ParentID, c.Text = own(f.link), own(f.parent), own(f.body.Str)
	}
	if f.author != closedAccount {
		c.Author = own(f.author)
	}
	c.URL = f.address(&c)
	if f.removed(isPost) {
		c.Erase()
	} else {
		c.Boilerplate = ingest.IsRedditBoilerplate(f.author, f.distinguished, c.Text)
	}
	placed := fullnameForm.MatchString(c.ID) && fullnameForm.MatchString(c.ThreadID) && (isPost || fullnameForm.MatchString(c.ParentID))
	whole := !c.CreatedAt.IsZero() && (isPost || f.body.Type == gjson.String)
	return item{Comment: c, commentCount: int(f.commentCount.Int())}, placed && whole && c.Validate() == nil
}

// removed tells a removal from a person typing its marker, since erasure is
// permanent. Reddit hides the author of what is gone, except when admins
// remove it or moderators remove a post.
func (f *fields) removed(isPost bool) bool {
	body := strings.TrimSpace(f.body.Str)
	if isPost && (f.removedBy != "" || f.title == removedByAdmins || body == removedByMods) {
		return true
	}
	return body == removedByAdmins || stancestream.IsRemovalMarker(body) && (f.author == closedAccount || f.author == "")
}

func (f *fields) address(c *stancestream.Comment) string {
	const site = "https://www.reddit.com"
	switch {
	case strings.HasPrefix(f.permalink, "/"):
		return site + own(f.permalink)
	case c.ParentID == "":
		return site + threadPath(c.ID)
	}
	return site + threadPath(c.ThreadID) + "/_/" + f.id
}

// epoch reads whole seconds. `edited` is false, or true on old items, when it has no time.
func epoch(value gjson.Result) time.Time {
	if seconds := value.Float(); seconds > 1 && seconds < 1<<40 {
		return time.Unix(int64(seconds), 0).UTC()
	}
	return time.Time{}
}

// own copies a string out of the response, which it would otherwise keep in memory.
func own(s string) string { return strings.Clone(strings.ToValidUTF8(s, "\uFFFD")) }

// bareID strips the kind from a fullname.
func bareID(fullname string) string {
	_, id, _ := strings.Cut(fullname, "_")
	return id
}

func threadPath(post string) string { return "/comments/" + bareID(post) }
