package bench

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/internal/alert"
	"github.com/stancestream/stancestream/sink"
)

const (
	threadsADay                      = 50
	warmDays, quietDays, shiftedDays = 17, 30, 3
)

// watch returns the earlier alerts and those that the monitor's rule raises at each hour of the period.
func watch(e *engine, period sink.Period, earlier []sink.Alert) []sink.Alert {
	tests, err := e.Store.Shifts(e.tb.Context(), sink.Scope{Target: target, Period: period})
	check(e.tb, err)
	alerts := slices.Clone(earlier)
	for _, test := range tests {
		if raised, due := alert.Shift(alert.Series{Target: target}, test, config.Default().Alerts.MinShift, alerts); due {
			alerts = append(alerts, raised)
		}
	}
	return alerts
}

// Each run has a month without a shift, and then the same three days under each shift in turn.
func TestAlertsFireSeldomByChanceAndSoonOnAShift(t *testing.T) {
	p := loadPopulation(t)
	e, shifts := newSimulator(t), []float64{0.10, 0.15, 0.30}
	quiet := sink.Period{Since: epoch.Add(warmDays * day), Until: epoch.Add((warmDays + quietDays) * day)}
	shifted := sink.Period{Since: quiet.Until, Until: quiet.Until.Add(shiftedDays * day)}
	falseAlerts, runsWith, delays := 0, map[int]int{}, make([][]time.Duration, len(shifts))
	for run := range uint64(*runs) {
		const days = warmDays + quietDays + shiftedDays
		threads := p.resample(rand.New(rand.NewPCG(*seed+run, 4)), days*threadsADay, epoch, days*day)
		last := threads[len(threads)-shiftedDays*threadsADay:]
		e.exec("TRUNCATE TABLE stored_votes")
		p.write(e, threads[:len(threads)-len(last)], votes{seed: *seed + run})
		before := watch(e, quiet, nil)
		falseAlerts += len(before)
		runsWith[len(before)]++
		for i, shift := range shifts {
			for j := range last {
				last[j].shift = shift
			}
			p.write(e, last, votes{seed: *seed + run, version: i})
			after := watch(e, shifted, before)[len(before):]
			if at := slices.IndexFunc(after, func(a sink.Alert) bool { return a.Change > 0 }); at >= 0 {
				delays[i] = append(delays[i], after[at].Until.Sub(shifted.Since))
			}
		}
	}
	t.Logf("False alerts in %d days: %.2f on average; runs by their number: %v", quietDays, float64(falseAlerts)/float64(*runs), runsWith)
	if falseAlerts > *runs {
		t.Error("over one false alert a month")
	}
	for i, shift := range shifts {
		if slices.Sort(delays[i]); len(delays[i]) == 0 {
			t.Fatalf("a shift of %.0f points was never caught", 100*shift)
		}
		t.Logf("A shift of %.0f points is caught within %d days in %.1f%% of runs, after a median of %v",
			100*shift, shiftedDays, 100*float64(len(delays[i]))/float64(*runs), delays[i][len(delays[i])/2])
	}
}
