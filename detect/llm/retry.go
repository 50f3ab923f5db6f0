package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	openai "github.com/sashabaranov/go-openai"
)

const (
	firstRetryDelay  = 50 * time.Millisecond
	maxRetryDelay    = 15 * time.Second
	retryAfterHeader = "Retry-After"
	maxRetryAfter    = 5 * time.Minute

	// A request is given up once it has failed this often just after the server
	// answered the canary. A 4xx is unlikely to be bad luck, so it gets fewer.
	maxStrikes        = 6
	maxRefusalStrikes = 2
	// quietFailures are retried without a word.
	quietFailures = 2

	// A prompt was cut if the server counts less than this share of the tokens
	// expected, and yet enough of them to fill a context.
	cutShare        = 0.6
	smallestContext = 1000
)

// overflowPhrases are how vLLM, OpenAI, SGLang and llama-server say "too long".
var overflowPhrases = []string{"context length", "maximum allowed length", "context size", "exceed_context_size", "context_length_exceeded"}

// Ask implements Model. It tells an outage from a bad request by asking
// something that is known to work: while that fails too, judging is paused.
func (c *Client) Ask(ctx context.Context, request Request) (Reply, error) {
	if err := checkLabels(request.Labels); err != nil {
		return Reply{}, err
	}
	delays := &backoff.ExponentialBackOff{InitialInterval: firstRetryDelay, MaxInterval: maxRetryDelay, Multiplier: 2, RandomizationFactor: 0.5}
	strikes, serverWorks := 0, false
	for failures := 0; ; failures++ {
		reply, retryAfter, err := c.attempt(ctx, request)
		switch {
		case err == nil:
			if c.paused.Load() && c.paused.Swap(false) {
				c.options.Log.Info("The model server answers again; judging resumes")
			}
			return reply, nil
		case ctx.Err() != nil:
			return Reply{}, ctx.Err()
		case overflowed(err):
			return Reply{}, ErrOverflow
		}
		limited := status(err) == http.StatusTooManyRequests
		if serverWorks && !limited {
			if strikes++; strikes >= allowedStrikes(err) {
				return Reply{}, fmt.Errorf("the model server fails on this comment: %s", brief(err))
			}
		}
		if failures >= quietFailures && !serverWorks && !c.paused.Swap(true) {
			c.options.Log.Warn("Judging is paused until the model server answers; nothing is lost", "server", c.address, "cause", brief(err))
		}
		select {
		case <-time.After(max(delays.NextBackOff(), retryAfter)):
		case <-ctx.Done():
			return Reply{}, ctx.Err()
		}
		if serverWorks = false; !limited {
			_, _, err := c.attempt(ctx, c.canary)
			serverWorks = err == nil
		}
	}
}

func (c *Client) attempt(ctx context.Context, request Request) (Reply, time.Duration, error) {
	result, err := c.call(ctx, request)
	if err != nil {
		return Reply{}, result.wait(), err
	}
	// Ollama cuts an overlong prompt and answers all the same; only its count of tokens shows it.
	if counted := float64(result.usage.PromptTokens); counted >= smallestContext && counted < cutShare*c.tokensPerByte*float64(request.bytes()) {
		return Reply{}, 0, ErrOverflow
	}
	reply, err := result.reply(request.Labels)
	return reply, 0, err
}

func allowedStrikes(err error) int {
	if status(err)/100 == 4 {
		return maxRefusalStrikes
	}
	return maxStrikes
}

func overflowed(err error) bool {
	if errors.Is(err, ErrOverflow) || status(err) == http.StatusRequestEntityTooLarge {
		return true
	}
	text := err.Error()
	if apiErr, ok := errors.AsType[*openai.APIError](err); ok {
		text += fmt.Sprint(" ", apiErr.Type, " ", apiErr.Code)
	}
	return status(err) == http.StatusBadRequest &&
		slices.ContainsFunc(overflowPhrases, func(phrase string) bool { return strings.Contains(strings.ToLower(text), phrase) })
}

func (e *exchange) wait() time.Duration {
	seconds, _ := strconv.Atoi(e.retryAfter) // Absent is 0.
	return min(time.Duration(seconds)*time.Second, maxRetryAfter)
}
