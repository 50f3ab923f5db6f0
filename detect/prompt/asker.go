package prompt

import (
	"context"
	"errors"
	"slices"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/detect/llm"
)

const (
	// The judged comment may take a third of the context, an earlier turn a twelfth.
	commentShare = 3
	turnShare    = 12
	// Under pressure, earlier turns shrink to minTurnTokens before the comment shrinks at all.
	minTurnTokens    = 16
	minCommentTokens = 64
)

// ErrNoLabel is the failure of a model that answers a stance question with prose.
var ErrNoLabel = errors.New("the model did not answer with a label")

var stanceLabels = []string{string(stancestream.Favor), string(stancestream.Against), string(stancestream.None)}

// Data is what a template can use. Its text must have been through Clean.
type Data struct {
	Topic    string
	Examples bool
	// Earlier runs from the oldest turn down.
	Earlier []Turn
	// Comment is the comment to judge, or the reply of a pair; Propositions are its own.
	Comment      string
	Propositions []string
	Relations    []stancestream.Relation
	// Notes describe the memory graph's edges, oldest first.
	Notes []Note
}

// Turn is an earlier turn of the conversation.
type Turn struct {
	Text         string
	Propositions []string
}

// Note says how one turn relates to the one before it, by Summary or else by Kind.
// Reply and Earlier count Data.Earlier from 1; OfComment says that the reply is the comment.
type Note struct {
	Reply, Earlier int
	OfComment      bool
	Kind           string
	Summary        string
}

// Asker puts one comment's questions to a model, and adds up what they cost.
// It is not safe for concurrent use.
type Asker struct {
	Model         llm.Model
	Templates     *Set
	Target        *stancestream.Target
	Examples      bool
	ContextTokens int

	Usage stancestream.Usage
}

// Answer is a model's reply, and whether the comment was shortened to get it.
type Answer struct {
	llm.Reply
	Clipped bool
}

// Ask renders the template into request and sends it, shortening the text until it fits.
func (a *Asker) Ask(ctx context.Context, template string, data Data, request llm.Request) (Answer, error) {
	commentTokens, turnTokens := a.ContextTokens/commentShare, a.ContextTokens/turnShare
	for commentTokens >= minCommentTokens {
		clipped := data.clip(commentTokens, turnTokens)
		var err error
		if request.Messages, err = a.render(template, clipped); err != nil {
			return Answer{}, err
		}
		if Tokens(request.Messages)+request.MaxTokens < a.ContextTokens {
			reply, err := a.Model.Ask(ctx, request)
			a.Usage.Add(reply.Usage)
			if !errors.Is(err, llm.ErrOverflow) {
				return Answer{Reply: reply, Clipped: clipped.Comment != data.Comment}, err
			}
		}
		// Halve until something gives, so that nothing is sent twice unchanged.
		for before := clipped.size(); commentTokens >= minCommentTokens && data.clip(commentTokens, turnTokens).size() >= before; {
			if turnTokens > minTurnTokens {
				turnTokens /= 2
			} else {
				commentTokens /= 2
			}
		}
	}
	return Answer{}, llm.ErrOverflow
}

// Stance asks for the comment's stance. The answer's Probabilities follow stancestream.Stances.
func (a *Asker) Stance(ctx context.Context, data Data) (Answer, error) {
	answer, err := a.Ask(ctx, "stance", data, llm.Request{Labels: stanceLabels})
	if err == nil && answer.LabelMass < llm.MinLabelMass {
		err = ErrNoLabel
	}
	return answer, err
}

// ProbeRequest is a stance question with no clear answer, for llm.Client.Probe.
func ProbeRequest(templates *Set, examples bool) (llm.Request, error) {
	asker := Asker{Templates: templates, Target: &stancestream.Target{Name: "the new timetable"}, Examples: examples}
	messages, err := asker.render("stance", Data{Comment: "Well, that is one way to do it."})
	return llm.Request{Messages: messages, Labels: stanceLabels}, err
}

func (a *Asker) render(template string, data Data) ([]llm.Message, error) {
	data.Topic, data.Examples = Clean(a.Target.Subject()), a.Examples
	return a.Templates.Render(a.Target.Prompts(), template, data)
}

func (d Data) clip(commentTokens, turnTokens int) Data {
	d.Comment, d.Earlier, d.Notes = Clip(d.Comment, commentTokens), slices.Clone(d.Earlier), slices.Clone(d.Notes)
	for i := range d.Earlier {
		d.Earlier[i].Text = Clip(d.Earlier[i].Text, turnTokens)
	}
	for i := range d.Notes {
		d.Notes[i].Summary = Clip(d.Notes[i].Summary, turnTokens)
	}
	return d
}

func (d Data) size() int {
	size := len(d.Comment)
	for _, turn := range d.Earlier {
		size += len(turn.Text)
	}
	for _, note := range d.Notes {
		size += len(note.Summary)
	}
	return size
}
