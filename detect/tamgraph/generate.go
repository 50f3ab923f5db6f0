package tamgraph

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/detect/llm"
	"github.com/stancestream/stancestream/detect/prompt"
)

const (
	maxItems = 3
	// maxPhraseTokens keeps a runaway proposition or summary from crowding later prompts.
	maxPhraseTokens = 100
)

var relationKinds = []string{"supports", "opposes", "doubts", "questions", "compares", "elaborates"}

// The generating calls. Each schema is flat and requires everything, as OpenAI's strict mode demands.
var (
	propositionsCall = generation("propositions", 160, `{"type":"array","maxItems":3,"items":{"type":"string"}}`)
	relationsCall    = generation("relations", 128, `{"type":"array","maxItems":3,"items":{"type":"object","additionalProperties":false,`+
		`"required":["reply","earlier","relation"],"properties":{"reply":{"type":"integer"},"earlier":{"type":"integer"},`+
		`"relation":{"type":"string","enum":["`+strings.Join(relationKinds, `","`)+`"]}}}}`)
	summaryCall = generation("summary", 128, `{"type":"string"}`)
)

// generation asks for an object whose one field has the template's name.
func generation(name string, maxTokens int, schema string) llm.Request {
	return llm.Request{MaxTokens: maxTokens, SchemaName: name, Schema: json.RawMessage(
		`{"type":"object","additionalProperties":false,"required":["` + name + `"],"properties":{"` + name + `":` + schema + `}}`)}
}

// generatingLinker is the paper's: extract each turn's propositions, induce
// relations between them, and put those into words.
type generatingLinker struct{ literal bool }

func (l generatingLinker) link(ctx context.Context, asker *prompt.Asker, graph []node, candidate *node) error {
	earlier, reply, link := candidate.text, graph[len(graph)-1], &candidate.link
	g := generator{asker: asker, link: link}
	link.EarlierPropositions = phrases(g.generate(ctx, propositionsCall, prompt.Data{Comment: earlier}))
	link.ReplyPropositions = phrases(g.generate(ctx, propositionsCall, prompt.Data{Comment: reply.text}))
	pair := prompt.Data{
		Earlier: []prompt.Turn{{Text: earlier, Propositions: link.EarlierPropositions}},
		Comment: reply.text, Propositions: link.ReplyPropositions,
	}
	// Without propositions on both sides there can be no relation, and so nothing to summarise.
	if l.literal || len(link.EarlierPropositions) > 0 && len(link.ReplyPropositions) > 0 {
		link.Relations = relations(g.generate(ctx, relationsCall, pair), link)
	}
	if pair.Relations = link.Relations; l.literal || len(link.Relations) > 0 {
		link.Summary = strings.Join(phrases(g.generate(ctx, summaryCall, pair)), " ")
	}
	if link.Summary == "" || len(link.Relations) == 0 {
		link.Summary = plainSummary(link)
	}
	candidate.shown = earlier
	return g.err
}

// generator makes the calls of one link, and stops at the first error.
type generator struct {
	asker *prompt.Asker
	link  *stancestream.Link
	err   error
}

// generate returns the items of the reply's one field, as far as the reply goes.
func (g *generator) generate(ctx context.Context, call llm.Request, data prompt.Data) []gjson.Result {
	if g.err != nil {
		return nil
	}
	var answer prompt.Answer
	answer, g.err = g.asker.Ask(ctx, call.SchemaName, data, call)
	field := gjson.Get(answer.Text, call.SchemaName)
	g.link.Unreadable = g.link.Unreadable || !field.Exists()
	// The token limit may have cut the last item short.
	return slices.DeleteFunc(field.Array(), func(item gjson.Result) bool { return !gjson.Valid(item.Raw) })
}

func phrases(items []gjson.Result) []string {
	var found []string
	for _, item := range items {
		if phrase := prompt.Clip(prompt.Clean(item.Str), maxPhraseTokens); phrase != "" && len(found) < maxItems && !slices.Contains(found, phrase) {
			found = append(found, phrase)
		}
	}
	return found
}

// relations keeps one relation for each pair of propositions that exists.
func relations(items []gjson.Result, link *stancestream.Link) []stancestream.Relation {
	var found []stancestream.Relation
	for _, item := range items {
		r := stancestream.Relation{Reply: int(item.Get("reply").Int()), Earlier: int(item.Get("earlier").Int()), Kind: item.Get("relation").Str}
		exists := r.Reply >= 1 && r.Reply <= len(link.ReplyPropositions) && r.Earlier >= 1 && r.Earlier <= len(link.EarlierPropositions)
		repeated := slices.ContainsFunc(found, func(f stancestream.Relation) bool { return f.Reply == r.Reply && f.Earlier == r.Earlier })
		if exists && !repeated && slices.Contains(relationKinds, r.Kind) && len(found) < maxItems {
			found = append(found, r)
		}
	}
	return found
}

// plainSummary stands in when the model gave relations but no sentence for them.
func plainSummary(link *stancestream.Link) string {
	var edges []string
	for _, r := range link.Relations {
		edges = append(edges, "'"+link.ReplyPropositions[r.Reply-1]+"' "+r.Kind+" '"+link.EarlierPropositions[r.Earlier-1]+"'.")
	}
	return strings.Join(edges, " ")
}
