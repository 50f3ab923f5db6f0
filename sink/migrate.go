package sink

import (
	"context"
	"embed"
	"fmt"
	"strings"
)

// Each file is applied once, in the order of its number. Its statements end in
// ";" at the end of a line, and must be safe to repeat: ClickHouse has no DDL
// transactions, and several workers may start at once.
//
//go:embed migrations/*.sql
var migrations embed.FS

func (s *Store) migrate(ctx context.Context) error {
	files, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	var applied uint32
	err = s.conn.QueryRow(ctx, "SELECT max(number) FROM stored_migrations").Scan(&applied)
	if code(err) == codeUnknownTable {
		err = s.conn.Exec(ctx, "CREATE TABLE IF NOT EXISTS stored_migrations (number UInt32) ENGINE = ReplacingMergeTree ORDER BY number")
	}
	if err != nil {
		return fmt.Errorf("read its version: %s", brief(err))
	}
	if int(applied) > len(files) {
		return fmt.Errorf("its schema is version %d and this program knows up to %d; upgrade stancestream", applied, len(files))
	}
	if int(applied) == len(files) {
		return nil
	}
	for _, file := range files[applied:] {
		script, err := migrations.ReadFile("migrations/" + file.Name())
		if err != nil {
			return err
		}
		if err := s.apply(ctx, file.Name(), string(script)); err != nil {
			return err
		}
	}
	script, err := viewScript()
	if err != nil {
		return err
	}
	return s.apply(ctx, "the views", fmt.Sprintf("%s\nINSERT INTO stored_migrations SELECT %d", script, len(files)))
}

func (s *Store) apply(ctx context.Context, name, script string) error {
	for sql := range strings.SplitSeq(script, ";\n") {
		if strings.TrimSpace(sql) == "" {
			continue
		}
		if err := s.conn.Exec(ctx, sql); err != nil {
			return fmt.Errorf("apply %s: %s", name, brief(err))
		}
	}
	return nil
}
