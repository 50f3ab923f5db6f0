//go:build full

package e2e

import (
	"fmt"
	"testing"
	"time"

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
