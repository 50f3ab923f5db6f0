package llm_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"math"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stancestream/stancestream/detect/llm"
	"github.com/stancestream/stancestream/detect/llm/llmtest"
)

func question(text string) llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: "user", Content: text + "\nfavor, against or none?"}}, Labels: []string{"favor", "against", "none"}}
}

func probe(t testing.TB, url, model string) (*llm.Client, error) {
	t.Helper()
	client, err := llm.NewClient(llm.Options{URL: url, Model: model, APIKey: "hunter2", Concurrency: 4, Timeout: time.Minute, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	return client, client.Probe(t.Context(), question("canary"))
}

// connect returns a probed client whose server then follows script, except for the canary.
func connect(t *testing.T, script func(llmtest.Call) llmtest.Answer) (*llm.Client, *llmtest.Server) {
	t.Helper()
	server := llmtest.New(t)
	client, err := probe(t, strings.TrimSuffix(server.URL, "/v1"), "")
	if err != nil {
		t.Fatal(err)
	}
	server.Script(func(call llmtest.Call) llmtest.Answer {
		if strings.HasPrefix(call.Prompt, "canary") {
			return llmtest.Answer{}
		}
		return script(call)
	})
	return client, server
}

func always(answer llmtest.Answer) func(llmtest.Call) llmtest.Answer {
	return func(llmtest.Call) llmtest.Answer { return answer }
}

func TestTheBodyHasTemperatureZeroAndNothingThatOpenAIRefuses(t *testing.T) {
	bodies := make(chan []byte, 1)
	client, _ := connect(t, func(call llmtest.Call) llmtest.Answer { bodies <- call.Body; return llmtest.Answer{} })
	if _, err := client.Ask(t.Context(), question("x")); err != nil {
		t.Fatal(err)
	}
	var body map[string]any
	if err := json.Unmarshal(<-bodies, &body); err != nil {
		t.Fatal(err)
	}
	delete(body, "messages")
	got, _ := json.Marshal(body)
	if want := `{"logprobs":true,"max_tokens":1,"model":"scripted","stream":false,"temperature":0,"top_logprobs":20}`; string(got) != want {
		t.Errorf("got %s\nwant %s", got, want)
	}
}

func TestLabelsAreWeighed(t *testing.T) {
	for name, test := range map[string]struct {
		tokens map[string]float64
		want   [4]float64
	}{
		"variants add up, and a label may be absent": {map[string]float64{"favor": 0.3, "ĠFavor": 0.1, "Favor": 0.1, "F": 0.1, "**": 0.2, "again": 0.2}, [4]float64{0.75, 0.25, 0, 0.8}},
		"the placeholder is no mass":                 {map[string]float64{"none": 0.5, "against": 0.5, "favor": 0}, [4]float64{0, 0.5, 0.5, 1}},
		"garbled tokens match nothing":               {map[string]float64{"\ufffd": 0.5, "": 0.2, "æĶ¯": 0.2, "none": 0.1}, [4]float64{0, 0, 1, 0.1}},
		"prose is no label":                          {map[string]float64{"The": 0.6, "nonetheless": 0.2, "fact": 0.2}, [4]float64{}},
	} {
		client, _ := connect(t, always(llmtest.Answer{Tokens: test.tokens}))
		reply, err := client.Ask(t.Context(), question("x"))
		for i, got := range append(reply.Probabilities, reply.LabelMass) {
			if err != nil || !(math.Abs(got-test.want[i]) < 1e-9) {
				t.Errorf("%s: got %+v, %v; want %v", name, reply, err, test.want)
			}
		}
	}
}

func TestLabelsThatStartAlikeAreRefused(t *testing.T) {
	client, _ := connect(t, llmtest.Default)
	request := question("x")
	request.Labels = []string{"against", "agrees"}
	if _, err := client.Ask(t.Context(), request); err == nil || !strings.Contains(err.Error(), "start alike") {
		t.Errorf("got %v", err)
	}
}

var unusableBodies = map[string]struct{ body, want string }{
	"null logprobs": {`{"choices":[{"message":{"content":"favor"},"logprobs":null}]}`, "no logprobs"},
	"empty list":    {`{"choices":[{"message":{"content":"favor"},"logprobs":{"content":[]}}]}`, "no logprobs"},
	"null value": {
		`{"choices":[{"message":{"content":"favor"},"logprobs":{"content":[{"token":"favor","top_logprobs":[{"token":"favor","logprob":null},{"token":"none","logprob":-1}]}]}}]}`,
		"null or impossible",
	},
	"no choices": {`{"choices":[]}`, "no answer"},
	"a web page": {`<html>hello</html>`, "not a chat completion"},
}

func TestUnusableRepliesAreNeverCertainty(t *testing.T) {
	for name, test := range unusableBodies {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			client, server := connect(t, always(llmtest.Answer{Raw: test.body}))
			if _, err := client.Ask(t.Context(), question("x")); err == nil {
				t.Error("Ask gave an answer")
			}
			server.Script(always(llmtest.Answer{Raw: test.body}))
			if _, err := probe(t, server.URL, "m"); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("probe: got %v, want %q", err, test.want)
			}
		})
	}
}

var thinking = llmtest.Answer{Tokens: map[string]float64{"<think>": 0.99, "none": 0.001}}

func TestTheProbeNamesTheCause(t *testing.T) {
	for name, test := range map[string]struct {
		answer      llmtest.Answer
		model, want string
	}{
		"thinking":        {answer: thinking, want: "starts by thinking"},
		"hidden thinking": {answer: llmtest.Answer{Raw: `{"choices":[{"message":{"content":"","reasoning":"hm"},"finish_reason":"length"}]}`}, want: "starts by thinking"},
		"one-hot":         {answer: llmtest.Stance([3]float64{1, 0, 0}), want: "after sampling"},
		"prose":           {answer: llmtest.Answer{Tokens: map[string]float64{"Sure": 0.9, "none": 0.01}}, want: `began with "Sure"`},
		"wrong key":       {answer: llmtest.Answer{Status: 401, Raw: `{"error":{"message":"bad key hunter2"}}`}, want: "STANCESTREAM_MODEL_API_KEY"},
		"wrong model":     {answer: llmtest.Answer{Status: 404, Raw: `{"error":{"message":"no such model for hunter2"}}`}, want: "no such model"},
		"reasoning model": {model: "o3-mini", want: "gives no logprobs"},
	} {
		server := llmtest.New(t)
		server.Script(always(test.answer))
		if _, err := probe(t, server.URL, test.model); err == nil || !strings.Contains(err.Error(), test.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

func TestTheProbeFindsEachServersSwitchForThinking(t *testing.T) {
	refusal := llmtest.Answer{Status: 400, Raw: `{"error":{"message":"Unrecognized request argument"}}`}
	for name, test := range map[string]struct{ needs, refuses string }{
		"vLLM, SGLang and llama-server": {needs: `"enable_thinking":false`, refuses: "max_completion_tokens"},
		"Ollama":                        {needs: `"reasoning_effort":"none"`, refuses: "max_completion_tokens"},
		"OpenAI":                        {needs: `"reasoning_effort":"none"`, refuses: `"max_tokens"`},
	} {
		server := llmtest.New(t)
		server.Script(func(call llmtest.Call) llmtest.Answer {
			switch {
			case bytes.Contains(call.Body, []byte(test.refuses)):
				return refusal
			case !bytes.Contains(call.Body, []byte(test.needs)):
				return thinking
			}
			return llmtest.Answer{}
		})
		client, err := probe(t, server.URL, "m")
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if reply, err := client.Ask(t.Context(), question("x")); err != nil || reply.LabelMass < 0.99 {
			t.Errorf("%s: got %+v, %v", name, reply, err)
		}
	}
}

func TestOverflowIsRecognisedAndNotResent(t *testing.T) {
	for name, answer := range map[string]llmtest.Answer{
		"vLLM":         {Status: 400, Raw: `{"error":{"message":"This model's maximum context length is 4096 tokens"}}`},
		"SGLang":       {Status: 400, Raw: `{"object":"error","message":"The input is longer than the model's context length"}`},
		"SGLang again": {Status: 400, Raw: `{"object":"error","message":"Input exceeds the maximum allowed length"}`},
		"llama-server": {Status: 400, Raw: `{"error":{"code":400,"message":"too long","type":"exceed_context_size_error"}}`},
		"Ollama":       {Raw: `{"choices":[{"message":{"content":"none"}}],"usage":{"prompt_tokens":2048}}`},
	} {
		client, server := connect(t, always(answer))
		before := server.Calls()
		if _, err := client.Ask(t.Context(), question(strings.Repeat("word ", 10_000))); !errors.Is(err, llm.ErrOverflow) || server.Calls() != before+1 {
			t.Errorf("%s: got %v after %d calls", name, err, server.Calls()-before)
		}
	}
}

func TestAnOutageIsWaitedOutAndARefusalIsNot(t *testing.T) {
	for _, status := range []int{http.StatusTooManyRequests, http.StatusServiceUnavailable, http.StatusUnauthorized} {
		client, server := connect(t, llmtest.Default)
		var left atomic.Int64
		left.Store(5)
		server.Script(func(llmtest.Call) llmtest.Answer {
			if left.Add(-1) >= 0 {
				return llmtest.Answer{Status: status, Raw: "down"}
			}
			return llmtest.Answer{}
		})
		if _, err := client.Ask(t.Context(), question("x")); err != nil || left.Load() >= 0 {
			t.Errorf("%d: got %v with %d faults to go", status, err, left.Load())
		}
	}
	client, _ := connect(t, always(llmtest.Answer{Status: 400, Raw: `{"error":{"message":"cannot read: my secret comment"}}`}))
	if _, err := client.Ask(t.Context(), question("my secret comment")); err == nil || !strings.Contains(err.Error(), "HTTP 400") || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v, want a refusal that quotes nothing", err)
	}
}

func TestRetryAfterIsHonoured(t *testing.T) {
	client, server := connect(t, always(llmtest.Answer{Status: 429, Raw: "slow down", Header: http.Header{"Retry-After": {"120"}}}))
	before := server.Calls()
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := client.Ask(ctx, question("x")); !errors.Is(err, context.DeadlineExceeded) || server.Calls() > before+1 {
		t.Errorf("got %v after %d calls, want to be still waiting after one", err, server.Calls()-before)
	}
}

func TestSharedRequestsAreAskedAndChargedOnce(t *testing.T) {
	client, server := connect(t, llmtest.Default)
	for wantCharged, model := range map[uint64]llm.Model{1: llm.Share(client, new(atomic.Uint64)), 20: llm.Remember(client)} {
		before := server.Calls()
		var (
			callers sync.WaitGroup
			charged atomic.Uint64
		)
		for range 20 {
			callers.Go(func() {
				reply, err := model.Ask(t.Context(), question("x"))
				if err != nil || reply.LabelMass == 0 {
					t.Errorf("got %+v, %v", reply, err)
				}
				charged.Add(reply.Usage.Calls)
			})
		}
		callers.Wait()
		if calls := server.Calls() - before; calls != 1 || charged.Load() != wantCharged {
			t.Errorf("%d calls, %d charged; want 1 and %d", calls, charged.Load(), wantCharged)
		}
	}
}
