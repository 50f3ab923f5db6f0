package app

import (
	"context"
	"time"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/ingest"
	"github.com/stancestream/stancestream/sink"
)

// SourceSilent is the state of a live source that has stopped reporting: it is not running, or hangs.
const SourceSilent = "silent"

// silentAfter allows one report to be late.
const silentAfter = 2 * ingest.HealthInterval

// Status is a namespace's backlog, coverage and health.
type Status struct {
	Namespace string `json:"namespace"`
	// Unstored counts the events in Kafka that no worker has stored yet.
	Unstored int64           `json:"unstored_events"`
	Workers  int             `json:"workers"`
	Sources  []SourceStatus  `json:"sources"`
	Stored   []sink.Holding  `json:"stored"`
	Targets  []TargetStatus  `json:"targets"`
	Coverage []sink.Coverage `json:"coverage"`
}

// SourceStatus is the state of a live source, or of one of its communities.
type SourceStatus struct {
	Source     string    `json:"source"`
	Community  string    `json:"community"`
	State      string    `json:"state"`
	Reason     string    `json:"reason"`
	ReportedAt time.Time `json:"reported_at"`
}

// TargetStatus is a target's tally as the views show it.
type TargetStatus struct {
	sink.Tally
	// Active says that workers judge new comments for it.
	Active bool `json:"active"`
}

// Status reads the state of the namespace. The service needs Kafka.
func (s *Service) Status(ctx context.Context) (*Status, error) {
	status, err := s.Health(ctx)
	if err != nil {
		return nil, err
	}
	if status.Stored, err = s.Store.Holdings(ctx); err != nil {
		return nil, err
	}
	status.Targets, err = s.targetStatuses(ctx)
	return status, err
}

// Health is Status without the counts of all that is stored, and without Kafka's part if the service has none.
func (s *Service) Health(ctx context.Context) (status *Status, err error) {
	status = &Status{Namespace: s.Config.Namespace}
	if s.Topic != nil {
		if status.Unstored, err = s.Topic.Lag(ctx); err != nil {
			return nil, err
		}
		if status.Workers, err = s.Topic.Workers(ctx); err != nil {
			return nil, err
		}
	}
	if status.Coverage, err = s.Store.Coverage(ctx); err != nil {
		return nil, err
	}
	reports, err := s.Store.Health(ctx)
	for _, report := range reports {
		source := SourceStatus{report.Source, report.Community, report.State, report.Reason, time.Now().Add(-report.Age).UTC().Truncate(time.Second)}
		if report.Age > silentAfter {
			source.State = SourceSilent
		}
		status.Sources = append(status.Sources, source)
	}
	return status, err
}

func (s *Service) targetStatuses(ctx context.Context) ([]TargetStatus, error) {
	choices, err := s.Store.Choices(ctx)
	if err != nil {
		return nil, err
	}
	byDetector, active := map[string][]stancestream.Target{}, map[string]bool{}
	var detectors []string
	for _, choice := range choices {
		if byDetector[choice.DetectorID] == nil {
			detectors = append(detectors, choice.DetectorID)
		}
		byDetector[choice.DetectorID], active[choice.Target.Name] = append(byDetector[choice.DetectorID], choice.Target), choice.Active
	}
	var statuses []TargetStatus
	for _, detector := range detectors {
		tallies, err := s.Store.Tallies(ctx, sink.NewWork(detector, byDetector[detector]))
		if err != nil {
			return nil, err
		}
		for _, tally := range tallies {
			statuses = append(statuses, TargetStatus{tally, active[tally.Target]})
		}
	}
	return statuses, nil
}
