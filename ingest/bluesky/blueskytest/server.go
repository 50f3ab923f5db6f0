// Package blueskytest simulates Bluesky on loopback: a Jetstream websocket and
// app.bsky.feed.getPosts, with faults on demand and a record of the truth. It
// shares no code with the decoder that it tests.
package blueskytest

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/ingest"
)

const (
	replayWindow  = 36 * time.Hour
	minTimeCursor = 1e15
	maxURIs       = 25
	pollInterval  = 2 * time.Millisecond
	// An idle stream sends identity events, as the real one is never quiet.
	idlePolls = 25
)

// Faults are the failures that last until SetFaults is called again.
type Faults struct {
	// Down answers new connections with 503.
	Down bool
	// APIStatus, if set, is the status of every getPosts call, such as 429.
	APIStatus int
}

// Stats is what the server has seen.
type Stats struct {
	// Cursors has the cursor of each accepted connection, or 0 for none.
	Cursors []int64
	// Asked counts by id the getPosts calls that were answered, and Refused the calls that were not.
	Asked   map[string]int
	Refused int
}

// Server is a simulated Bluesky. Its methods are safe for concurrent use.
type Server struct {
	url   string
	clock ingest.Clock

	mu        sync.Mutex
	posts     map[string]*Post
	log       []logged
	lastUS    int64
	sequenced bool
	// withheld gathers the events of a Reorder call, and is nil outside one.
	withheld []logged
	faults   Faults
	// Connections numbered below these have been dropped or silenced.
	droppedBelow, silencedBelow int
	stats                       Stats
}

// NewServer starts a server that stops with the test. The clock dates its events.
func NewServer(t testing.TB, clock ingest.Clock) *Server {
	s := &Server{clock: clock, posts: map[string]*Post{}, stats: Stats{Asked: map[string]int{}}}
	ctx, stop := context.WithCancel(context.Background())
	mux := http.NewServeMux()
	mux.HandleFunc("GET /subscribe", func(w http.ResponseWriter, r *http.Request) { s.subscribe(ctx, w, r) })
	mux.HandleFunc("GET /xrpc/app.bsky.feed.getPosts", s.getPosts)
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		stop()
		server.Close()
	})
	s.url = server.URL
	return s
}

// Config returns the default settings, enabled, with both addresses set to the server.
func (s *Server) Config() config.Bluesky {
	cfg := config.DefaultBluesky()
	cfg.Enabled, cfg.APIURL, cfg.JetstreamURL = true, s.url, "ws"+strings.TrimPrefix(s.url, "http")+"/subscribe"
	return cfg
}

func (s *Server) locked(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

// UseSequenceNumbers makes the server a host of the newer kind, whose events carry a cursor.
func (s *Server) UseSequenceNumbers() { s.locked(func() { s.sequenced = true }) }

// SetFaults replaces the lasting faults.
func (s *Server) SetFaults(faults Faults) { s.locked(func() { s.faults = faults }) }

// Disconnect drops the open connections.
func (s *Server) Disconnect() { s.locked(func() { s.droppedBelow = len(s.stats.Cursors) }) }

// Silence keeps the open connections open, and never sends on them again.
func (s *Server) Silence() { s.locked(func() { s.silencedBelow = len(s.stats.Cursors) }) }

// Stats returns a copy of the counts so far.
func (s *Server) Stats() (stats Stats) {
	s.locked(func() { stats = Stats{slices.Clone(s.stats.Cursors), maps.Clone(s.stats.Asked), s.stats.Refused} })
	return stats
}

func (s *Server) subscribe(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	cursor, _ := strconv.ParseInt(r.URL.Query().Get("cursor"), 10, 64)
	var number, next int
	var down bool
	s.locked(func() {
		if down = s.faults.Down; !down {
			number, next = len(s.stats.Cursors), s.seek(cursor)
			s.stats.Cursors = append(s.stats.Cursors, cursor)
		}
	})
	if down {
		http.Error(w, "down", http.StatusServiceUnavailable)
		return
	}
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	defer func() { _ = conn.CloseNow() }()
	ctx = conn.CloseRead(ctx)
	for idle := 1; (ingest.SystemClock{}).Sleep(ctx, pollInterval) == nil; idle++ {
		var line []byte
		var dropped bool
		for more := true; more; more = line != nil {
			s.locked(func() {
				line, dropped = nil, number < s.droppedBelow
				switch {
				case number < s.silencedBelow:
				case next < len(s.log):
					line, idle = s.log[next].encode(next+1, s.sequenced), 1
					next++
				case idle%idlePolls == 0 && s.withheld == nil:
					line, idle = s.newEvent("did:plc:bystander", "identity", object{}).encode(next, s.sequenced), 1
				}
			})
			if dropped || line != nil && conn.Write(ctx, websocket.MessageText, line) != nil {
				return
			}
		}
	}
}

// seek finds a cursor's first event. Like the real server, it clamps an old cursor silently.
func (s *Server) seek(cursor int64) int {
	horizon := s.clock.Now().Add(-replayWindow).UnixMicro()
	for i, event := range s.log {
		reached := cursor >= minTimeCursor && event.timeUS >= cursor || s.sequenced && cursor > 0 && int64(i+1) >= cursor
		if reached && event.timeUS >= horizon {
			return i
		}
	}
	return len(s.log)
}

func (s *Server) getPosts(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	uris := r.URL.Query()["uris"]
	status := s.faults.APIStatus
	if len(uris) == 0 || len(uris) > maxURIs || slices.ContainsFunc(uris, func(uri string) bool { return !strings.HasPrefix(uri, "at://did:plc:") }) {
		status = http.StatusBadRequest
	}
	if status != 0 {
		s.stats.Refused++
		w.Header().Set("Ratelimit-Reset", strconv.FormatInt(s.clock.Now().Unix()+2, 10))
		http.Error(w, `{"error":"Refused"}`, status)
		return
	}
	views := []object{}
	for _, uri := range uris {
		s.stats.Asked[uri]++
		if post := s.posts[uri]; post != nil && !post.Deleted {
			views = append(views, object{"uri": uri, "author": object{"did": post.Author}, "record": post.record(), "indexedAt": post.CreatedAt})
		}
	}
	_ = json.NewEncoder(w).Encode(object{"posts": views}) // A client that has left needs no answer.
}
