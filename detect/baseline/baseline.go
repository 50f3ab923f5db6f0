// Package baseline holds the detectors that the TamGraph paper compares itself
// with. Each chooses its context at once and asks for one stance.
package baseline

import (
	"context"
	"slices"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/detect"
	"github.com/stancestream/stancestream/detect/llm"
	"github.com/stancestream/stancestream/detect/prompt"
)

// The methods.
const (
	// Single reads the comment alone.
	Single = "single"
	// Multi reads the whole chain.
	Multi = "multi"
	// ChainOfThought reads the whole chain, and reasons before it answers.
	ChainOfThought = "cot"
	// BM25 reads the two earlier turns that best match a query.
	BM25 = "bm25"
)

const reasoningTokens = 256

// Detector is one baseline on one model.
type Detector struct {
	identity detect.Identity
	setup    *prompt.Setup
	template string
	query    string
}

// New returns a detector. query applies to BM25 alone.
func New(setup *prompt.Setup, method, query string) *Detector {
	d := &Detector{setup: setup, template: prompt.Stance, query: query}
	switch method {
	case Single:
		// The very prompt of tamgraph-fast's first step, so that the two differ by context alone.
		d.template = prompt.Fast
	case ChainOfThought:
		d.template = prompt.Reasoning
	}
	if d.identity = setup.Identity(method, d.template); method == BM25 {
		d.identity.Settings["query"] = query
	}
	return d
}

// Identity implements detect.Detector.
func (d *Detector) Identity() detect.Identity { return d.identity }

// Judge implements detect.Detector.
func (d *Detector) Judge(ctx context.Context, target *stancestream.Target, chain *stancestream.Chain) (detect.Judgement, error) {
	turns, verdict := chain.Readable(), stancestream.Verdict{Reach: stancestream.WholeChain}
	switch d.identity.Method {
	case Single:
		turns, verdict.Reach = nil, 0
	case BM25:
		turns = retrieve(turns, queryText(d.query, target, chain.Comment))
	}
	data := prompt.Data{Comment: prompt.Clean(chain.Comment.Text)}
	verdict.Steps = append(make([]stancestream.Step, 0, 1+len(turns)), stancestream.Step{TurnID: chain.Comment.ID, Kept: true})
	for _, turn := range turns {
		data.Earlier = append(data.Earlier, prompt.Turn{Text: prompt.Clean(turn.Text)})
		verdict.Steps = append(verdict.Steps, stancestream.Step{TurnID: turn.ID, Kept: true})
	}
	slices.Reverse(data.Earlier)

	asker := &prompt.Asker{Setup: d.setup, Target: target}
	if d.identity.Method == ChainOfThought {
		reasoning, err := asker.Ask(ctx, d.template, data, llm.Request{MaxTokens: reasoningTokens})
		if err != nil {
			return detect.Judgement{Usage: asker.Usage}, err
		}
		data.Reasoned, data.Reasoning = true, prompt.Clip(prompt.Clean(reasoning.Text), 2*reasoningTokens)
	}
	answer, err := asker.Stance(ctx, d.template, data)
	if err != nil {
		return detect.Judgement{Usage: asker.Usage}, err
	}
	verdict.Probabilities, verdict.LabelMass, verdict.Clipped = stancestream.Probabilities(answer.Probabilities), answer.LabelMass, answer.Clipped
	verdict.Steps[len(turns)].Probabilities = verdict.Probabilities
	return detect.Judgement{Verdict: verdict, Usage: asker.Usage}, nil
}

// Reuse implements detect.Detector.
func (*Detector) Reuse(_ *stancestream.Target, _ *stancestream.Chain, earlier stancestream.Verdict) (stancestream.Verdict, bool) {
	earlier.Probabilities = earlier.Raw()
	return earlier, true
}
