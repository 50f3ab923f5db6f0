// Package tamgraph implements Algorithm 1 of "Not All or None: Dynamic
// Construction of Target-aware Memory Graph for Conversational Stance Detection"
// (Xiang et al., 2026): judge the comment alone, and while the answer is
// uncertain, walk up the chain, keeping each turn that does not make it less certain.
package tamgraph

import (
	"context"
	"slices"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/detect"
	"github.com/stancestream/stancestream/detect/llm"
	"github.com/stancestream/stancestream/detect/prompt"
)

// The methods differ only in how they link two turns.
const (
	// Method generates propositions, relations and their summary, as the paper does.
	Method = "tamgraph"
	// FastMethod generates no text.
	FastMethod = "tamgraph-fast"
)

// Settings are part of the detector's identity.
type Settings struct {
	// Threshold is the entropy, in nats, at or below which backtracking stops.
	Threshold     float64
	Examples      bool
	ContextTokens int
}

// linker adds an earlier turn to the memory graph, by relating the last kept turn to it.
type linker interface {
	// link returns the evidence, and the earlier turn's text as the stance prompt shows it.
	link(ctx context.Context, asker *prompt.Asker, earlier string, reply node) (stancestream.Link, string, error)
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
	identity  detect.Identity
	settings  Settings
	model     llm.Model
	templates *prompt.Set
	linker    linker
}

// New returns the detector of the given method, which is Method or FastMethod.
func New(method, modelName string, model llm.Model, templates *prompt.Set, settings Settings) *Detector {
	d := &Detector{
		identity: detect.Identity{Method: method, Model: modelName, Prompts: templates.Hash, Settings: settings},
		settings: settings, model: llm.Share(model), templates: templates, linker: generatingLinker{},
	}
	if method == FastMethod {
		d.linker = sentenceLinker{}
	}
	return d
}

// Identity implements detect.Detector.
func (d *Detector) Identity() detect.Identity { return d.identity }

// Judge implements detect.Detector.
func (d *Detector) Judge(ctx context.Context, target *stancestream.Target, chain *stancestream.Chain) (detect.Judgement, error) {
	asker := &prompt.Asker{Model: d.model, Templates: d.templates, Target: target, Examples: d.settings.Examples, ContextTokens: d.settings.ContextTokens}
	judgement, err := d.backtrack(ctx, asker, chain)
	judgement.Usage = asker.Usage
	return judgement, err
}

func (d *Detector) backtrack(ctx context.Context, asker *prompt.Asker, chain *stancestream.Chain) (detect.Judgement, error) {
	var (
		result  detect.Judgement
		verdict = &result.Verdict
		// graph holds the kept turns, from the comment upwards.
		graph []node
	)
	try := func(candidate node) error {
		extended := append(slices.Clip(graph), candidate)
		answer, err := asker.Stance(ctx, describe(extended))
		if err != nil {
			return err
		}
		p := stancestream.Probabilities(answer.Probabilities)
		kept := len(graph) == 0 || p.Entropy() <= verdict.Probabilities.Entropy()
		verdict.Steps = append(verdict.Steps, stancestream.Step{TurnID: candidate.id, Probabilities: p, Kept: kept})
		if kept {
			graph, verdict.Probabilities, verdict.LabelMass, verdict.Clipped = extended, p, answer.LabelMass, answer.Clipped
		}
		return nil
	}
	unsure := func() bool { return verdict.Probabilities.Entropy() > d.settings.Threshold }

	text := prompt.Clean(chain.Comment.Text)
	if err := try(node{id: chain.Comment.ID, text: text, shown: text}); err != nil {
		return detect.Judgement{}, err
	}
	for _, ancestor := range chain.Readable() {
		if !unsure() {
			break
		}
		candidate, lastKept := node{id: ancestor.ID, text: prompt.Clean(ancestor.Text)}, graph[len(graph)-1]
		var err error
		if candidate.link, candidate.shown, err = d.linker.link(ctx, asker, candidate.text, lastKept); err != nil {
			return detect.Judgement{}, err
		}
		candidate.link.EarlierID, candidate.link.ReplyID = candidate.id, lastKept.id
		if err := try(candidate); err != nil {
			return detect.Judgement{}, err
		}
		result.Evidence = append(result.Evidence, candidate.link)
		verdict.Reach++
	}
	if unsure() {
		verdict.Reach = stancestream.WholeChain
	}
	return result, nil
}

// describe serialises the graph for the stance prompt, oldest turn first.
func describe(graph []node) prompt.Data {
	data := prompt.Data{Comment: graph[0].shown}
	for i, turn := range slices.Backward(graph[1:]) {
		data.Earlier = append(data.Earlier, prompt.Turn{Text: turn.shown})
		if len(turn.link.Relations) > 0 {
			data.Notes = append(data.Notes, prompt.Note{
				Earlier: len(data.Earlier), Reply: len(data.Earlier) + 1, OfComment: i == 0,
				Kind: turn.link.Relations[0].Kind, Summary: turn.link.Summary,
			})
		}
	}
	return data
}
