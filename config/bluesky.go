package config

// Bluesky configures the live Bluesky source.
type Bluesky struct {
	Enabled      bool   `yaml:"enabled"`
	Since        Moment `yaml:"since"`
	JetstreamURL string `yaml:"jetstream_url"`
	APIURL       string `yaml:"api_url"`
}

// DefaultBluesky returns the settings for Bluesky's public servers.
func DefaultBluesky() Bluesky { return Bluesky{} }

func (b *Bluesky) validate() error { return nil }
