package baseline_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/detect/baseline"
	"github.com/stancestream/stancestream/detect/llm/llmtest"
)

func TestEachBaselineReadsItsOwnContext(t *testing.T) {
	chain := &stancestream.Chain{Comment: &stancestream.Comment{ID: "f", Text: "#f the winter range matters"}, Ancestors: []*stancestream.Comment{
		{ID: "e", Text: "#e lunch was good"},
		{ID: "d", Text: "#d range drops in winter"},
		{ID: "x", Deleted: true},
		{ID: "c", Text: "#c Tesla, Tesla"},
		{ID: "b", Text: "#b winter is coming soon for all of us"},
		{ID: "a", Text: "#a my new Tesla has arrived"},
	}}
	for _, test := range []struct{ method, query, want string }{
		{baseline.Single, "", "#f"},
		{baseline.Multi, "", "#a#b#c#d#e#f"},
		{baseline.ChainOfThought, "", "#a#b#c#d#e#f+reasoning"},
		{baseline.BM25, baseline.QueryTarget, "#a#c#f"},
		{baseline.BM25, baseline.QueryComment, "#b#d#f"},
		{baseline.BM25, baseline.QueryBoth, "#c#d#f"},
	} {
		server, read := llmtest.New(t), make(chan string, 1)
		server.Script(func(call llmtest.Call) llmtest.Answer {
			if call.Task != "stance" {
				return llmtest.Answer{}
			}
			turns := strings.Join(regexp.MustCompile(`#\w`).FindAllString(string(call.Body), -1), "")
			if strings.Contains(string(call.Body), "scripted reasoning") {
				turns += "+reasoning"
			}
			read <- turns
			return llmtest.Stance(stancestream.Probabilities{0.2, 0.7, 0.1})
		})
		got, err := baseline.New(server.Setup(t), test.method, test.query).Judge(t.Context(), &stancestream.Target{Name: "Tesla"}, chain)
		if err != nil {
			t.Fatal(err)
		}
		if turns := <-read; turns != test.want || len(got.Verdict.Steps) != strings.Count(turns, "#") || got.Verdict.Raw().Stance() != stancestream.Against {
			t.Errorf("%s %s: read %s for %+v, want %s", test.method, test.query, turns, got.Verdict, test.want)
		}
	}
}
