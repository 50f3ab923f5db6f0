package glan

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
)

func inputOf(length int, first int64) Input {
	return Input{Tokens: append([]int64{first}, make([]int64, length-1)...)}
}

func TestABatchHoldsOneLengthAndEachCallerGetsItsOwnScores(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, sizes := make(chan struct{}), []int{}
		network := newNetwork(1, func(batch []Input) (scores []Scores, _ error) {
			<-start
			length := padded(len(batch[0].Tokens))
			if (len(batch)-1)*length >= batchTokens || slices.ContainsFunc(batch, func(in Input) bool { return padded(len(in.Tokens)) != length }) {
				t.Errorf("a batch of %d is too large for length %d, or mixes lengths", len(batch), length)
			}
			for _, input := range batch {
				scores = append(scores, Scores{float64(input.Tokens[0])})
			}
			sizes = append(sizes, len(batch))
			return scores, nil
		}, func() {})
		var callers sync.WaitGroup
		for i := range 200 {
			callers.Go(func() {
				if scores, _, err := network.Score(t.Context(), inputOf(20+i%20, int64(i))); err != nil || scores[0] != float64(i) {
					t.Errorf("caller %d got %v, %v", i, scores, err)
				}
			})
		}
		synctest.Wait()
		close(start)
		callers.Wait()
		_ = network.Close()
		if len(sizes) > 20 {
			t.Errorf("200 waiting inputs ran in batches of %v", sizes)
		}
	})
}

func TestAnInputThatIsNoLongerWantedIsNotRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, runs, released := make(chan struct{}), 0, 0
		network := newNetwork(1, func([]Input) ([]Scores, error) { <-start; runs++; return []Scores{{}}, nil }, func() { released++ })
		ctx, cancel := context.WithCancel(t.Context())
		for range 2 {
			go func() {
				if _, _, err := network.Score(ctx, inputOf(1, 0)); !errors.Is(err, context.Canceled) {
					t.Errorf("got %v", err)
				}
			}()
			synctest.Wait()
		}
		cancel()
		synctest.Wait()
		close(start)
		_, _ = network.Close(), network.Close()
		if _, _, err := network.Score(t.Context(), inputOf(1, 0)); runs != 1 || released != 1 || !errors.Is(err, errClosed) {
			t.Errorf("got %d runs, %d releases and %v; want 1, 1 and that it is closed", runs, released, err)
		}
	})
}

func TestABrokenNetworkGivesNoStance(t *testing.T) {
	for name, run := range map[string]func([]Input) ([]Scores, error){
		"an error":     func([]Input) ([]Scores, error) { return nil, errors.New("broken") },
		"not a number": func([]Input) ([]Scores, error) { return []Scores{{0, math.NaN(), 0}}, nil },
	} {
		network := newNetwork(1, run, func() {})
		if scores, _, err := network.Score(t.Context(), inputOf(1, 0)); err == nil {
			t.Errorf("%s: got %v", name, scores)
		}
		_ = network.Close()
	}
}
