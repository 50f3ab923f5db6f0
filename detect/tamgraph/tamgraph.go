// Package tamgraph implements Algorithm 1 of "Not All or None: Dynamic
// Construction of Target-aware Memory Graph for Conversational Stance Detection"
// (Xiang et al., 2026): judge the comment alone, and while the answer is
// uncertain, walk up the chain, keeping each turn that does not make it less certain.
package tamgraph

import (
	"cmp"
	"context"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/detect"
	"github.com/stancestream/stancestream/detect/prompt"
)

// The methods differ only in how they link two turns.
const (
	// Method generates propositions, relations and their summary, as the paper does.
	Method = "tamgraph"
	// FastMethod generates no text.
	FastMethod = "tamgraph-fast"
)

// Which earlier turns enter the memory graph. The last two are the paper's ablations.
const (
	// GatedTurns are those that do not raise the entropy, until it reaches the threshold.
	GatedTurns = "gated"
	AllTurns   = "all"
	// RandomTurns are each taken with a chance of one half, by a hash of the two comments' ids.
	RandomTurns = "random"
)

// Settings are part of the detector's identity.
type Settings struct {
	// Method is Method or FastMethod.
	Method string
	// Threshold is the entropy, in nats, at or below which backtracking stops.
	Threshold float64
	Turns     string
	// Literal makes every call of Algorithm 1, even one whose answer is certain.
	// With a model that shares nothing, it is the baseline for cost.
	Literal bool
}

// linker finds how the last kept turn, the graph's last, relates to an earlier one.
type linker interface {
	// link fills in the candidate's link and what is shown of it.
	link(ctx context.Context, asker *prompt.Asker, graph []node, candidate *node) error
}

// node is a turn of the memory graph, with its link to the next later one.
type node struct {
	id string
	// text is the whole turn, and shown is what the stance prompt holds of it.
	text, shown string
	link        stancestream.Link
}

// Detector is TamGraph on one model.
type Detector struct {
	identity detect.Identity
	settings Settings
	setup    *prompt.Setup
	linker   linker
	template string
}

// New returns a detector.
func New(setup *prompt.Setup, settings Settings) *Detector {
	d := &Detector{settings: settings, setup: setup}
	if settings.Method == FastMethod {
		d.linker, d.template, d.identity = sentenceLinker{}, prompt.Fast, setup.Identity(FastMethod, prompt.Fast)
	} else {
		d.linker, d.template = generatingLinker{settings.Literal}, prompt.Graph
		d.identity = setup.Identity(Method, prompt.Graph, "propositions", "relations", "summary")
	}
	d.identity.Settings["turns"], d.identity.Settings["literal"] = settings.Turns, settings.Literal
	if settings.Turns == GatedTurns {
		d.identity.Threshold = settings.Threshold
	}
	return d
}

// Identity implements detect.Detector.
func (d *Detector) Identity() detect.Identity { return d.identity }

// Judge implements detect.Detector.
func (d *Detector) Judge(ctx context.Context, target *stancestream.Target, chain *stancestream.Chain) (detect.Judgement, error) {
	w := &walk{template: d.template, asker: prompt.Asker{Setup: d.setup, Target: target}}
	if err := d.backtrack(ctx, w, chain); err != nil {
		return detect.Judgement{Usage: w.asker.Usage}, err
	}
	w.Usage = w.asker.Usage
	return w.Judgement, nil
}

func (d *Detector) backtrack(ctx context.Context, w *walk, chain *stancestream.Chain) error {
	gated, turns := d.settings.Turns == GatedTurns, chain.Readable()
	if d.settings.Turns == RandomTurns {
		turns = slices.DeleteFunc(turns, func(turn *stancestream.Comment) bool {
			return xxhash.Sum64String(chain.Comment.ID+"\x00"+turn.ID)%2 == 0
		})
	}
	sure := func() bool { return gated && w.Verdict.Probabilities.Entropy() <= d.settings.Threshold }

	text := prompt.Clean(chain.Comment.Text)
	candidate := node{id: chain.Comment.ID, text: text, shown: text}
	for next := 0; ; next++ {
		// Without the gate, only the finished graph needs a prediction.
		if last := next == len(turns); !gated && !last {
			w.keep(candidate)
		} else if err := w.try(ctx, candidate, gated && next > 0); err != nil {
			return err
		} else if sure() {
			w.Verdict.Reach = uint8(next)
			return nil
		} else if last {
			w.Verdict.Reach = stancestream.WholeChain
			return nil
		}
		candidate = node{id: turns[next].ID, text: prompt.Clean(turns[next].Text)}
		candidate.link.EarlierID, candidate.link.ReplyID = candidate.id, w.graph[len(w.graph)-1].id
		if err := d.linker.link(ctx, &w.asker, w.graph, &candidate); err != nil {
			return err
		}
		w.Evidence = append(w.Evidence, candidate.link)
	}
}

// walk is one comment's way up its chain.
type walk struct {
	detect.Judgement
	asker    prompt.Asker
	template string
	// graph holds the kept turns, from the comment upwards.
	graph []node
}

func (w *walk) keep(turn node) {
	w.graph, w.Verdict.Steps = append(w.graph, turn), append(w.Verdict.Steps, stancestream.Step{TurnID: turn.id, Kept: true})
}

// try predicts with the candidate in the graph, and keeps it unless gate is set and the entropy rises.
func (w *walk) try(ctx context.Context, candidate node, gate bool) error {
	extended := append(slices.Clip(w.graph), candidate)
	answer, err := w.asker.Stance(ctx, w.template, describe(extended))
	if err != nil {
		return err
	}
	verdict, p := &w.Verdict, stancestream.Probabilities(answer.Probabilities)
	kept := !gate || p.Entropy() <= verdict.Probabilities.Entropy()
	verdict.Steps = append(verdict.Steps, stancestream.Step{TurnID: candidate.id, Probabilities: p, Kept: kept})
	verdict.LabelMass, verdict.Clipped = min(cmp.Or(verdict.LabelMass, 1), answer.LabelMass), verdict.Clipped || answer.Clipped
	if kept {
		w.graph, verdict.Probabilities = extended, p
	}
	return nil
}

// Reuse implements detect.Detector. The threshold decides only where the walk
// stops, so a longer walk holds the verdict of every higher threshold.
func (d *Detector) Reuse(_ *stancestream.Target, chain *stancestream.Chain, earlier stancestream.Verdict) (stancestream.Verdict, bool) {
	if d.settings.Turns != GatedTurns {
		earlier.Probabilities = earlier.Raw()
		return earlier, true
	}
	verdict, sure := StopAt(earlier, d.settings.Threshold)
	return verdict, sure || earlier.Reach == stancestream.WholeChain && len(verdict.Steps) > len(chain.Readable())
}

// StopAt returns the verdict, uncorrected, that the same walk gives with the
// threshold, and whether any of its steps reaches that.
func StopAt(verdict stancestream.Verdict, threshold float64) (stancestream.Verdict, bool) {
	at := slices.IndexFunc(verdict.Steps, func(step stancestream.Step) bool { return step.Kept && step.Probabilities.Entropy() <= threshold })
	if at >= 0 {
		verdict.Steps = verdict.Steps[:at+1]
	}
	verdict.Probabilities = verdict.Raw()
	return verdict, at >= 0
}

// describe serialises the graph for the stance prompt, oldest turn first.
func describe(graph []node) prompt.Data {
	data := prompt.Data{Comment: graph[0].shown}
	for _, earlier := range slices.Backward(graph[1:]) {
		turn := prompt.Turn{Text: earlier.shown, Summary: earlier.link.Summary}
		if len(earlier.link.Relations) > 0 {
			turn.Relation = earlier.link.Relations[0].Kind
		}
		data.Earlier = append(data.Earlier, turn)
	}
	return data
}
