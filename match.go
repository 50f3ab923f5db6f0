package stancestream

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Reasons why a comment that a target matches is not judged.
const (
	SkipBoilerplate = "boilerplate"
	SkipLanguage    = "language"
	SkipEmpty       = "no text"
	SkipExpired     = "text expired"
)

// Matcher applies a target's rules. It is safe for concurrent use.
type Matcher struct {
	all         bool
	terms       []string
	exclusions  []string
	communities []string
	sample      float64
	languages   languageFilter
	only        map[string]map[string]bool
}

// NewMatcher prepares the rules of a valid target.
func NewMatcher(t *Target) *Matcher {
	m := &Matcher{all: t.All, terms: foldAll(t.Match), exclusions: foldAll(t.Exclude), sample: t.Sample, languages: newLanguageFilter(t.Languages)}
	if len(m.terms) == 0 {
		m.terms = foldAll([]string{t.Name})
	}
	for _, community := range t.Communities {
		m.communities = append(m.communities, CommunityKey(community))
	}
	if t.Only != nil {
		m.only = map[string]map[string]bool{}
		for source, ids := range t.Only {
			m.only[source] = make(map[string]bool, len(ids))
			for _, id := range ids {
				m.only[source][id] = true
			}
		}
	}
	return m
}

// CommunityKey gives the spellings of one community, such as "r/Cars" and "cars", one form.
func CommunityKey(name string) string {
	name = strings.Trim(strings.ToLower(strings.TrimSpace(name)), "/")
	return strings.TrimPrefix(name, "r/")
}

// Mentions reports whether text holds one of the target's terms outside its
// excluded phrases: as a whole word in any case, or anywhere for scripts without spaces.
func (m *Matcher) Mentions(text string) bool {
	if m.all {
		return true
	}
	text = fold(text)
	for _, phrase := range m.exclusions {
		text = withoutWord(text, phrase)
	}
	return slices.ContainsFunc(m.terms, func(term string) bool { return indexWord(text, term) >= 0 })
}

// Selects reports whether the comment is one of the target's. mentioned is
// called, if needed, to learn whether any turn of its chain mentions the target.
func (m *Matcher) Selects(c *Comment, mentioned func() bool) bool {
	switch {
	case c.Deleted:
		return false
	case m.only != nil:
		return m.only[c.Source][c.ID]
	case len(m.communities) > 0 && !slices.Contains(m.communities, CommunityKey(c.Community)):
		return false
	case m.sample > 0 && float64(xxhash.Sum64String(c.ThreadID)) > m.sample*math.MaxUint64:
		return false
	}
	return m.all || mentioned()
}

// Skips returns the reason why a selected comment is not sent to the model, or "".
func (m *Matcher) Skips(c *Comment) string {
	switch {
	case strings.TrimSpace(c.Text) == "":
		return SkipEmpty
	case m.only != nil:
		return ""
	case c.Boilerplate || IsRemovalMarker(c.Text):
		return SkipBoilerplate
	case !m.languages.admits(c):
		return SkipLanguage
	}
	return ""
}

var curlyApostrophe = strings.NewReplacer("’", "'")

// fold removes differences of case, width, composition and spacing.
func fold(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		text = curlyApostrophe.Replace(cases.Fold().String(norm.NFKC.String(text)))
	} else {
		text = strings.ToLower(text)
	}
	if strings.ContainsAny(text, "\t\r\n") || strings.Contains(text, "  ") {
		text = strings.Join(strings.Fields(text), " ")
	}
	return text
}

func foldAll(terms []string) []string {
	folded := make([]string, len(terms))
	for i, term := range terms {
		folded[i] = strings.TrimSpace(fold(term))
	}
	return folded
}

func withoutWord(text, word string) string {
	var kept strings.Builder
	for at := indexWord(text, word); at >= 0; at = indexWord(text, word) {
		kept.WriteString(text[:at])
		kept.WriteByte(0)
		text = text[at+len(word):]
	}
	return kept.String() + text
}

func indexWord(text, word string) int {
	first, _ := utf8.DecodeRuneInString(word)
	last, _ := utf8.DecodeLastRuneInString(word)
	for from := 0; word != ""; {
		at := strings.Index(text[from:], word)
		if at < 0 {
			break
		}
		at += from
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(text[at+len(word):])
		if !sameWord(before, first) && !sameWord(last, after) {
			return at
		}
		from = at + 1
	}
	return -1
}

func sameWord(a, b rune) bool { return spacedLetter(a) && spacedLetter(b) }

// unspacedScripts run words together. Hangul attaches its particles to the noun.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

func spacedLetter(r rune) bool {
	if unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) {
		return r < utf8.RuneSelf || !unicode.In(r, unspacedScripts...) && !unicode.In(r, unicode.Variation_Selector, unicode.Lm)
	}
	return false
}
