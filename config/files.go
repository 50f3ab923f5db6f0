package config

// Files configures the file sources.
type Files struct {
	// Paths are files or corpus folders; "-" is standard input.
	Paths []string `yaml:"paths"`
	// Source names the one collection that all the files belong to.
	Source      string   `yaml:"source"`
	Communities []string `yaml:"communities"`
	Since       Moment   `yaml:"since"`
	Until       Moment   `yaml:"until"`
}

func (f *Files) validate() error { return nil }
