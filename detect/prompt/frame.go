package prompt

import (
	"strings"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/detect/llm"
)

// Frame is what a target's prompts have in common, and all that the preamble can use.
type Frame struct {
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

func (a *Asker) frame(language, template string) (frame *Frame, err error) {
	// A detector's templates agree on the order, so that all its prompts start alike.
	key := frameKey{language: language, topic: a.Target.Subject(), description: a.Target.Description, commentFirst: template != Stance && template != Reasoning}
	for _, example := range a.Target.Examples {
		key.examples += example.Text + roleMark + string(example.Stance) + roleMark
	}
	known, _ := a.frames.Load(key)
	if frame, found := known.(*Frame); found {
		return frame, nil
	}
	frame = &Frame{Topic: Clean(key.topic), Description: Clean(key.description), Examples: a.Examples, CommentFirst: key.commentFirst}
	if a.Examples {
		for _, example := range a.Target.Examples {
			frame.TargetExamples = append(frame.TargetExamples, stancestream.Example{Text: Clean(example.Text), Stance: example.Stance})
		}
	}
	if frame.preamble, err = a.Templates.execute(language, preambleMark, frame); err != nil {
		return nil, err
	}
	messages := split(frame.preamble)
	frame.start, frame.tokens = llm.NewStart(messages), estimateTokens(messages)
	a.frames.Store(key, frame)
	return frame, nil
}

// Render sets the request's messages from the template, and estimates their tokens.
func (a *Asker) Render(template string, data Data, request *llm.Request) (tokens int, err error) {
	language := a.Target.Prompts()
	if data.Frame, err = a.frame(language, template); err != nil {
		return 0, err
	}
	text, err := a.Templates.execute(language, template, &data)
	if err != nil {
		return 0, err
	}
	// The preamble's own messages serve if it comes first, once, and ends a turn.
	before, after, _ := strings.Cut(text, preambleMark)
	if after = strings.TrimSpace(after); strings.TrimSpace(before) == "" && strings.HasPrefix(after, roleMark) && !strings.Contains(after, preambleMark) {
		request.Start, request.Messages, tokens = data.start, split(after), data.tokens
	} else {
		request.Start, request.Messages = llm.Start{}, split(strings.ReplaceAll(text, preambleMark, data.preamble))
	}
	return tokens + estimateTokens(request.Messages), nil
}
