// Package metrics serves a process's Prometheus metrics and its health checks.
package metrics

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/stancestream/stancestream/internal/app"
)

const headerTimeout = 10 * time.Second

// Server answers /metrics, /readyz and /healthz.
type Server struct {
	URL  string
	http *http.Server
}

// Start listens where the service's config says, and serves until Close. With
// namespace it also gives the figures of the whole namespace, which one process is enough to ask for.
func Start(ctx context.Context, service *app.Service, namespace bool, log *slog.Logger) (*Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", service.Config.Metrics.Listen)
	if err != nil {
		return nil, fmt.Errorf("serve metrics: %w; choose another address with --metrics", err)
	}
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collector{ctx, service, namespace})
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4}))
	mux.Handle("GET /readyz", probe(service.Unready))
	mux.Handle("GET /healthz", probe(service.Hung))
	s := &Server{URL: "http://" + listener.Addr().String(), http: &http.Server{Handler: mux, ReadHeaderTimeout: headerTimeout}}
	go func() {
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error("Metrics are no longer served", "cause", err)
		}
	}()
	return s, nil
}

// Close stops the server.
func (s *Server) Close() error { return s.http.Close() }

func probe(troubles func() []string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if found := troubles(); len(found) > 0 {
			http.Error(w, strings.Join(found, "\n"), http.StatusServiceUnavailable)
		} else {
			fmt.Fprintln(w, "ok")
		}
	}
}
