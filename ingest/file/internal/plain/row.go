// Package plain reads the rows of the plain input file, in the spellings that
// people, spreadsheets and data frames give their names and values.
package plain

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/ingest/file/internal/records"
)

// Row is one row as written. Absent values are empty.
type Row struct {
	ID, ParentID, ThreadID string
	Text                   string
	Details
	Edited  Stamp
	Deleted bool
	// Target and Stance are a label, unchecked.
	Target, Stance string
}

// Details are what an edit or a deletion may leave out, since they do not change.
type Details struct {
	Created                          Stamp
	Community, Author, URL, Language string
}

// Fill takes from other what d lacks.
func (d *Details) Fill(other Details) {
	d.Created = cmp.Or(d.Created, other.Created)
	d.Community, d.Author = cmp.Or(d.Community, other.Community), cmp.Or(d.Author, other.Author)
	d.URL, d.Language = cmp.Or(d.URL, other.URL), cmp.Or(d.Language, other.Language)
}

// IsChange reports whether the row edits or deletes a comment.
func (r *Row) IsChange() bool { return r.Deleted || !r.Edited.IsZero() }

// Comment returns the row as a comment. Its times are right once the file's Dates are settled.
func (r *Row) Comment(source string) stancestream.Comment {
	return stancestream.Comment{
		Source: source, ID: r.ID, ParentID: r.ParentID, ThreadID: r.ThreadID, Text: r.Text,
		Community: r.Community, Author: r.Author, URL: r.URL, Language: r.Language,
		CreatedAt: r.Created.Time(), EditedAt: r.Edited.Time(), Deleted: r.Deleted,
	}
}

// Parser reads the records of one file.
type Parser struct {
	// Dates learns the order of day and month from the rows parsed.
	Dates Dates

	columns        []spelling
	decodeEntities bool
}

// NewParser prepares for a CSV file with the given header, or for JSON if it is nil.
func NewParser(header []string, cfg config.Files) *Parser {
	parser := &Parser{Dates: Dates{given: cfg.DateOrder}, decodeEntities: cfg.HTMLEntities == config.DecodeEntities}
	for _, cell := range header {
		name, _ := lookUp(cell)
		parser.columns = append(parser.columns, name)
	}
	return parser
}

// Recognises reports whether a JSON object has the fields that a row needs.
func Recognises(object []byte) bool {
	found, _ := jsonValues(object)
	return found.has(idField) && (found.has(textField) || found.has(deletedField))
}

// Parse reads one record. Its error says what to do, and never quotes the text.
func (p *Parser) Parse(record records.Record) (Row, error) {
	found, err := p.values(record)
	if err != nil {
		return Row{}, err
	}
	row := Row{Text: found.text[textField], Target: found.optional(targetField), Stance: strings.TrimSpace(found.text[stanceField])}
	row.Community, row.Author = found.optional(communityField), found.optional(authorField)
	row.URL, row.Language = found.optional(urlField), found.optional(languageField)
	if p.decodeEntities {
		row.Text = html.UnescapeString(row.Text)
	}
	stamp := func(text string) (Stamp, error) { return p.Dates.parse(text, record.Line) }
	in := conversion{values: &found}
	row.ID = convert(&in, idField, parseID)
	row.ParentID = convert(&in, parentField, parseID)
	row.ThreadID = convert(&in, threadField, parseID)
	row.Deleted = convert(&in, deletedField, parseBool)
	row.Created = convert(&in, createdField, stamp)
	row.Edited = convert(&in, editedField, stamp)
	switch {
	case in.err != nil:
		return Row{}, in.err
	case row.ID == "":
		return Row{}, errors.New("the row has no id; give it one")
	case !found.has(textField) && !row.Deleted:
		return Row{}, errors.New("the row has no text; add it, or mark the row as deleted")
	}
	if row.Deleted {
		row.Text = ""
	}
	// The source and the thread are not known yet, and any name will do for the check.
	draft := row.Comment("file")
	draft.ThreadID = cmp.Or(row.ThreadID, row.ID)
	return row, draft.Validate()
}

func (p *Parser) values(record records.Record) (found values, err error) {
	if p.columns == nil {
		object, err := record.Object()
		if err != nil {
			return found, err
		}
		return jsonValues(object)
	}
	for i, cell := range record.Cells[:min(len(record.Cells), len(p.columns))] {
		if p.columns[i].rank > 0 {
			found.set(p.columns[i], cell)
		}
	}
	return found, record.Err
}

func jsonValues(object []byte) (found values, err error) {
	gjson.ParseBytes(object).ForEach(func(key, value gjson.Result) bool {
		name, known := lookUp(key.Str)
		if !known {
			return true
		}
		// A number is taken as written, so that a long id keeps every digit.
		text := value.Raw
		switch {
		case value.Type == gjson.String || value.Type == gjson.Null:
			text = value.Str
		case value.Type == gjson.JSON && (name.field > deletedField || name.rank > 1):
			return true
		case value.Type == gjson.JSON:
			err = fmt.Errorf("%s is a list or an object; give a single value", name.field)
		}
		if !found.set(name, text) && found.text[name.field] != text {
			err = fmt.Errorf("the row gives %s twice; remove one", name.field)
		}
		return true
	})
	return found, err
}

// conversion keeps the first error among a row's fields.
type conversion struct {
	values *values
	err    error
}

func convert[T any](in *conversion, f field, parse func(string) (T, error)) (value T) {
	text := in.values.optional(f)
	if text == "" || in.err != nil {
		return value
	}
	value, err := parse(text)
	if err != nil {
		in.err = fmt.Errorf("%s%s %w", f, shown(text), err)
	}
	return value
}
