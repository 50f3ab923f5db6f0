package sink

import (
	"context"
	"reflect"
	"strings"
	"time"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
)

// insert writes items as one batch into "table (columns)".
func insert[T any](ctx context.Context, s *Store, into string, items []T, row func(*T) []any) error {
	return s.send(ctx, into, len(items), func(batch driver.Batch) (err error) {
		for i := 0; i < len(items) && err == nil; i++ {
			err = batch.Append(row(&items[i])...)
		}
		return err
	})
}

// field is one column of a large insert, which is filled by columns so that no value is boxed.
type field[T any] struct {
	clickhouse.ColumnNameAndType
	fill func(driver.BatchColumn, []T) error
}

// sentAs is how a Go type goes over HTTP. The server converts it, and need not be asked for the table's types first.
var sentAs = map[reflect.Type]string{
	reflect.TypeFor[string](): "String", reflect.TypeFor[bool](): "Bool",
	reflect.TypeFor[uint8](): "UInt8", reflect.TypeFor[uint32](): "UInt32", reflect.TypeFor[uint64](): "UInt64",
	reflect.TypeFor[float32](): "Float32", reflect.TypeFor[float64](): "Float64",
	reflect.TypeFor[time.Time](): "DateTime64(3, 'UTC')", reflect.TypeFor[*time.Time](): "Nullable(DateTime64(3, 'UTC'))",
}

func scalar[T, V any](name string, value func(T) V) field[T] {
	return field[T]{clickhouse.ColumnNameAndType{Name: name, Type: sentAs[reflect.TypeFor[V]()]}, func(column driver.BatchColumn, items []T) error {
		// A short buffer stays in the processor's cache.
		values := make([]V, 0, min(len(items), 256))
		for i, item := range items {
			if values = append(values, value(item)); len(values) == cap(values) || i == len(items)-1 {
				if err := column.Append(values); err != nil {
					return err
				}
				values = values[:0]
			}
		}
		return nil
	}}
}

// array takes a function that appends an item's values.
func array[T, V any](name string, add func([]V, T) []V) field[T] {
	return field[T]{clickhouse.ColumnNameAndType{Name: name, Type: "Array(" + sentAs[reflect.TypeFor[V]()] + ")"}, func(column driver.BatchColumn, items []T) (err error) {
		var values []V
		for i := 0; i < len(items) && err == nil; i++ {
			values = add(values[:0], items[i])
			err = column.AppendRow(values)
		}
		return err
	}}
}

func insertFields[T any](ctx context.Context, s *Store, table string, items []T, fields ...field[T]) error {
	names, columns := make([]string, len(fields)), make([]clickhouse.ColumnNameAndType, len(fields))
	for i, f := range fields {
		names[i], columns[i] = f.Name, f.ColumnNameAndType
	}
	ctx = clickhouse.Context(ctx, clickhouse.WithColumnNamesAndTypes(columns))
	return s.send(ctx, table+" ("+strings.Join(names, ", ")+")", len(items), func(batch driver.Batch) (err error) {
		for i := 0; i < len(fields) && err == nil; i++ {
			err = fields[i].fill(batch.Column(i), items)
		}
		return err
	})
}

func (s *Store) send(ctx context.Context, into string, rows int, fill func(driver.Batch) error) error {
	if rows == 0 {
		return nil
	}
	table, _, _ := strings.Cut(into, " ")
	return s.persist(ctx, "write "+table, func() error {
		batch, err := s.conn.PrepareBatch(ctx, "INSERT INTO "+strings.Join(strings.Fields(into), " "))
		if err != nil {
			return err
		}
		defer batch.Close()
		if err := fill(batch); err != nil {
			return callerError{err}
		}
		return batch.Send()
	})
}

// nullable writes the zero time as NULL.
func nullable(t *time.Time) *time.Time {
	if t.IsZero() {
		return nil
	}
	return t
}
