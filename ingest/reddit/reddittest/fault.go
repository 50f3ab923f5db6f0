package reddittest

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Response answers a request in Reddit's place, or reports false to let Reddit answer after all.
type Response func(http.ResponseWriter, *http.Request) bool

// Fault replaces the answers to some requests, from the moment that it is injected.
type Fault struct {
	Name string
	// Path is the prefix of the requests that it hits. Empty means all.
	Path string
	// Times and For limit it by count, and by time from its first firing. Zero is no limit.
	Times   int
	For     time.Duration
	Respond Response

	fired int
	since time.Time
}

// Inject arms a fault. The test fails if it never fires.
func (s *Server) Inject(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, &fault)
}

// FaultsFired returns how many requests the faults have hit, by name.
func (s *Server) FaultsFired() map[string]int {
	s.mu.Lock()
	defer s.mu.Unlock()
	fired := map[string]int{}
	for _, fault := range s.faults {
		fired[fault.Name] += fault.fired
	}
	return fired
}

// receive counts a request, and returns the response of the first fault that hits it.
func (s *Server) receive(r *http.Request) Response {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.Clock.Now()
	s.requests = append(s.requests, Request{At: now, Path: r.URL.Path})
	for _, f := range s.faults {
		over := f.Times > 0 && f.fired >= f.Times || f.For > 0 && f.fired > 0 && now.Sub(f.since) >= f.For
		if over || !strings.HasPrefix(r.URL.Path, f.Path) {
			continue
		}
		if f.fired++; f.fired == 1 {
			f.since = now
		}
		return f.Respond
	}
	return nil
}

// Status answers with one of Reddit's JSON errors.
func Status(status int) Response {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		writeError(w, status, "")
		return true
	}
}

// JSON answers with status 200 and the given body.
func JSON(body string) Response {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		writeJSON(w, http.StatusOK, []byte(body))
		return true
	}
}

// HTML answers with a web page, as Reddit does when it blocks a client.
func HTML(status int) Response {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		write(w, status, "text/html; charset=UTF-8", []byte("<!doctype html><title>Blocked</title><p>whoa there, pardner!"))
		return true
	}
}

// TooManyRequests answers 429 with a Retry-After header.
func TooManyRequests(retryAfter time.Duration) Response {
	return func(w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("Retry-After", strconv.Itoa(int(retryAfter.Seconds())))
		return HTML(http.StatusTooManyRequests)(w, r)
	}
}

// CutOff closes the connection in the middle of an answer.
func CutOff() Response {
	return func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Content-Length", "1000")
		_, _ = w.Write([]byte(`{"kind":"Listing","data":{"children":[`))
		return true
	}
}

// Before changes Reddit just before it answers.
func Before(change func(*http.Request)) Response {
	return func(_ http.ResponseWriter, r *http.Request) bool {
		change(r)
		return false
	}
}
