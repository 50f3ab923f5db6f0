package file

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/stancestream/stancestream/ingest/file/internal/archive"
	"github.com/stancestream/stancestream/ingest/file/internal/plain"
	"github.com/stancestream/stancestream/ingest/file/internal/records"
)

// Recognition gives up after this many rows or bytes.
const (
	maxSniffedRows  = 100
	maxSniffedBytes = records.MaxBytes
)

type format int

const (
	plainFormat format = iota
	redditFormat
	convoKitFormat
	jetstreamFormat
)

// recogniseFormat goes by the first row that it knows, and consumes none.
func recogniseFormat(reader *records.Reader) (format, error) {
	var refusal error
	for rows, size := 0, 0; rows < maxSniffedRows && size < maxSniffedBytes; rows++ {
		record, err := reader.Peek()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil || reader.Header != nil {
			return plainFormat, err
		}
		found, err := formatOf(record)
		if err == nil {
			return found, nil
		}
		size += len(record.JSON)
		refusal = cmp.Or(refusal, fmt.Errorf("no row is usable; line %d: %w", record.Line, err))
	}
	return plainFormat, cmp.Or(refusal, records.ErrNoRows)
}

func formatOf(record records.Record) (format, error) {
	object, err := record.Object()
	if err != nil {
		return plainFormat, err
	}
	switch {
	case gjson.GetBytes(object, "did").Exists() && gjson.GetBytes(object, "time_us").Exists():
		return jetstreamFormat, nil
	case archive.IsReddit(object):
		return redditFormat, nil
	case archive.IsUtterance(object):
		return convoKitFormat, nil
	case plain.Recognises(object):
		return plainFormat, nil
	}
	return plainFormat, errors.New("the row lacks an id or a text field; give each comment both, as an object on its own line or in a top-level array")
}

// hasGlobalIDs reports whether an id means the same in every file of the format.
func (f format) hasGlobalIDs() bool { return f == redditFormat || f == jetstreamFormat }

func (in *input) defaultSource() string {
	switch {
	case in.format == redditFormat:
		return "reddit-archive"
	case in.format == jetstreamFormat:
		return "bluesky-archive"
	case in.isStream:
		return "stdin"
	case in.format == convoKitFormat:
		return filepath.Base(filepath.Dir(in.absolute))
	}
	return filepath.Base(in.absolute)
}

func (in *input) collidesWith(other *input) bool {
	return in.defaultSource() == other.defaultSource() && (in.format != other.format || !in.format.hasGlobalIDs())
}
