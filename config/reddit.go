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
	// Subreddits lists names, with or without "r/", or their addresses.
	Subreddits []string `yaml:"subreddits"`
	// Threads lists addresses of single threads, which are kept up to date.
	Threads []string `yaml:"threads"`
	// Searches lists queries; the posts that they find are read with their comments.
	Searches []string `yaml:"searches"`
	// Since is how far back subreddits and searches are read.
	Since Moment `yaml:"since"`

	ClientID     string `yaml:"client_id"`
	ClientSecret Secret `yaml:"client_secret"`
	// Username is the account that owns the client id. Reddit wants it in the User-Agent.
	Username string `yaml:"username"`
	APIURL   string `yaml:"api_url"`
	TokenURL string `yaml:"token_url"`

	// RequestsPerMinute is the whole budget. Lower it when other programs share the client id.
	RequestsPerMinute int `yaml:"requests_per_minute"`
	// PollInterval is the wait between polls of a busy listing, and
	// MaxPollInterval that of a quiet one. It is raised to PollInterval if lower.
	PollInterval    Duration `yaml:"poll_interval"`
	MaxPollInterval Duration `yaml:"max_poll_interval"`
	// TextRetention is how long text is kept after a read last confirmed it.
	TextRetention Duration `yaml:"text_retention"`
	// ConfirmFor is how long a target's threads are re-read after their last selected comment.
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
