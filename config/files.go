package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// DefaultMaxLinkedComments holds the search for threads to about 2 GB of memory.
const DefaultMaxLinkedComments = 2_000_000

// The values of Files.DateOrder.
const (
	DayFirst   = "dmy"
	MonthFirst = "mdy"
)

// The values of Files.HTMLEntities.
const (
	DecodeEntities = "decode"
	KeepEntities   = "keep"
)

// Files configures the file sources. Its zero value holds the defaults.
type Files struct {
	// Paths are files or corpus folders; "-" is standard input.
	Paths []string `yaml:"paths"`
	// Source names the one collection that all the files belong to.
	Source      string   `yaml:"source"`
	Communities []string `yaml:"communities"`
	// Since is inclusive and Until is exclusive.
	Since Moment `yaml:"since"`
	Until Moment `yaml:"until"`
	// DateOrder says how to read 01/02/2024. Unset, each file's other dates settle it.
	DateOrder string `yaml:"date_order"`
	// HTMLEntities says whether "&gt;" becomes ">". Unset, it does so in Reddit's archives only.
	HTMLEntities string `yaml:"html_entities"`
	// MaxLinkedComments bounds the ids held in memory to find the threads of rows
	// without a thread_id. 0 means DefaultMaxLinkedComments.
	MaxLinkedComments int `yaml:"max_linked_comments"`
}

func (f *Files) validate() error {
	blank := func(value string) bool { return strings.TrimSpace(value) == "" }
	now := time.Now()
	switch {
	case slices.ContainsFunc(f.Paths, blank):
		return errors.New("a file's path is empty; name a file, or - for standard input")
	case f.Source != "" && blank(f.Source):
		return errors.New("the source name is blank; give a name or leave it out")
	case slices.ContainsFunc(f.Communities, blank):
		return errors.New("a community's name is empty; give a name or leave it out")
	case !f.Since.IsZero() && !f.Until.IsZero() && !f.Since.Resolve(now).Before(f.Until.Resolve(now)):
		return errors.New("since is not before until, so nothing would be read; until is the first moment left out")
	case !slices.Contains([]string{"", DayFirst, MonthFirst}, f.DateOrder):
		return fmt.Errorf("date_order is %q; use %s for day first or %s for month first", f.DateOrder, DayFirst, MonthFirst)
	case !slices.Contains([]string{"", DecodeEntities, KeepEntities}, f.HTMLEntities):
		return fmt.Errorf("html_entities is %q; use %s or %s", f.HTMLEntities, DecodeEntities, KeepEntities)
	case f.MaxLinkedComments < 0:
		return fmt.Errorf("max_linked_comments is %d; give a positive number", f.MaxLinkedComments)
	}
	return nil
}
