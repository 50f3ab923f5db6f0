package tamgraph_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cespare/xxhash/v2"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/detect"
	"github.com/stancestream/stancestream/detect/llm"
	"github.com/stancestream/stancestream/detect/llm/llmtest"
	"github.com/stancestream/stancestream/detect/prompt"
	"github.com/stancestream/stancestream/detect/tamgraph"
)

var (
	target = &stancestream.Target{Name: "Tesla"}
	marker = regexp.MustCompile(`turn_(\w+)`)

	// By falling entropy: 1.09, 0.90, 0.80 and 0.39.
	lost    = stancestream.Probabilities{0.4, 0.3, 0.3}
	unsure  = stancestream.Probabilities{0.1, 0.3, 0.6}
	leaning = stancestream.Probabilities{0.2, 0.7, 0.1}
	sure    = stancestream.Probabilities{0.9, 0.05, 0.05}
)

// chainOf takes the comment's id, then its ancestors'. One that starts with "-" is deleted.
func chainOf(ids ...string) *stancestream.Chain {
	var turns []*stancestream.Comment
	for _, id := range ids {
		turn := &stancestream.Comment{ID: id, Text: "Says turn_" + id + "."}
		if strings.HasPrefix(id, "-") {
			turn.Erase()
		}
		turns = append(turns, turn)
	}
	return &stancestream.Chain{Comment: turns[0], Ancestors: turns[1:]}
}

// turnsIn lists the turns in a prompt, in alphabetical order.
func turnsIn(text string) string {
	var ids []string
	for _, match := range marker.FindAllStringSubmatch(text, -1) {
		ids = append(ids, match[1])
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(ids))), "")
}

func settings(method string) tamgraph.Settings {
	return tamgraph.Settings{Method: method, Threshold: 0.6, Turns: tamgraph.GatedTurns}
}

func judge(t *testing.T, d detect.Detector, chain *stancestream.Chain) detect.Judgement {
	t.Helper()
	judgement, err := d.Judge(t.Context(), target, chain)
	if err != nil {
		t.Error(err)
	}
	return judgement
}

func trace(j detect.Judgement) string {
	var steps []string
	for i, step := range j.Verdict.Steps {
		if steps = append(steps, step.TurnID); i > 0 {
			steps[i] += "<" + j.Evidence[i-1].ReplyID + map[bool]string{true: " kept", false: " dropped"}[step.Kept]
		}
	}
	return strings.Join(steps, ", ") + ": " + string(j.Verdict.Probabilities.Stance())
}

func TestAlgorithm1(t *testing.T) {
	type script = map[string]stancestream.Probabilities
	for name, test := range map[string]struct {
		chain  *stancestream.Chain
		script script
		want   string
		reach  uint8
	}{
		"stops at step 0":            {chainOf("d", "c", "b", "a"), script{"d": sure}, "d: favor", 0},
		"keeps, then stops early":    {chainOf("d", "c", "b", "a"), script{"d": lost, "cd": unsure, "bcd": sure}, "d, c<d kept, b<c kept: favor", 2},
		"discards and goes on":       {chainOf("d", "c", "b", "a"), script{"d": unsure, "cd": lost, "bd": sure}, "d, c<d dropped, b<d kept: favor", 2},
		"reaches the root":           {chainOf("d", "c", "b", "a"), script{"d": lost, "cd": leaning, "bcd": unsure, "acd": lost}, "d, c<d kept, b<c dropped, a<c dropped: against", stancestream.WholeChain},
		"keeps at an equal entropy":  {chainOf("d", "c"), script{"d": unsure, "cd": unsure}, "d, c<d kept: none", stancestream.WholeChain},
		"passes a deleted ancestor":  {chainOf("d", "-c", "b"), script{"d": lost, "bd": sure}, "d, b<d kept: favor", 1},
		"has only the post, or none": {&stancestream.Chain{Comment: chainOf("d").Comment, Incomplete: true}, script{"d": leaning}, "d: against", stancestream.WholeChain},
	} {
		for _, method := range []string{tamgraph.Method, tamgraph.FastMethod} {
			t.Run(method+" "+name, func(t *testing.T) {
				server := llmtest.New(t)
				server.Script(func(call llmtest.Call) llmtest.Answer {
					if call.Task != "stance" {
						return llmtest.Answer{}
					}
					p, scripted := test.script[turnsIn(call.Prompt)]
					if !scripted {
						t.Errorf("an unexpected prompt: %s", call.Prompt)
					}
					return llmtest.Stance(p)
				})
				if got := judge(t, tamgraph.New(server.Setup(t), settings(method)), test.chain); trace(got) != test.want || got.Verdict.Reach != test.reach {
					t.Errorf("got %s with reach %d\nwant %s with reach %d", trace(got), got.Verdict.Reach, test.want, test.reach)
				}
			})
		}
	}
}

// record returns a setup whose server is never sure, and the calls made to it.
func record(t *testing.T, script func(llmtest.Call) llmtest.Answer) (*prompt.Setup, *[]llmtest.Call) {
	var (
		mu    sync.Mutex
		calls []llmtest.Call
	)
	server := llmtest.New(t)
	server.Script(func(call llmtest.Call) llmtest.Answer {
		mu.Lock()
		defer mu.Unlock()
		calls = append(calls, call)
		if answer := script(call); answer.Raw+answer.Text != "" || answer.Tokens != nil || call.Task != "stance" {
			return answer
		}
		return llmtest.Stance(lost)
	})
	return server.Setup(t), &calls
}

func silent(llmtest.Call) llmtest.Answer { return llmtest.Answer{} }

func TestGeneratedText(t *testing.T) {
	for name, test := range map[string]struct {
		propositions string
		want         []string
		tasks        string
	}{
		"whole":     {`{"propositions":["One.","Two."]}`, []string{"One.", "Two."}, "stance propositions propositions relations summary stance"},
		"fenced":    {"```json\n{\"propositions\":[\"One.\"]}\n```", []string{"One."}, "stance propositions propositions relations summary stance"},
		"cut short": {`{"propositions":["One.","Tw`, []string{"One."}, "stance propositions propositions relations summary stance"},
		"none":      {`{"propositions":[]}`, nil, "stance propositions propositions stance"},
		"prose":     {`I cannot help.`, nil, "stance propositions propositions stance"},
	} {
		setup, calls := record(t, func(call llmtest.Call) llmtest.Answer {
			return llmtest.Answer{Text: map[string]string{"propositions": test.propositions}[call.Task]}
		})
		link := judge(t, tamgraph.New(setup, settings(tamgraph.Method)), chainOf("b", "a")).Evidence[0]
		var tasks []string
		for _, call := range *calls {
			tasks = append(tasks, call.Task)
		}
		if !slices.Equal(link.EarlierPropositions, test.want) || strings.Join(tasks, " ") != test.tasks || link.Unreadable != (name == "prose") {
			t.Errorf("%s: got %+v from %s", name, link, tasks)
		}
		if last := (*calls)[len(tasks)-1].Prompt; strings.Contains(last, "The reply supports") != (test.want != nil) {
			t.Errorf("%s: the stance prompt is %q", name, last)
		}
	}
}

func TestProseIsAFailureAndNotNone(t *testing.T) {
	setup, _ := record(t, func(llmtest.Call) llmtest.Answer {
		return llmtest.Answer{Tokens: map[string]float64{"The": 0.9, "none": 0.01}}
	})
	got, err := tamgraph.New(setup, settings(tamgraph.Method)).Judge(t.Context(), target, chainOf("a"))
	if !errors.Is(err, prompt.ErrNoLabel) || got.Usage.Calls != 1 {
		t.Errorf("got %+v, %v", got, err)
	}
}

// varied makes every generated answer depend on its prompt, and some of them empty.
func varied(call llmtest.Call) llmtest.Answer {
	switch hash := xxhash.Sum64String(call.Prompt); {
	case call.Task == "propositions" && hash%4 == 0, call.Task == "relations" && hash%4 == 0:
		return llmtest.Answer{Text: `{"` + call.Task + `":[]}`}
	case call.Task == "propositions":
		return llmtest.Answer{Text: fmt.Sprintf(`{"propositions":["Claim %d."]}`, hash)}
	case call.Task == "summary":
		return llmtest.Answer{Text: fmt.Sprintf(`{"summary":"Note %d."}`, hash)}
	}
	return llmtest.Default(call)
}

func randomThread(size int) []*stancestream.Chain {
	random, paths := rand.New(rand.NewPCG(1, 2)), [][]string{{"0"}}
	chains := []*stancestream.Chain{chainOf("0")}
	for i := 1; i < size; i++ {
		paths = append(paths, append([]string{fmt.Sprint(i)}, paths[random.IntN(i)]...))
		chains = append(chains, chainOf(paths[i]...))
	}
	return chains
}

func TestSharingGivesTheLiteralVerdictsAndAsksNothingTwice(t *testing.T) {
	literalSetup, literalCalls := record(t, varied)
	sharedSetup, sharedCalls := record(t, varied)
	sharedSetup.Model = llm.Share(sharedSetup.Model, new(atomic.Uint64))
	literalSettings := settings(tamgraph.Method)
	literalSettings.Literal = true
	literal, shared := tamgraph.New(literalSetup, literalSettings), tamgraph.New(sharedSetup, settings(tamgraph.Method))

	var all sync.WaitGroup
	for _, chain := range randomThread(80) {
		all.Go(func() {
			want, got := judge(t, literal, chain), judge(t, shared, chain)
			if !reflect.DeepEqual(got.Verdict, want.Verdict) || !reflect.DeepEqual(got.Evidence, want.Evidence) {
				t.Errorf("got %+v\nwant %+v", got, want)
			}
			if backtracks := len(want.Evidence); want.Usage.Calls != uint64(1+5*backtracks) {
				t.Errorf("the literal algorithm made %d calls for %d backtracks", want.Usage.Calls, backtracks)
			}
		})
	}
	all.Wait()
	asked := map[string]bool{}
	for _, call := range *sharedCalls {
		if asked[call.Prompt] {
			t.Errorf("asked twice: %s", call.Prompt)
		}
		asked[call.Prompt] = true
	}
	if len(*literalCalls) < 200 || len(*sharedCalls) > len(*literalCalls)*4/5 {
		t.Errorf("%d calls shared, %d literal", len(*sharedCalls), len(*literalCalls))
	}
}

func TestAWalkAtThresholdZeroHoldsEveryOtherThreshold(t *testing.T) {
	setup := llmtest.New(t).Setup(t)
	setup.Model = llm.Share(setup.Model, new(atomic.Uint64))
	at := func(threshold float64) *tamgraph.Detector {
		return tamgraph.New(setup, tamgraph.Settings{Method: tamgraph.FastMethod, Threshold: threshold, Turns: tamgraph.GatedTurns})
	}
	refused := 0
	for _, chain := range randomThread(40) {
		whole := judge(t, at(0), chain).Verdict
		for _, threshold := range []float64{0, 0.3, 0.6, 0.9} {
			want := judge(t, at(threshold), chain).Verdict
			got, ok := at(threshold).Reuse(target, chain, whole)
			if !ok || got.Probabilities != want.Probabilities || !slices.Equal(got.Steps, want.Steps) {
				t.Errorf("at %v: got %+v, want %+v", threshold, got, want)
			}
			// A shortened walk must not pass for the whole.
			if back, ok := at(0).Reuse(target, chain, got); !ok {
				refused++
			} else if !slices.Equal(back.Steps, whole.Steps) {
				t.Errorf("from %v: got %+v, want %+v", threshold, back, whole)
			}
		}
	}
	if refused == 0 || at(0).Identity().Family() != at(1).Identity().Family() || at(0).Identity().ID() == at(1).Identity().ID() {
		t.Errorf("%d refused; thresholds must share a family and not an id", refused)
	}
}

func TestAblationsAskForOneStance(t *testing.T) {
	chain := chainOf(strings.Split("zabcdefghijklmno", "")...)
	for turns, wanted := range map[string]func(int) bool{
		tamgraph.AllTurns:    func(n int) bool { return n == 16 },
		tamgraph.RandomTurns: func(n int) bool { return n > 2 && n < 15 },
	} {
		setup, calls := record(t, silent)
		detector := tamgraph.New(setup, tamgraph.Settings{Method: tamgraph.Method, Threshold: 1.1, Turns: turns})
		got := judge(t, detector, chain)
		stances := slices.DeleteFunc(slices.Clone(*calls), func(call llmtest.Call) bool { return call.Task != "stance" })
		if len(stances) != 1 || !wanted(len(turnsIn(stances[0].Prompt))) || len(got.Verdict.Steps) != len(turnsIn(stances[0].Prompt)) || trace(got) != trace(judge(t, detector, chain)) {
			t.Errorf("%s: %d stance calls gave %s", turns, len(stances), trace(got))
		}
	}
}

func TestPromptsShareTheirBeginning(t *testing.T) {
	for _, method := range []string{tamgraph.Method, tamgraph.FastMethod} {
		var last [2][]byte
		for i, id := range []string{"x", "y"} {
			setup, calls := record(t, silent)
			judge(t, tamgraph.New(setup, settings(method)), chainOf(id, "b", "a"))
			last[i], _, _ = bytes.Cut((*calls)[len(*calls)-1].Body, []byte("turn_"+id))
			preamble := last[i][:bytes.LastIndex(last[i], []byte("Topic: Tesla"))-len(`{"role":"user","content":"`)]
			for _, call := range *calls {
				if !bytes.HasPrefix(call.Body, preamble) {
					t.Errorf("%s: the %s prompt does not start with the fixed text", method, call.Task)
				}
			}
		}
		if !bytes.Equal(last[0], last[1]) {
			t.Errorf("%s: siblings' prompts differ before the new comment", method)
		}
	}
}

func TestALongChainFitsWithTheTargetAndCommentIntact(t *testing.T) {
	chain := chainOf(strings.Split("zabcdefghijklmnopq", "")...)
	for _, turn := range chain.Ancestors {
		turn.Text += strings.Repeat(" and so on", 2000)
	}
	chain.Comment.Text += strings.Repeat(" I mean it", 100)
	// This server's context is smaller than we were told.
	const serverBytes = 9000
	setup, calls := record(t, func(call llmtest.Call) llmtest.Answer {
		if len(call.Body) > serverBytes {
			return llmtest.Answer{Status: 400, Raw: `{"error":{"message":"maximum context length"}}`}
		}
		return llmtest.Answer{}
	})
	got := judge(t, tamgraph.New(setup, settings(tamgraph.Method)), chain)
	last := (*calls)[len(*calls)-1]
	if len(got.Verdict.Steps) != 18 || got.Verdict.Clipped || len(turnsIn(last.Prompt)) != 18 || !strings.Contains(last.Prompt, chain.Comment.Text) || !strings.Contains(last.Prompt, "Topic: Tesla") {
		t.Errorf("got %s from %q", trace(got), last.Prompt)
	}
	if longest := slices.MaxFunc(*calls, func(a, b llmtest.Call) int { return len(a.Body) - len(b.Body) }); len(longest.Body) <= serverBytes || len(longest.Body) > 4*4096 {
		t.Errorf("the longest request had %d bytes; want an overflow, but within our own budget", len(longest.Body))
	}

	chain.Comment.Text = strings.Repeat("word ", 50_000)
	if got := judge(t, tamgraph.New(setup, settings(tamgraph.FastMethod)), chain); !got.Verdict.Clipped {
		t.Error("an overlong comment is not marked as clipped")
	}
}

func TestATargetsOwnWordsReachThePrompt(t *testing.T) {
	own := &stancestream.Target{Name: "gree", Wording: "格力", Description: "空调厂商", Examples: []stancestream.Example{{Text: "很耐用", Stance: stancestream.Favor}}}
	for _, examples := range []bool{true, false} {
		setup, calls := record(t, silent)
		setup.Examples = examples
		if _, err := tamgraph.New(setup, settings(tamgraph.Method)).Judge(t.Context(), own, chainOf("a")); err != nil {
			t.Fatal(err)
		}
		call := (*calls)[0]
		if !strings.HasPrefix(call.Prompt, "话题：格力\n话题说明：空调厂商") || bytes.Contains(call.Body, []byte("很耐用")) != examples || bytes.Contains(call.Body, []byte("assistant")) != examples {
			t.Errorf("examples %v: got %s", examples, call.Body)
		}
	}
}
