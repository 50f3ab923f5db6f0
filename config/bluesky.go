package config

import (
	"errors"
	"fmt"
	"time"
)

const (
	defaultJetstreamURL        = "wss://jetstream2.us-east.bsky.network/subscribe"
	defaultBlueskyAPIURL       = "https://public.api.bsky.app"
	defaultBlueskyRetention    = Duration(30 * 24 * time.Hour)
	defaultBlueskyReadTimeout  = Duration(30 * time.Second)
	defaultBlueskyReplayWindow = Duration(36 * time.Hour)
)

// Bluesky configures the live Bluesky source.
type Bluesky struct {
	// Enabled turns the source on. The flag is --bluesky.
	Enabled bool `yaml:"enabled"`
	// Since is where reading starts, unless an earlier run has covered that time. The default is now. The flag is --since.
	Since Moment `yaml:"since"`
	// JetstreamURL is a Jetstream server's `/subscribe` endpoint. The newer `subscribeEvents` is not supported.
	JetstreamURL string `yaml:"jetstream_url"`
	// APIURL is where ancestors are fetched.
	APIURL string `yaml:"api_url"`
	// TextRetention is how long a post's text is kept after it was read. Verdicts stay.
	TextRetention Duration `yaml:"text_retention"`
	// ReadTimeout is how long either server may stay silent before it is called again.
	ReadTimeout Duration `yaml:"read_timeout"`
	// ReplayWindow is how far back the Jetstream server reaches. The server does not say when it skips older events, so too long a
	// window hides gaps.
	ReplayWindow Duration `yaml:"replay_window"`
}

// DefaultBluesky returns the settings for Bluesky's public servers.
func DefaultBluesky() Bluesky {
	return Bluesky{
		JetstreamURL:  defaultJetstreamURL,
		APIURL:        defaultBlueskyAPIURL,
		TextRetention: defaultBlueskyRetention,
		ReadTimeout:   defaultBlueskyReadTimeout,
		ReplayWindow:  defaultBlueskyReplayWindow,
	}
}

// Validate reports the first setting that cannot be used, and what to write instead.
func (b *Bluesky) Validate() error {
	switch {
	case !isAddress(b.JetstreamURL, "ws", "wss", "http", "https"):
		return fmt.Errorf("bluesky.jetstream_url is not a websocket address; write it like %s", defaultJetstreamURL)
	case !isWebAddress(b.APIURL):
		return fmt.Errorf("bluesky.api_url is not a web address; write it like %s", defaultBlueskyAPIURL)
	case b.TextRetention <= 0:
		return errors.New("bluesky.text_retention must be more than zero, such as 30d")
	case b.ReadTimeout <= 0:
		return errors.New("bluesky.read_timeout must be more than zero, such as 30s")
	case b.ReplayWindow <= 0:
		return errors.New("bluesky.replay_window must be more than zero, such as 36h")
	}
	return nil
}
