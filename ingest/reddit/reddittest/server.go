// Package reddittest simulates Reddit's Data API on loopback, on a virtual
// clock. It injects faults, counts requests, and knows the truth.
//
// When the test ends, the server fails it if the client broke a rule of the
// protocol or the rate limit, or if an injected fault never fired.
package reddittest

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stancestream/stancestream/config"
)

// The credentials that the server accepts.
const (
	ClientID     = "simulated-id"
	ClientSecret = "simulated-secret"
)

// TokenPath is where the server issues tokens.
const TokenPath = "/api/v1/access_token"

const (
	tokenLife   = 24 * time.Hour
	quotaWindow = 10 * time.Minute
)

// Request is one call that the server received.
type Request struct {
	At   time.Time
	Path string
}

// Server is a simulated Reddit. Its methods are safe for concurrent use.
type Server struct {
	Clock *Clock

	t   testing.TB
	url string
	api *http.ServeMux

	mu         sync.Mutex
	things     map[string]*thing
	posts      []*thing
	subreddits map[string]*subreddit
	tokens     map[string]time.Time
	faults     []*Fault
	requests   []Request
	// used of quota requests are spent in the window that ends at resetAt.
	quota, used int
	resetAt     time.Time
}

// NewServer starts an empty Reddit whose clock stands at start.
func NewServer(t testing.TB, start time.Time) *Server {
	s := &Server{
		Clock: NewClock(start), t: t, api: http.NewServeMux(),
		things: map[string]*thing{}, subreddits: map[string]*subreddit{}, tokens: map[string]time.Time{},
		quota: config.MaxRedditRequestsPerMinute * int(quotaWindow/time.Minute),
	}
	s.api.HandleFunc("GET /r/{subreddit}/{listing}", s.serveListing)
	s.api.HandleFunc("GET /search", s.serveSearch)
	s.api.HandleFunc("GET /api/info", s.serveInfo)
	s.api.HandleFunc("GET /comments/{post}", s.serveTree)
	s.api.HandleFunc("GET /comments/{post}/_/{comment}", s.serveTree)
	s.api.HandleFunc("/api/morechildren", s.serveMoreChildren)
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	s.url = server.URL
	t.Cleanup(func() {
		server.Close()
		s.verify()
	})
	return s
}

// Config returns the default settings, with this server's addresses and credentials.
func (s *Server) Config() config.Reddit {
	cfg := config.DefaultReddit()
	cfg.ClientID, cfg.ClientSecret, cfg.Username = ClientID, ClientSecret, "tester"
	cfg.APIURL, cfg.TokenURL = s.url, s.url+TokenPath
	return cfg
}

// SetQuota sets how many requests the rate-limit headers allow in ten minutes.
func (s *Server) SetQuota(requests int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.quota = requests
}

// RevokeTokens makes every token issued so far answer 401.
func (s *Server) RevokeTokens() {
	s.mu.Lock()
	defer s.mu.Unlock()
	clear(s.tokens)
}

// Requests returns the calls so far whose path starts with prefix.
func (s *Server) Requests(prefix string) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	var requests []Request
	for _, r := range s.requests {
		if strings.HasPrefix(r.Path, prefix) {
			requests = append(requests, r)
		}
	}
	return requests
}

// PeakPerMinute returns the most requests in any sixty simulated seconds.
func (s *Server) PeakPerMinute() int {
	requests := s.Requests("/")
	peak, first := 0, 0
	for last, r := range requests {
		for r.At.Sub(requests[first].At) > time.Minute {
			first++
		}
		peak = max(peak, last-first+1)
	}
	return peak
}

func (s *Server) verify() {
	if peak := s.PeakPerMinute(); peak > config.MaxRedditRequestsPerMinute {
		s.t.Errorf("the client made %d requests in one minute", peak)
	}
	for _, fault := range s.faults {
		if fault.fired == 0 {
			s.t.Errorf("the fault %q never fired", fault.Name)
		}
	}
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if !strings.HasSuffix(r.UserAgent(), ")") || strings.Count(r.UserAgent(), ":") < 2 {
		s.t.Errorf("%s came with the generic User-Agent %q", r.URL.Path, r.UserAgent())
	}
	if fault := s.receive(r); fault != nil && fault(w, r) {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.Clock.Now()
	switch {
	case r.URL.Path == TokenPath:
		s.serveToken(w, r)
	case !s.tokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")].After(now):
		w.Header().Set("WWW-Authenticate", `Bearer realm="reddit", error="invalid_token"`)
		writeError(w, http.StatusUnauthorized, "")
	case r.URL.Query().Get("raw_json") != "1":
		s.reject(w, "%s came without raw_json=1", r.URL.Path)
	case !s.spendQuota(w.Header(), now):
		s.t.Errorf("%s came after the rate-limit headers said that nothing was left", r.URL.Path)
		writeError(w, http.StatusTooManyRequests, "")
	default:
		s.api.ServeHTTP(w, r)
	}
}

func (s *Server) spendQuota(header http.Header, now time.Time) bool {
	if !now.Before(s.resetAt) {
		s.used, s.resetAt = 0, now.Truncate(quotaWindow).Add(quotaWindow)
	}
	s.used++
	header.Set("X-Ratelimit-Used", strconv.Itoa(s.used))
	header.Set("X-Ratelimit-Remaining", strconv.Itoa(max(s.quota-s.used, 0))+".0")
	header.Set("X-Ratelimit-Reset", strconv.Itoa(int(s.resetAt.Sub(now).Seconds())))
	return s.used <= s.quota
}

func (s *Server) serveToken(w http.ResponseWriter, r *http.Request) {
	id, secret, _ := r.BasicAuth()
	switch {
	case id != ClientID || secret != ClientSecret:
		writeError(w, http.StatusUnauthorized, "")
	case r.PostFormValue("grant_type") != "client_credentials":
		writeJSON(w, http.StatusOK, []byte(`{"error":"unsupported_grant_type"}`))
	default:
		token := "token-" + strconv.Itoa(len(s.requests))
		s.tokens[token] = s.Clock.Now().Add(tokenLife)
		writeJSON(w, http.StatusOK, fmt.Appendf(nil, `{"access_token":%q,"token_type":"bearer","expires_in":%.0f,"scope":"*"}`, token, tokenLife.Seconds()))
	}
}

// reject fails the test for a request that the client should never make.
func (s *Server) reject(w http.ResponseWriter, format string, args ...any) {
	s.t.Errorf(format, args...)
	writeError(w, http.StatusBadRequest, "")
}

func writeError(w http.ResponseWriter, status int, reason string) {
	body := fmt.Appendf(nil, `{"message":%q,"error":%d`, http.StatusText(status), status)
	if reason != "" {
		body = fmt.Appendf(body, `,"reason":%q`, reason)
	}
	writeJSON(w, status, append(body, '}'))
}

func writeJSON(w http.ResponseWriter, status int, body []byte) {
	write(w, status, "application/json; charset=UTF-8", body)
}

func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // The client may have stopped.
}
