package file

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/stancestream/stancestream/ingest/file/internal/records"
)

// spool holds records in a temporary file that only its owner can read. The zero
// value is ready, and makes no file until it is given a record.
type spool struct {
	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
}

func (s *spool) add(record records.Record) error {
	if s.file == nil {
		file, err := os.CreateTemp("", "stancestream-rows-*")
		if err != nil {
			return spoolError(err)
		}
		// Where an open file can lose its name, not even a kill leaves text behind.
		_ = os.Remove(file.Name())
		s.file, s.buffer = file, bufio.NewWriter(file)
		s.encoder = gob.NewEncoder(s.buffer)
	}
	return spoolError(s.encoder.Encode(record))
}

func (s *spool) each(ctx context.Context, visit func(records.Record) error) error {
	if s.file == nil {
		return nil
	}
	if err := s.buffer.Flush(); err != nil {
		return spoolError(err)
	}
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return spoolError(err)
	}
	for decoder := gob.NewDecoder(s.file); ctx.Err() == nil; {
		var record records.Record
		if err := decoder.Decode(&record); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return spoolError(err)
		}
		if err := visit(record); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (s *spool) discard() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

func spoolError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("hold piped rows for a second pass: %w; set TMPDIR to a folder with room, or name a file instead", err)
}
