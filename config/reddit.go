package config

import (
	"errors"
	"fmt"
	"time"
)

// MaxRedditRequestsPerMinute is what Reddit allows one client id.
const MaxRedditRequestsPerMinute = 100

// Reddit configures the live Reddit source.
type Reddit struct {
	// Subreddits lists names such as `cars` or `r/cars`, or their addresses. The flag is --reddit.
	Subreddits []string `yaml:"subreddits"`
	// Threads lists single threads to keep up to date, each by its address, a `redd.it` link or a `t3_` name. The flag is
	// --reddit-thread.
	Threads []string `yaml:"threads"`
	// Searches lists queries over all posts, in Reddit's search syntax. What they find is read with its comments. The flag is
	// --reddit-search.
	Searches []string `yaml:"searches"`
	// Since is how far back subreddits and searches are read. The default is the newest 100 items of each listing. The flag is
	// --since.
	Since Moment `yaml:"since"`

	// ClientID is the id of an app that Reddit has approved.
	ClientID string `yaml:"client_id"`
	// ClientSecret is that app's secret.
	ClientSecret Secret `yaml:"client_secret"`
	// Username is the app's owner, for the User-Agent. Reddit throttles clients that give none.
	Username string `yaml:"username"`
	// APIURL is the Data API's address.
	APIURL string `yaml:"api_url"`
	// TokenURL is where the app logs in.
	TokenURL string `yaml:"token_url"`

	// RequestsPerMinute is the whole budget, at most 100. Programs that share a client id must divide that between them.
	RequestsPerMinute int `yaml:"requests_per_minute"`
	// PollInterval is the wait between polls of a busy listing.
	PollInterval Duration `yaml:"poll_interval"`
	// MaxPollInterval is the wait between polls of a quiet one, and never below `poll_interval`.
	MaxPollInterval Duration `yaml:"max_poll_interval"`
	// TextRetention is how long text is kept after a read last confirmed it.
	TextRetention Duration `yaml:"text_retention"`
	// ConfirmFor is how long a target's thread is re-read after its last selected comment.
	ConfirmFor Duration `yaml:"confirm_for"`
}

// Enabled reports whether there is anything to read.
func (r *Reddit) Enabled() bool { return len(r.Subreddits)+len(r.Threads)+len(r.Searches) > 0 }

// DefaultReddit returns the settings for Reddit itself.
func DefaultReddit() Reddit {
	return Reddit{
		APIURL:            "https://oauth.reddit.com",
		TokenURL:          "https://www.reddit.com/api/v1/access_token",
		RequestsPerMinute: 90,
		PollInterval:      Duration(10 * time.Second),
		MaxPollInterval:   Duration(2 * time.Minute),
		TextRetention:     Duration(48 * time.Hour),
		ConfirmFor:        Duration(30 * 24 * time.Hour),
	}
}

// validate leaves credentials and names to the source, so that commands which
// only query the store need neither.
func (r *Reddit) validate() error {
	if !r.Enabled() {
		return nil
	}
	return r.CheckLimits()
}

// CheckLimits reports the first rate or length of time that is out of range.
func (r *Reddit) CheckLimits() error {
	switch {
	case r.RequestsPerMinute < 1 || r.RequestsPerMinute > MaxRedditRequestsPerMinute:
		return fmt.Errorf("reddit.requests_per_minute is %d; give 1 to %d, which is Reddit's limit", r.RequestsPerMinute, MaxRedditRequestsPerMinute)
	case min(r.PollInterval, r.MaxPollInterval) < Duration(time.Second):
		return errors.New("reddit.poll_interval and reddit.max_poll_interval must be at least 1s")
	case r.TextRetention < Duration(time.Hour):
		return errors.New("reddit.text_retention must be at least 1h; Reddit advises 48h")
	case r.ConfirmFor <= 0:
		return errors.New("reddit.confirm_for must be a length of time, such as 30d")
	}
	return nil
}
