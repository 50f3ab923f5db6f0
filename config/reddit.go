package config

// Reddit configures the live Reddit source.
type Reddit struct {
	Subreddits   []string `yaml:"subreddits"`
	Threads      []string `yaml:"threads"`
	Searches     []string `yaml:"searches"`
	Since        Moment   `yaml:"since"`
	ClientID     string   `yaml:"client_id"`
	ClientSecret Secret   `yaml:"client_secret"`
	Username     string   `yaml:"username"`
	APIURL       string   `yaml:"api_url"`
	TokenURL     string   `yaml:"token_url"`
}

// Enabled reports whether there is anything to read.
func (r *Reddit) Enabled() bool { return len(r.Subreddits)+len(r.Threads)+len(r.Searches) > 0 }

// DefaultReddit returns the settings for Reddit itself.
func DefaultReddit() Reddit { return Reddit{} }

func (r *Reddit) validate() error { return nil }
