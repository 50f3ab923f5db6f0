//go:build full

package e2e

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"os/exec"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/detect/llm/llmtest"
)

// BenchmarkWorkers sets four workers against one, on 16 partitions of Apache Kafka and a model that takes a second.
func BenchmarkWorkers(b *testing.B) {
	const commentsEach = 320
	broker := startApacheKafka(b)
	rates := map[int]float64{}
	for _, workers := range []int{1, 4} {
		s := newSystem(b, func(c *config.Config) {
			c.Kafka.Brokers, c.Namespace, c.Detector.Name, c.Model.Concurrency = []string{broker.address}, fmt.Sprint("workers", workers), "single", 16
			c.Pipeline = config.Default().Pipeline
		})
		s.model.Script(stances(func(llmtest.Call) llmtest.Answer { <-time.After(time.Second); return sure }))
		var stops []func()
		for range workers {
			stops = append(stops, s.start())
		}
		s.awaitWorkers(workers)
		var comments []stancestream.Comment
		for partition := range 16 {
			thread := s.text(fmt.Sprintf("SELECT min(number) FROM numbers(1000) WHERE kafkaMurmurHash(concat('test', char(0), toString(number))) %% 16 = %d", partition))
			for i := range commentsEach * workers / 16 {
				comments = append(comments, stancestream.Comment{Source: "test", ThreadID: thread, ID: fmt.Sprint(thread, "-", i), Text: fmt.Sprint("Tesla ", thread, "-", i)})
			}
		}
		started := time.Now()
		s.ingest(batchOf(comments...))
		s.await("SELECT countIf(state = 'judged') FROM stored_outcomes FINAL", fmt.Sprint(len(comments)))
		rates[workers] = float64(len(comments)) / time.Since(started).Seconds()
		b.ReportMetric(rates[workers], fmt.Sprint("comments/s@", workers))
		for _, stop := range stops {
			stop()
		}
	}
	b.ReportMetric(rates[4]/rates[1], "times")
}

// BenchmarkSlots has TamGraph backtrack on a server of 256 slots that takes a second a call, and reports how many are in use.
func BenchmarkSlots(b *testing.B) {
	const (
		slots, comments = 256, 5000
		warmUp, window  = 3 * time.Second, 15 * time.Second
	)
	t := newTrack(b)
	for name, load := range map[string]iter.Seq[stancestream.Comment]{
		"small-threads": traffic("test", comments, redditLike),
		"one-thread":    oneThread(comments, func(i int, random *rand.Rand) int { return (i - 1 - random.IntN(min(i, 8))) * min(random.IntN(3), 1) }),
	} {
		s, busy := t.system(), make(chan struct{}, slots)
		s.model.Script(func(call llmtest.Call) llmtest.Answer {
			busy <- struct{}{}
			<-time.After(time.Second)
			<-busy
			// Each comment has its own propositions, or most later calls would be shared.
			if call.Task == "propositions" {
				return llmtest.Answer{Text: fmt.Sprintf(`{"propositions":["Claim %d."]}`, xxhash.Sum64String(call.Prompt))}
			}
			return llmtest.Answer{}
		})
		s.load(load)
		worker := s.worker(t.program, "--detector", "tamgraph", "--concurrency", fmt.Sprint(slots))
		eventually(b, "judging has begun", func() bool { return s.model.Calls() > 1 })
		<-time.After(warmUp)
		samples, inUse := 0, 0
		for tick, end := time.Tick(7*time.Millisecond), time.Now().Add(window); time.Now().Before(end); <-tick {
			samples, inUse = samples+1, inUse+len(busy)
		}
		terminate(b, worker)
		s.expect("SELECT count() > 0 FROM stances WHERE notEmpty(turns_kept)", "1")
		b.ReportMetric(100*float64(inUse)/float64(samples*slots), "%busy-on-"+name)
	}
}

// BenchmarkLatency runs at the rate of all of Reddit, with a model that answers at once. Then it stops the source.
func BenchmarkLatency(b *testing.B) {
	const flowing, idle = 30 * time.Second, 40 * time.Second
	t := newTrack(b)
	for _, name := range []string{"Apache-Kafka", "embedded"} {
		var (
			s                 *system
			worker, dashboard *exec.Cmd
		)
		if name == "embedded" {
			s = newSystem(b)
			worker = s.launch(nil, t.program, "detect", "--target", "Tesla", "--model-url", s.model.URL, "--detector", "tamgraph-fast", "--data-dir", s.cfg.DataDir)
			// With a worker, the dashboard and its alerts are all of a run.
			dashboard = s.launch(nil, t.program, "serve", "--listen", "127.0.0.1:0", "--data-dir", s.cfg.DataDir)
		} else {
			s = t.system()
			worker = s.worker(t.program, "--detector", "tamgraph-fast")
		}
		s.load(traffic("earlier", 1000, redditLike))
		s.await("SELECT count() FROM stances", "1000")
		end := time.Now().Add(flowing)
		waits := s.timeVerdicts(132, 50*time.Millisecond, func() bool { return time.Now().After(end) })
		b.ReportMetric(waits[len(waits)/2].Seconds(), "s-median-"+name)
		b.ReportMetric(waits[len(waits)*99/100].Seconds(), "s-p99-"+name)
		if name == "embedded" {
			// Merges of the last inserts come first.
			<-time.After(idle / 8)
			used := func() (seconds float64) {
				for _, pid := range []int{worker.Process.Pid, dashboard.Process.Pid, hostPID(b, s.cfg.DataDir, "clickhouse"), hostPID(b, s.cfg.DataDir, "kafka")} {
					seconds += cpuSeconds(b, pid)
				}
				return seconds
			}
			before := used()
			<-time.After(idle)
			b.ReportMetric(100*(used()-before)/idle.Seconds(), "%core-idle")
			terminate(b, dashboard)
		}
		terminate(b, worker)
	}
}

// BenchmarkTenTimes sets one run on a million comments against ten on a tenth of that, half of them
// before it and half after. Both sides then take as long, and meet the same machine.
func BenchmarkTenTimes(b *testing.B) {
	t := newTrack(b)
	var (
		large        lap
		smallSeconds float64
		smallPeaks   []float64
	)
	for i := range 10 {
		if i == 5 {
			large = t.ours(10 * *benchComments)
		}
		small := t.ours(*benchComments)
		smallSeconds, smallPeaks = smallSeconds+float64(*benchComments)/small.rate, append(smallPeaks, small.peakMB)
	}
	b.ReportMetric(float64(10**benchComments)/large.rate/(smallSeconds/10), "times-the-time")
	b.ReportMetric(large.peakMB/median(smallPeaks), "times-the-memory")
}
