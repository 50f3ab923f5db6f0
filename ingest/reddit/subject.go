package reddit

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/ingest/internal/redditjson"
)

const maxQueryChars = 512

type subjectKind string

const (
	subredditKind subjectKind = "subreddit"
	threadKind    subjectKind = "thread"
	searchKind    subjectKind = "search"
)

// subject is one thing that the user asked to read.
type subject struct {
	kind subjectKind
	// name is a subreddit in lower case, a post's fullname or a query.
	name string
}

func (s subject) String() string { return string(s.kind) + " " + s.name }

// community is the subject's name in health reports.
func (s subject) community() string {
	if s.kind == subredditKind {
		return s.name
	}
	return s.String()
}

const redditHost = `(?:https?://)?(?:[a-z]+\.)?reddit\.com`

var (
	subredditForm = regexp.MustCompile(`^(?:(?:` + redditHost + `)?/?r/)?([a-z0-9]\w{1,22})(?:/(?:new|hot|top|rising|comments))?/?(?:[?#].*)?$`)
	threadForm    = regexp.MustCompile(`^(?:t3_|(?:https?://)?redd\.it/|(?:` + redditHost + `)?/?(?:(?:r|u|user)/[\w-]+/)?(?:comments|gallery)/)([a-z0-9]{1,13})(?:[/?#].*)?$`)
	shareLinkForm = regexp.MustCompile(`/r/\w+/s/\w+`)
	usernameForm  = regexp.MustCompile(`^(?:/?u/)?([\w-]{1,32})$`)
)

func parseSubjects(cfg *config.Reddit) ([]subject, error) {
	var subjects []subject
	for _, list := range []struct {
		kind  subjectKind
		given []string
		parse func(string) (string, error)
	}{
		{subredditKind, cfg.Subreddits, parseSubreddit},
		{threadKind, cfg.Threads, parseThread},
		{searchKind, cfg.Searches, parseQuery},
	} {
		for _, given := range list.given {
			name, err := list.parse(strings.TrimSpace(given))
			if err != nil {
				return nil, err
			}
			if s := (subject{list.kind, name}); !slices.Contains(subjects, s) {
				subjects = append(subjects, s)
			}
		}
	}
	if len(subjects) == 0 {
		return nil, errors.New("there is nothing to read from Reddit; give --reddit SUB, --reddit-thread URL or --reddit-search QUERY")
	}
	return subjects, nil
}

func parseSubreddit(given string) (string, error) {
	lower := strings.ToLower(given)
	parts := subredditForm.FindStringSubmatch(lower)
	switch {
	case threadForm.MatchString(lower):
		return "", fmt.Errorf("%q is a thread, not a subreddit; give it with --reddit-thread", given)
	case parts == nil:
		return "", fmt.Errorf("%q is not a subreddit; write it like cars or r/cars, and repeat --reddit for each one", given)
	case parts[1] == "all" || parts[1] == "popular":
		return "", fmt.Errorf("the feed of r/%s drops comments; name subreddits, or find posts with --reddit-search", parts[1])
	}
	return parts[1], nil
}

func parseThread(given string) (string, error) {
	if parts := threadForm.FindStringSubmatch(strings.ToLower(given)); parts != nil {
		return redditjson.PostPrefix + parts[1], nil
	}
	if shareLinkForm.MatchString(given) {
		return "", fmt.Errorf("%q is a share link, which does not name its thread; open it in a browser and give the address that it leads to", given)
	}
	return "", fmt.Errorf("%q is not a Reddit thread; give an address like https://www.reddit.com/r/cars/comments/abc123/", given)
}

func parseQuery(given string) (string, error) {
	if given == "" || len([]rune(given)) > maxQueryChars {
		return "", fmt.Errorf("a Reddit search needs a query of 1 to %d characters", maxQueryChars)
	}
	return given, nil
}

func parseUsername(given string) (string, error) {
	if given = strings.TrimSpace(given); given == "" {
		return "", nil
	}
	parts := usernameForm.FindStringSubmatch(given)
	if parts == nil {
		return "", fmt.Errorf("reddit.username %q is not an account name; give the name that follows u/", given)
	}
	return parts[1], nil
}

// checkAddress does not quote the address, which may hold a password.
func checkAddress(key, address string) error {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "" {
		return fmt.Errorf("reddit.%s must be an http or https address without a query; leave it out to use Reddit's own", key)
	}
	return nil
}
