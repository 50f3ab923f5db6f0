package glan

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/stancestream/stancestream/detect/glan/onnx"
)

// batchTokens fills the matrix kernels, and still leaves a batch's activations in the core's cache.
const batchTokens = 512

var errClosed = errors.New("the network is closed")

// Network scores inputs, in batches of those that are waiting anyway. A batch holds one padded
// length, which follows from the input alone, so its neighbours do not change an input's scores.
type Network struct {
	run     func(batch []Input) ([]Scores, error)
	release func()
	runners sync.WaitGroup

	mu      sync.Mutex
	arrived sync.Cond
	waiting []*request
	closed  bool
}

type request struct {
	input Input
	done  chan struct{}

	scores Scores
	// took is its share of its batch's time.
	took time.Duration
	err  error
}

// OpenNetwork loads an exported network. library is ONNX Runtime's.
func OpenNetwork(library, path string) (*Network, error) {
	session, err := onnx.Open(library, path)
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return newNetwork(runtime.GOMAXPROCS(0), func(batch []Input) ([]Scores, error) { return runBatch(session, batch) }, session.Close), nil
}

func newNetwork(runners int, run func([]Input) ([]Scores, error), release func()) *Network {
	n := &Network{run: run, release: release}
	n.arrived.L = &n.mu
	for range runners {
		n.runners.Go(n.serve)
	}
	return n
}

// Score is safe for concurrent use, and the more callers wait, the fuller the batches are.
func (n *Network) Score(ctx context.Context, input Input) (Scores, time.Duration, error) {
	r := &request{input: input, done: make(chan struct{})}
	n.mu.Lock()
	if n.closed {
		n.mu.Unlock()
		return Scores{}, 0, errClosed
	}
	n.waiting = append(n.waiting, r)
	n.mu.Unlock()
	n.arrived.Signal()
	select {
	case <-r.done:
		return r.scores, r.took, r.err
	case <-ctx.Done():
		n.mu.Lock()
		defer n.mu.Unlock()
		n.waiting = slices.DeleteFunc(n.waiting, func(other *request) bool { return other == r })
		return Scores{}, 0, ctx.Err()
	}
}

// Close finishes what is waiting, and frees the network.
func (n *Network) Close() error {
	n.mu.Lock()
	wasClosed := n.closed
	n.closed = true
	n.mu.Unlock()
	if !wasClosed {
		n.arrived.Broadcast()
		n.runners.Wait()
		n.release()
	}
	return nil
}

func (n *Network) serve() {
	for batch := n.take(); batch != nil; batch = n.take() {
		inputs := make([]Input, len(batch))
		for i, r := range batch {
			inputs[i] = r.input
		}
		started := time.Now()
		scores, err := n.run(inputs)
		took := time.Since(started) / time.Duration(len(batch))
		for i, r := range batch {
			if r.took, r.err = took, err; err == nil {
				r.scores = scores[i]
			}
			if sum := r.scores[0] + r.scores[1] + r.scores[2]; math.IsNaN(sum) || math.IsInf(sum, 0) {
				r.err = errors.New("the network's scores are not finite")
			}
			close(r.done)
		}
	}
}

// take returns the oldest request with others of its length, or nil once the network is closed.
func (n *Network) take() (batch []*request) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for len(n.waiting) == 0 {
		if n.closed {
			return nil
		}
		n.arrived.Wait()
	}
	length := padded(len(n.waiting[0].input.Tokens))
	n.waiting = slices.DeleteFunc(n.waiting, func(r *request) bool {
		fits := padded(len(r.input.Tokens)) == length && len(batch)*length < batchTokens
		if fits {
			batch = append(batch, r)
		}
		return fits
	})
	return batch
}

func runBatch(session *onnx.Session, batch []Input) ([]Scores, error) {
	rows, length := len(batch), padded(len(batch[0].Tokens))
	tokens, turns := make([]int64, rows*length), slices.Repeat([]int64{paddingTurn}, rows*length)
	for row, input := range batch {
		copy(tokens[row*length:], input.Tokens)
		copy(turns[row*length:], input.Turns)
	}
	output := onnx.Matrix[float32]{Name: "scores", Rows: rows, Values: make([]float32, 3*rows)}
	if err := session.Run([]onnx.Matrix[int64]{{Name: "tokens", Rows: rows, Values: tokens}, {Name: "turns", Rows: rows, Values: turns}}, output); err != nil {
		return nil, fmt.Errorf("run the network: %w", err)
	}
	scores := make([]Scores, rows)
	for i, value := range output.Values {
		scores[i/3][i%3] = float64(value)
	}
	return scores, nil
}
