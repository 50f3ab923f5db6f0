package prompt

import (
	"strings"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/detect/llm"
)

// frame is what a target's prompts have in common, and all that the preamble can use.
type frame struct {
	Topic          string
	Description    string
	Examples       bool
	TargetExamples []stancestream.Example
	CommentFirst   bool

	// The preamble, as text and as messages.
	preamble string
	start    llm.Start
	tokens   int
}

type frameKey struct {
	language, topic, description, examples string
	commentFirst                           bool
}

func (a *Asker) frame(language, template string) (f *frame, err error) {
	// A detector's templates agree on the order, so that all its prompts start alike.
	key := frameKey{language: language, topic: a.Target.Subject(), description: a.Target.Description, commentFirst: template != Stance && template != Reasoning}
	for _, example := range a.Target.Examples {
		key.examples += example.Text + roleMark + string(example.Stance) + roleMark
	}
	known, _ := a.frames.Load(key)
	if f, found := known.(*frame); found {
		return f, nil
	}
	f = &frame{Topic: Clean(key.topic), Description: Clean(key.description), Examples: a.Examples, CommentFirst: key.commentFirst}
	if a.Examples {
		for _, example := range a.Target.Examples {
			f.TargetExamples = append(f.TargetExamples, stancestream.Example{Text: Clean(example.Text), Stance: example.Stance})
		}
	}
	if f.preamble, err = a.Templates.execute(language, preambleMark, f); err != nil {
		return nil, err
	}
	messages := split(f.preamble)
	f.start, f.tokens = llm.NewStart(messages), estimateTokens(messages)
	a.frames.Store(key, f)
	return f, nil
}

// Render sets the request's messages from the template, and estimates their tokens.
func (a *Asker) Render(template string, data Data, request *llm.Request) (tokens int, err error) {
	language := a.Target.Prompts()
	f, err := a.frame(language, template)
	if err != nil {
		return 0, err
	}
	data.Topic, data.Description, data.Examples, data.TargetExamples, data.CommentFirst = f.Topic, f.Description, f.Examples, f.TargetExamples, f.CommentFirst
	text, err := a.Templates.execute(language, template, &data)
	if err != nil {
		return 0, err
	}
	request.Messages = nil
	// The preamble's own messages serve if it comes first, once, and ends a turn.
	before, after, _ := strings.Cut(text, preambleMark)
	if after = strings.TrimSpace(after); strings.TrimSpace(before) == "" && strings.HasPrefix(after, roleMark) && !strings.Contains(after, preambleMark) {
		request.Start, request.Messages, tokens = f.start, split(after), f.tokens
	}
	if len(request.Messages) == 0 {
		request.Start, request.Messages, tokens = llm.Start{}, split(strings.ReplaceAll(text, preambleMark, f.preamble)), 0
	}
	return tokens + estimateTokens(request.Messages), nil
}
