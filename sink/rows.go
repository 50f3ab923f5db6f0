package sink

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/ext"
	"github.com/ClickHouse/clickhouse-go/v2/lib/column"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/stancestream/stancestream"
)

// statement is SQL with its arguments. Keys, if set, is readable as the table "keys".
type statement struct {
	name string
	sql  string
	args []any
	keys *keyTable
}

// keyTable sends any number of values beside a query, so none is ever spliced into its text.
type keyTable struct {
	columns []string
	rows    [][]any
}

func threadKeys(threads []stancestream.ThreadKey) *keyTable {
	keys := &keyTable{columns: []string{"source", "thread_id"}}
	for _, thread := range threads {
		keys.rows = append(keys.rows, []any{thread.Source, thread.ID})
	}
	return keys
}

func (q statement) context(ctx context.Context) (context.Context, error) {
	if q.keys == nil {
		return ctx, nil
	}
	var columns []func(*ext.Table) error
	for _, name := range q.keys.columns {
		columns = append(columns, ext.Column(name, column.Type("String")))
	}
	table, err := ext.NewTable("keys", columns...)
	if err != nil {
		return nil, callerError{err}
	}
	for _, row := range q.keys.rows {
		if err := table.Append(row...); err != nil {
			return nil, callerError{err}
		}
	}
	return clickhouse.Context(ctx, clickhouse.WithExternalTable(table)), nil
}

// each calls scan for every row. After an outage it starts again from the first
// row, and calls reset before it does.
func (s *Store) each(ctx context.Context, q statement, reset func(), scan func(driver.Rows) error) error {
	return s.persist(ctx, q.name, func() error {
		reset()
		ctx, err := q.context(ctx)
		if err != nil {
			return err
		}
		rows, err := s.conn.Query(ctx, q.sql, q.args...)
		if err != nil {
			return err
		}
		for rows.Next() {
			if err := scan(rows); err != nil {
				return errors.Join(callerError{err}, rows.Close())
			}
		}
		return errors.Join(rows.Err(), rows.Close())
	})
}

// collect returns one T for each row, whose columns go to the pointers that fields returns.
func collect[T any](ctx context.Context, s *Store, q statement, fields func(*T) []any) (items []T, err error) {
	err = s.each(ctx, q, func() { items = nil }, func(rows driver.Rows) error {
		items = append(items, *new(T))
		return rows.Scan(fields(&items[len(items)-1])...)
	})
	return items, err
}

func single[T any](value *T) []any { return []any{value} }

// one reads a query's only row into fields.
func (s *Store) one(ctx context.Context, q statement, fields ...any) error {
	return s.scan(ctx, q, fields, func() {})
}

// scan reads each row into fields, and calls visit. After an outage it visits some rows twice.
func (s *Store) scan(ctx context.Context, q statement, fields []any, visit func()) error {
	return s.each(ctx, q, func() {}, func(rows driver.Rows) error {
		err := rows.Scan(fields...)
		if err == nil {
			visit()
		}
		return err
	})
}

func (s *Store) exec(ctx context.Context, q statement) error {
	return s.persist(ctx, q.name, func() error {
		ctx, err := q.context(ctx)
		if err != nil {
			return err
		}
		return s.conn.Exec(ctx, q.sql, q.args...)
	})
}

// millis selects times as fromMillis takes them, which is much cheaper to decode than a nullable time.
func millis(columns ...string) string {
	return "ifNull(toUnixTimestamp64Milli(" + strings.Join(columns, "), 0), ifNull(toUnixTimestamp64Milli(") + "), 0)"
}

func fromMillis(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}
