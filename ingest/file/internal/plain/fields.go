package plain

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/stancestream/stancestream/ingest/file/internal/records"
)

type field int

const (
	idField field = iota
	textField
	parentField
	threadField
	createdField
	editedField
	deletedField
	communityField
	authorField
	urlField
	languageField
	targetField
	stanceField
	fieldCount
)

// fieldNames lists each field's own name and then what common exports call it.
// Where a file has several of them, the first listed wins.
var fieldNames = [fieldCount][]string{
	idField:        {"id", "comment_id"},
	textField:      {"text", "body"},
	parentField:    {"parent_id", "parent", "reply_to", "in_reply_to", "in_reply_to_id"},
	threadField:    {"thread_id", "link_id", "conversation_id"},
	createdField:   {"created_at", "created_utc", "timestamp"},
	editedField:    {"edited_at"},
	deletedField:   {"deleted"},
	communityField: {"community", "subreddit"},
	authorField:    {"author"},
	urlField:       {"url"},
	languageField:  {"language", "lang"},
	targetField:    {"target"},
	stanceField:    {"stance"},
}

func (f field) String() string { return fieldNames[f][0] }

// spelling is one name of a field. Its rank starts at 1, and the lowest wins.
type spelling struct {
	field field
	rank  int
}

var spellings = func() map[string]spelling {
	all := map[string]spelling{}
	for f, names := range fieldNames {
		for i, name := range names {
			all[name] = spelling{field(f), i + 1}
			all[lettersOf(name)] = all[name]
		}
	}
	return all
}()

// lookUp ignores case, spaces and punctuation.
func lookUp(name string) (spelling, bool) {
	found, known := spellings[name]
	if !known {
		found, known = spellings[lettersOf(name)]
	}
	return found, known
}

func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// values holds a row's fields as written. A rank of 0 marks an absent field.
type values struct {
	text [fieldCount]string
	rank [fieldCount]int
}

func (v *values) has(f field) bool { return v.rank[f] > 0 }

// set reports false if the same name was given before.
func (v *values) set(name spelling, text string) bool {
	repeated := v.rank[name.field] == name.rank
	if !v.has(name.field) || name.rank < v.rank[name.field] {
		v.text[name.field], v.rank[name.field] = text, name.rank
	}
	return !repeated
}

// CheckHeader reports why cells are not the header of a plain CSV file.
func CheckHeader(cells []string) error {
	var found values
	var repeated error
	for _, cell := range cells {
		if name, known := lookUp(cell); known && !found.set(name, "") {
			repeated = fmt.Errorf("it has two columns named %s; rename or remove one", fieldNames[name.field][name.rank-1])
		}
	}
	switch {
	case found.has(idField) && found.has(textField):
		return repeated
	case found.has(idField):
		return errors.New("it has no text column; name the column that holds the comments text")
	case found.has(textField):
		return errors.New("it has no id column; add a column named id with a different value for each comment")
	}
	return records.ErrNotHeader
}
