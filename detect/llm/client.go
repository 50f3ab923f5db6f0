package llm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"github.com/stancestream/stancestream"
)

// topLogprobs is the most that OpenAI, Ollama and a default vLLM allow.
const topLogprobs = 20

// Options says which model to use, and how hard.
type Options struct {
	// URL is the server's address; "/v1" is added if it has no path.
	URL    string
	APIKey string
	// Model may be empty if the server has only one.
	Model string
	// Concurrency is the most calls at once.
	Concurrency int
	Timeout     time.Duration
	Log         *slog.Logger
}

// Client is a Model on a server. Call Probe once before any other use.
type Client struct {
	options Options
	// address is safe to print.
	address string
	base    *url.URL
	api     *openai.Client
	// direct, if set, takes the choices. It follows no redirect, so the probe must have met none.
	direct     *direct
	redirected atomic.Bool
	dialect    dialect
	// canary is a request that the server has answered before.
	canary Request
	// tokensPerByte is the canary's, as the server counted it.
	tokensPerByte float64
	paused        atomic.Bool
	slots         chan struct{}
}

// dialect is how a server is told to switch a model's thinking off, and to stop generating.
type dialect struct {
	templateArguments map[string]any
	reasoningEffort   string
	// completionLimit sends max_completion_tokens, which Ollama ignores and OpenAI's newer models demand.
	completionLimit bool
}

// NewClient checks the address and makes no request.
func NewClient(options Options) (*Client, error) {
	base, err := url.Parse(options.URL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("--model-url is not an address; write it like http://localhost:8000/v1")
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions")
	if base.Path == "" {
		base.Path = "/v1"
	}
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
		MaxIdleConnsPerHost: options.Concurrency, IdleConnTimeout: time.Minute,
	}
	settings := openai.DefaultConfig(options.APIKey)
	settings.BaseURL = base.String()
	c := &Client{options: options, address: base.Scheme + "://" + base.Host + base.Path, base: base, slots: make(chan struct{}, max(options.Concurrency, 1))}
	settings.HTTPClient = greedy{&http.Client{Transport: transport, Timeout: options.Timeout}, &c.redirected}
	c.api = openai.NewClientWithConfig(settings)
	return c, nil
}

// Name is the model's name on the server.
func (c *Client) Name() string { return c.options.Model }

// Paused reports whether the server is being waited for.
func (c *Client) Paused() bool { return c.paused.Load() }

// withTemperature adds the 0 that go-openai leaves out of a request. Nearly 0 would
// not do: some servers scale logprobs by it.
func withTemperature(body []byte) []byte { return append([]byte(`{"temperature":0,`), body[1:]...) }

// greedy is go-openai's HTTP client.
type greedy struct {
	client     *http.Client
	redirected *atomic.Bool
}

func (g greedy) Do(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodPost {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return nil, err
		}
		body = withTemperature(body)
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		request.Body, _ = request.GetBody()
		request.ContentLength = int64(len(body))
	}
	response, err := g.client.Do(request)
	if err == nil && response.Request.Response != nil {
		g.redirected.Store(true)
	}
	return response, err
}

// exchange is the outcome of one HTTP call.
type exchange struct {
	text string
	// top holds the candidates for the first token.
	top        []candidate
	thinks     bool
	retryAfter string
	usage      stancestream.Usage
}

var errNoChoices = errors.New("the server returned no answer")

func (c *Client) body(request Request) openai.ChatCompletionRequest {
	body := openai.ChatCompletionRequest{
		Model:              c.options.Model,
		ChatTemplateKwargs: c.dialect.templateArguments, ReasoningEffort: c.dialect.reasoningEffort,
	}
	for _, message := range request.Conversation() {
		body.Messages = append(body.Messages, openai.ChatCompletionMessage{Role: message.Role, Content: message.Content})
	}
	if request.Labels != nil {
		// No grammar: servers differ on whether it acts before the logprobs.
		request.MaxTokens, body.LogProbs, body.TopLogProbs = 1, true, topLogprobs
	}
	if c.dialect.completionLimit {
		body.MaxCompletionTokens = request.MaxTokens
	} else {
		body.MaxTokens = request.MaxTokens //nolint:staticcheck // Deprecated, yet the only limit that Ollama reads.
	}
	if request.Schema != nil {
		body.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: request.SchemaName, Schema: request.Schema, Strict: true},
		}
	}
	return body
}

func (c *Client) call(ctx context.Context, request Request) (result exchange, err error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return result, ctx.Err()
	}
	started := time.Now()
	if c.direct != nil && request.Labels != nil {
		result, err = c.direct.call(ctx, request)
	} else {
		result, err = c.complete(ctx, request)
	}
	result.usage.ModelTime = time.Since(started)
	return result, err
}

func (c *Client) complete(ctx context.Context, request Request) (exchange, error) {
	response, err := c.api.CreateChatCompletion(ctx, c.body(request))
	if err != nil {
		return exchange{retryAfter: response.Header().Get(retryAfterHeader)}, err
	}
	result := exchange{usage: usageOf(response.Usage.PromptTokens, response.Usage.CompletionTokens)}
	if len(response.Choices) == 0 {
		return result, errNoChoices
	}
	choice := response.Choices[0]
	if result.text, result.thinks = choice.Message.Content, thinks(choice); choice.LogProbs != nil && len(choice.LogProbs.Content) > 0 {
		for _, top := range choice.LogProbs.Content[0].TopLogProbs {
			result.top = append(result.top, candidate{top.Token, top.LogProb})
		}
	}
	return result, nil
}

func usageOf(promptTokens, completionTokens int) stancestream.Usage {
	return stancestream.Usage{Calls: 1, PromptTokens: uint64(max(promptTokens, 0)), CompletionTokens: uint64(max(completionTokens, 0))}
}

func (e *exchange) reply(labels []string) (Reply, error) {
	if labels == nil {
		return Reply{Usage: e.usage, Text: e.text}, nil
	}
	reply := Reply{Usage: e.usage}
	reply.Probabilities, reply.LabelMass = weigh(e.top, labels)
	return reply, checkCandidates(e.top)
}

// status returns the HTTP status behind err, or 0.
func status(err error) int {
	if apiErr, ok := errors.AsType[*openai.APIError](err); ok {
		return apiErr.HTTPStatusCode
	}
	if requestErr, ok := errors.AsType[*openai.RequestError](err); ok {
		return requestErr.HTTPStatusCode
	}
	return 0
}

// brief describes err without the server's own words, which may quote the prompt or the key.
func brief(err error) string {
	if code := status(err); code != 0 {
		return fmt.Sprintf("HTTP %d %s", code, http.StatusText(code))
	}
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return urlErr.Err.Error()
	}
	for _, known := range []error{errNoChoices, errNoLogprobs, errBadLogprobs} {
		if errors.Is(err, known) {
			return known.Error()
		}
	}
	return "the reply is not a chat completion"
}
