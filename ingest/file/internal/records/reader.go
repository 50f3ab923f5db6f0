// Package records cuts a file into rows: it decompresses the bytes, and frames
// JSON Lines, JSON arrays and CSV in bounded memory. A damaged row is returned as
// such and never takes its neighbours with it. Errors never quote the input.
package records

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxBytes is the size limit of one record.
	MaxBytes = 16 << 20
	// maxTitleLines is how far down a CSV header is looked for.
	maxTitleLines = 50
	bufferBytes   = 256 << 10
)

var (
	// ErrNoRows reports a file that holds no record.
	ErrNoRows = errors.New("it holds no rows; check that the export finished")
	// ErrNotHeader is a header check's answer for a line that names no known column.
	ErrNotHeader = errors.New("it is not JSON Lines, a JSON array, or CSV with a header; a CSV file needs a first row that names the columns id and text")
	// ErrCutShort marks a last record that ends midway.
	ErrCutShort = errors.New("the file ends in the middle of this row; download or export it again")

	errTooLong = fmt.Errorf("the row is longer than %d MiB; shorten or remove it", MaxBytes>>20)
	errNotUTF8 = errors.New("the row is not valid UTF-8; save the file as UTF-8 (in Excel, \"CSV UTF-8\")")
)

// Record is one row of a file.
type Record struct {
	// Line is where the record starts, counting from 1.
	Line int
	// JSON is the unchecked text of a JSON record. It is valid until the next read.
	JSON []byte
	// Cells are a CSV record's values. There may be fewer of them than columns.
	Cells []string
	// Err says why the record cannot be read.
	Err error
	// Doubt, if set, says why a record that was read may not be what its writer meant.
	Doubt string
}

// Reader yields the records of one file.
type Reader struct {
	// Header holds a CSV file's column names, and is nil for JSON.
	Header []string

	next    func() (Record, error)
	peeked  []Record
	release func()
}

// NewReader recognises the compression and layout of raw, reading no more than
// it must. checkHeader says whether a line's cells are a CSV header: nil,
// ErrNotHeader, or what a likely header lacks.
func NewReader(raw io.Reader, checkHeader func(cells []string) error) (*Reader, error) {
	content, release, err := decompress(raw)
	if err != nil {
		return nil, err
	}
	reader := &Reader{release: release}
	text := bufio.NewReaderSize(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), bufferBytes)
	if err := reader.findLayout(text, checkHeader); err != nil {
		release()
		return nil, err
	}
	return reader, nil
}

// Close frees the decompressor. It does not close the underlying reader.
func (r *Reader) Close() { r.release() }

// Next returns the next record, or io.EOF. Any other error ends the file.
func (r *Reader) Next() (Record, error) {
	if len(r.peeked) == 0 {
		return r.next()
	}
	record := r.peeked[0]
	r.peeked = r.peeked[1:]
	return record, nil
}

// Peek returns one more record each time it is called, and leaves them all for Next.
func (r *Reader) Peek() (Record, error) {
	record, err := r.next()
	if err == nil {
		record.JSON = slices.Clone(record.JSON)
		r.peeked = append(r.peeked, record)
	}
	return record, err
}

func (r *Reader) findLayout(text *bufio.Reader, checkHeader func([]string) error) error {
	opening, spread, err := peekOpening(text)
	if err != nil {
		return err
	}
	head, _ := text.Peek(min(text.Buffered(), sniffBytes))
	if err := refuseBinary(head); err != nil {
		return err
	}
	if opening == "[{" || opening == "[]" || spread && opening == `{"` {
		r.next = (&jsonValues{text: text, line: 1}).next
		return nil
	}
	return r.findLines(&lines{text: text}, checkHeader)
}

// peekOpening returns the first two characters that are not white space, and
// whether a line ends between them, as it does in indented JSON.
func peekOpening(text *bufio.Reader) (opening string, spread bool, err error) {
	for n := 1; len(opening) < 2 && n <= bufferBytes; n++ {
		head, err := text.Peek(n)
		switch {
		case errors.Is(err, io.EOF) && opening == "":
			return "", false, errors.New("it is empty; check that the export finished")
		case errors.Is(err, io.EOF):
			return opening, spread, nil
		case err != nil:
			return "", false, err
		case !isSpace(head[n-1]):
			opening += string(head[n-1:])
		case opening != "" && head[n-1] == '\n':
			spread = true
		}
	}
	return opening, spread, nil
}

// findLines reads down to a CSV header or a first JSON object.
func (r *Reader) findLines(source *lines, checkHeader func([]string) error) error {
	refusal := ErrNotHeader
	var above []line
	for len(above) < maxTitleLines {
		current, err := source.next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		trimmed := bytes.TrimSpace(current.text)
		if len(trimmed) == 0 && !current.tooLong {
			continue
		}
		above = append(above, current.clone())
		if bytes.HasPrefix(trimmed, []byte("{")) && bytes.Contains(trimmed, []byte(":")) {
			source.unread(above)
			r.next = jsonLines{source}.next
			return nil
		}
		for _, separator := range []byte(",;\t|") {
			row := csvRow{separator: separator}
			if !row.add(current.text) || row.open {
				continue
			}
			if err := checkHeader(row.cells); err == nil {
				r.Header = row.cells
				r.next = (&csvRecords{lines: source, separator: separator, header: row.cells}).next
				return nil
			} else if errors.Is(refusal, ErrNotHeader) {
				refusal = err
			}
		}
	}
	return refusal
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }
