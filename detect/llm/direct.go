package llm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	fastjson "github.com/goccy/go-json"
	openai "github.com/sashabaranov/go-openai"
	"github.com/valyala/fasthttp"
)

const (
	// bufferBytes holds a usual prompt, which then takes one write.
	bufferBytes   = 16 << 10
	maxReplyBytes = 4 << 20
	// idleLifetime is under the 5 seconds after which vLLM's server hangs up.
	idleLifetime = 4 * time.Second
)

// direct sends one-token choices to a plain HTTP server. They are most of the calls, and through
// go-openai and net/http each costs the worker twice as much as all else that it does for a comment.
type direct struct {
	endpoint *url.URL
	options  *Options
	// opening is a request up to its first message.
	opening []byte
	idle    chan *line
}

// newDirect takes a choice without its messages. It returns nil where net/http is needed: for TLS, a login in the address or a proxy.
func newDirect(base *url.URL, options *Options, choice openai.ChatCompletionRequest) *direct {
	proxy, err := http.ProxyFromEnvironment(&http.Request{URL: base})
	if base.Scheme != "http" || base.User != nil || proxy != nil || err != nil {
		return nil
	}
	var fields map[string]any
	encoded, _ := json.Marshal(choice) // It holds plain values.
	_ = json.Unmarshal(encoded, &fields)
	delete(fields, "messages")
	encoded, _ = json.Marshal(fields)
	return &direct{
		endpoint: base.JoinPath("chat/completions"), options: options, idle: make(chan *line, options.Concurrency),
		opening: append(withTemperature(encoded[:len(encoded)-1]), `,"messages":[`...),
	}
}

// line is a client with one connection, which is how a call can be cut off: fasthttp takes no context.
type line struct {
	client   fasthttp.HostClient
	request  fasthttp.Request
	response fasthttp.Response
	body     []byte
	ctx      context.Context // Of the call in progress.
	conn     atomic.Pointer[net.Conn]
}

func (d *direct) newLine() *line {
	l := &line{}
	l.client = fasthttp.HostClient{
		Addr: fasthttp.AddMissingPort(d.endpoint.Host, false), Dial: l.dial,
		ReadTimeout: d.options.Timeout, WriteTimeout: d.options.Timeout, MaxIdleConnDuration: idleLifetime,
		ReadBufferSize: bufferBytes, WriteBufferSize: bufferBytes, MaxResponseBodySize: maxReplyBytes,
		DisablePathNormalizing: true, SecureErrorLogMessage: true,
		// The server may have closed a kept connection.
		RetryIfErr: func(_ *fasthttp.Request, attempts int, err error) (resetTimeout, retry bool) {
			return false, attempts == 1 && !errors.Is(err, fasthttp.ErrTimeout)
		},
	}
	l.request.SetRequestURI(d.endpoint.String())
	l.request.Header.SetMethod(http.MethodPost)
	l.request.Header.SetContentType("application/json")
	if d.options.APIKey != "" {
		l.request.Header.Set("Authorization", "Bearer "+d.options.APIKey)
	}
	return l
}

func (l *line) dial(address string) (net.Conn, error) {
	conn, err := (&net.Dialer{Timeout: l.client.ReadTimeout}).DialContext(l.ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	if l.conn.Store(&conn); l.ctx.Err() != nil {
		l.cut()
	}
	return conn, nil
}

func (l *line) cut() {
	if conn := l.conn.Load(); conn != nil {
		_ = (*conn).Close() // It may be closed already.
	}
}

func (d *direct) call(ctx context.Context, request Request) (exchange, error) {
	var l *line
	select {
	case l = <-d.idle:
	default:
		l = d.newLine()
	}
	messages, err := fastjson.Marshal(request.Messages)
	if err != nil {
		return exchange{}, err
	}
	l.ctx, l.body = ctx, append(append(append(append(l.body[:0], d.opening...), request.Start.encoded...), messages[1:]...), '}')
	l.request.SetBodyRaw(l.body)
	stop := context.AfterFunc(ctx, l.cut)
	err = l.client.Do(&l.request, &l.response)
	// A comment may be deleted while its line is idle.
	if clear(l.body); !stop() {
		return exchange{}, ctx.Err()
	}
	defer func() {
		select {
		case d.idle <- l:
		default: // Its connection closes itself once it has been idle.
		}
	}()
	if err != nil {
		return exchange{}, &url.Error{Op: http.MethodPost, URL: d.endpoint.Host, Err: err}
	}
	if code := l.response.StatusCode(); code != http.StatusOK {
		var refusal openai.ErrorResponse
		if json.Unmarshal(l.response.Body(), &refusal) != nil || refusal.Error == nil {
			refusal.Error = &openai.APIError{Message: string(l.response.Body())}
		}
		refusal.Error.HTTPStatusCode = code
		clear(l.response.Body())
		return exchange{retryAfter: string(l.response.Header.Peek(retryAfterHeader))}, refusal.Error
	}
	return decodeChoice(l.response.Body())
}

func decodeChoice(body []byte) (exchange, error) {
	var reply struct {
		Choices []struct {
			LogProbs struct {
				Content []struct {
					Top []candidate `json:"top_logprobs"`
				} `json:"content"`
			} `json:"logprobs"`
		} `json:"choices"`
		Usage struct {
			PromptTokens     int `json:"prompt_tokens"`
			CompletionTokens int `json:"completion_tokens"`
		} `json:"usage"`
	}
	if err := fastjson.Unmarshal(body, &reply); err != nil {
		return exchange{}, fmt.Errorf("decode the reply: %w", err)
	}
	result := exchange{usage: usageOf(reply.Usage.PromptTokens, reply.Usage.CompletionTokens)}
	if len(reply.Choices) == 0 {
		return result, errNoChoices
	}
	if tokens := reply.Choices[0].LogProbs.Content; len(tokens) > 0 {
		result.top = tokens[0].Top
	}
	return result, nil
}
