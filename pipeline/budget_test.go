package pipeline_test

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/pipeline"
)

func TestABudgetPausesUntilMidnight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		midnight := time.Now() // A bubble's clock starts at one.
		time.Sleep(15 * time.Hour)
		budget := &pipeline.Budget{Tokens: 100, Log: slog.New(slog.DiscardHandler), SpentSince: func(_ context.Context, since time.Time) (uint64, error) {
			return map[bool]uint64{true: 70}[since.Equal(midnight)], nil
		}}
		for _, want := range []time.Duration{15 * time.Hour, 15 * time.Hour, 24 * time.Hour, 24 * time.Hour} {
			if err := budget.Await(t.Context()); err != nil || time.Since(midnight) != want {
				t.Fatalf("went on at %v with %v, want %v", time.Since(midnight), err, want)
			}
			budget.Spend(stancestream.Usage{PromptTokens: 15, CompletionTokens: 5})
		}
	})
}
