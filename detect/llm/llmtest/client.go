package llmtest

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stancestream/stancestream/detect/llm"
	"github.com/stancestream/stancestream/detect/prompt"
)

// Setup returns the built-in prompts on a client of the server, which shares no calls.
func (s *Server) Setup(t testing.TB) *prompt.Setup {
	t.Helper()
	client, err := llm.NewClient(llm.Options{URL: s.URL, Model: ModelName, Concurrency: 16, Timeout: time.Minute, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	templates, err := prompt.Load("")
	if err != nil {
		t.Fatal(err)
	}
	return &prompt.Setup{Model: client, ModelName: ModelName, Templates: templates, Examples: true, ContextTokens: 4096}
}
