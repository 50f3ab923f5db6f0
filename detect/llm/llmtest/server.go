// Package llmtest is a scripted model server for tests and load. It speaks the
// OpenAI protocol and understands nothing, so no accuracy figure may come from it.
package llmtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"github.com/stancestream/stancestream"
)

// ModelName is the one model that the server lists.
const ModelName = "scripted"

// Call is a request as a script sees it.
type Call struct {
	// Body is the request as sent.
	Body []byte
	// Prompt is the last message.
	Prompt string
	// Task is "stance", "relation", "reasoning", or the name of the JSON schema asked for.
	Task string
	// Done is closed when the caller hangs up.
	Done <-chan struct{}
}

// Answer is a script's reply. The zero Answer stands for Default's.
type Answer struct {
	// Tokens gives the probability of each candidate for the first token.
	Tokens map[string]float64
	Text   string
	// Raw, if set, is the whole response body, sent with Status (200 by default) and Header.
	Raw    string
	Status int
	Header http.Header
}

// Stance is an Answer with the given probabilities.
func Stance(p stancestream.Probabilities) Answer {
	return Answer{Tokens: map[string]float64{"favor": p[0], "against": p[1], "none": p[2]}}
}

// Default is a well-formed answer that depends only on the prompt.
func Default(call Call) Answer {
	switch call.Task {
	case "stance":
		hash := xxhash.Sum64String(call.Prompt)
		var p stancestream.Probabilities
		best, doubt := hash%3, 0.02+float64(hash>>8%1000)/2000
		p[best], p[(best+1)%3], p[(best+2)%3] = 1-doubt, doubt*0.7, doubt*0.3
		return Stance(p)
	case "relation":
		return Answer{Tokens: map[string]float64{"agrees": 0.7, "disagrees": 0.2, "unrelated": 0.1}}
	case "reasoning":
		return Answer{Text: "Some scripted reasoning."}
	case "propositions":
		return Answer{Text: `{"propositions":["A scripted proposition."]}`}
	case "relations":
		return Answer{Text: `{"relations":[{"reply":1,"earlier":1,"relation":"supports"}]}`}
	}
	return Answer{Text: `{"summary":"The reply supports the earlier turn."}`}
}

// Server is a running scripted server.
type Server struct {
	// URL is what --model-url takes.
	URL    string
	calls  atomic.Int64
	script atomic.Pointer[func(Call) Answer]
}

// New starts a server that gives Default's answers, and stops it when the test ends.
func New(t testing.TB) *Server {
	s := &Server{}
	s.Script(Default)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.complete)
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":[{"id":"`+ModelName+`"}]}`)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Script replaces the server's behaviour. It is called concurrently.
func (s *Server) Script(script func(Call) Answer) { s.script.Store(&script) }

// Calls counts the completions asked for so far.
func (s *Server) Calls() int { return int(s.calls.Load()) }

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	s.calls.Add(1)
	// A benchmark shares its cores with this server, so it reads only what it needs.
	body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
	_, err := body.ReadFrom(r.Body)
	var prompt gjson.Result
	request := gjson.ParseBytes(body.Bytes()).Map()
	request["messages"].ForEach(func(_, message gjson.Result) bool { prompt = message; return true })
	if err != nil || !prompt.Exists() || !gjson.ValidBytes(body.Bytes()) {
		http.Error(w, "bad request", http.StatusBadRequest)
		return
	}
	call := Call{Body: body.Bytes(), Prompt: prompt.Get("content").Str, Done: r.Context().Done()}
	call.Task = cmp.Or(request["response_format"].Get("json_schema.name").Str, "relation")
	if question := call.Prompt[strings.LastIndex(call.Prompt, "\n")+1:]; call.Task == "relation" && strings.Contains(question, "favor") {
		call.Task = "stance"
	} else if call.Task == "relation" && !request["logprobs"].Bool() {
		call.Task = "reasoning"
	}
	answer := (*s.script.Load())(call)
	if answer.Raw == "" && answer.Text == "" && answer.Tokens == nil {
		answer = Default(call)
	}
	for name, values := range answer.Header {
		w.Header()[name] = values
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(cmp.Or(answer.Status, http.StatusOK))
	if answer.Raw != "" {
		_, _ = io.WriteString(w, answer.Raw)
		return
	}
	_ = json.NewEncoder(w).Encode(completion(answer, len(call.Body)/4))
}

func completion(answer Answer, promptTokens int) map[string]any {
	type candidate struct {
		Token   string  `json:"token"`
		Logprob float64 `json:"logprob"`
	}
	var top []candidate
	for token, probability := range answer.Tokens {
		top = append(top, candidate{token, max(math.Log(probability), -9999)})
	}
	slices.SortFunc(top, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(b.Logprob, a.Logprob), cmp.Compare(a.Token, b.Token))
	})
	choice := map[string]any{"finish_reason": "stop"}
	if top != nil {
		answer.Text = top[0].Token
		choice["logprobs"] = map[string]any{"content": []any{map[string]any{"token": top[0].Token, "logprob": top[0].Logprob, "top_logprobs": top}}}
	}
	choice["message"] = map[string]any{"role": "assistant", "content": answer.Text}
	return map[string]any{
		"choices": []any{choice},
		"usage":   map[string]int{"prompt_tokens": promptTokens, "completion_tokens": 1 + len(answer.Text)/8},
	}
}
