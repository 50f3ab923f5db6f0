//go:build full

package e2e

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/segmentio/kafka-go"

	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/detect/llm/llmtest"
)

const (
	peerFolder       = "../bench/peer"
	benchConcurrency = "64"
)

var (
	benchComments = flag.Int("comments", 100_000, "how many comments a benchmark of throughput judges")
	peerCollector = flag.String("peer-gogc", "100", "the peer's GOGC, of which its tuning guide says nothing")
	benchRounds   = flag.Int("rounds", 5, "how often each side runs")
)

// lap is one side's run. CPU time is in microseconds a comment.
type lap struct{ rate, own, model, clickHouse, kafka, peakMB float64 }

// track is Apache Kafka, and the product to run on it.
type track struct {
	b       *testing.B
	broker  *broker
	program string
	systems int
	// request is one that the product has sent.
	request atomic.Pointer[[]byte]
}

func newTrack(b *testing.B) *track {
	return &track{b: b, broker: startApacheKafka(b), program: build(b, productFolder)}
}

// system has a namespace of its own, and a model that answers at once.
func (t *track) system() *system {
	t.systems++
	s := newSystem(t.b, func(c *config.Config) {
		c.Kafka.Brokers, c.Namespace = []string{t.broker.address}, fmt.Sprint("bench", t.systems)
	})
	replies := []string{fullReply(0), fullReply(1), fullReply(2)}
	s.model.Script(func(call llmtest.Call) llmtest.Answer {
		if strings.Contains(call.Prompt, "Tesla") && t.request.Load() == nil {
			t.request.Store(new(bytes.Clone(call.Body)))
		}
		return llmtest.Answer{Raw: replies[len(call.Prompt)%3]}
	})
	return s
}

// time runs from the start of the process until the query counts all the comments.
func (t *track) time(s *system, comments int, start func() *exec.Cmd, count string) lap {
	// The model server is in this process.
	servers := func() [3]float64 {
		return [3]float64{cpuSeconds(t.b, os.Getpid()), cpuSeconds(t.b, hostPID(t.b, s.cfg.DataDir, "clickhouse")), cpuSeconds(t.b, t.broker.process.Process.Pid)}
	}
	before, started, process := servers(), time.Now(), start()
	// The model's count is free to ask for, and ClickHouse's is not.
	for calls := 0; calls < comments; calls = s.model.Calls() {
		eventually(t.b, "the model is asked", func() bool { return s.model.Calls() > calls })
	}
	s.await(count, strconv.Itoa(comments))
	elapsed, after, each := time.Since(started), servers(), 1e6/float64(comments)
	result := lap{
		rate: float64(comments) / elapsed.Seconds(), own: each * cpuSeconds(t.b, process.Process.Pid), peakMB: peakMB(t.b, process.Process.Pid),
		model: each * (after[0] - before[0]), clickHouse: each * (after[1] - before[1]), kafka: each * (after[2] - before[2]),
	}
	terminate(t.b, process)
	if calls := s.model.Calls(); calls > comments+comments/100 {
		t.b.Errorf("%d comments took %d calls", comments, calls)
	}
	return result
}

const countJudged = "SELECT countIf(state = 'judged') FROM stored_outcomes"

func (t *track) ours(comments int) lap {
	s := t.system()
	defer s.reader.Close()
	s.load(traffic("test", comments, redditLike))
	result := t.time(s, comments, func() *exec.Cmd {
		return s.worker(t.program, "--detector", "single", "--concurrency", benchConcurrency)
	}, countJudged)
	s.expect("SELECT count() FROM stances", strconv.Itoa(comments))
	return result
}

// theirs gives the peer the same comments as JSON, and has it send the product's prompt.
func (t *track) theirs(peer string, comments int) lap {
	s := t.system()
	defer s.reader.Close()
	var messages []kafka.Message
	for c := range traffic("test", comments, redditLike) {
		value, err := json.Marshal(map[string]any{
			"source": c.Source, "thread_id": c.ThreadID, "comment_id": c.ID, "parent_id": c.ParentID, "community": c.Community,
			"author": c.Author, "created_at": c.CreatedAt.Unix(), "text": c.Text,
		})
		check(t.b, err)
		messages = append(messages, kafka.Message{Key: []byte(c.Thread().PartitionKey()), Value: value})
	}
	writer := &kafka.Writer{
		Addr: kafka.TCP(t.broker.address), Topic: s.cfg.Namespace, Balancer: kafka.Murmur2Balancer{}, RequiredAcks: kafka.RequireAll,
		BatchSize: 600, BatchTimeout: time.Millisecond, Compression: kafka.Snappy, Transport: &kafka.Transport{},
	}
	check(t.b, cmp.Or(writer.WriteMessages(t.b.Context(), messages...), writer.Close()))
	s.text(`CREATE TABLE verdicts (source LowCardinality(String), thread_id String, comment_id String, parent_id String, community LowCardinality(String),
		author String, created_at DateTime, text String CODEC(ZSTD(1)), stance LowCardinality(String), p_favor Float64, p_against Float64, p_none Float64)
		ENGINE = ReplacingMergeTree ORDER BY (source, thread_id, comment_id)`)

	var request struct{ Messages []json.RawMessage }
	check(t.b, json.Unmarshal(*t.request.Load(), &request))
	preamble, err := json.Marshal(request.Messages[:len(request.Messages)-1])
	check(t.b, err)
	start := `{"model":"scripted","temperature":0,"max_tokens":1,"logprobs":true,"top_logprobs":20,"messages":` + string(preamble[:len(preamble)-1]) + `,{"role":"user","content":`
	insert := s.owner()
	insert.Path, insert.RawQuery = "/", url.Values{"query": {"INSERT INTO " + s.cfg.Namespace + ".verdicts FORMAT JSONEachRow"}}.Encode()
	result := t.time(s, comments, func() *exec.Cmd {
		return s.launch([]string{
			"GOGC=" + *peerCollector,
			"BROKER=" + t.broker.address, "TOPIC=" + s.cfg.Namespace, "CONCURRENCY=" + benchConcurrency,
			"MODEL_URL=" + s.model.URL, "REQUEST_START=" + strconv.Quote(start), "INSERT_URL=" + insert.String(),
		}, peer, "run", peerFolder+"/peer.yaml")
	}, "SELECT count() FROM verdicts")
	s.expect("SELECT count(), uniqExact(stance) FROM verdicts FINAL WHERE greatest(p_favor, p_against, p_none) > 0.8", fmt.Sprint(comments, "\t3"))
	return result
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkPeer runs a worker and Benthos in turn, with one model call for each comment.
func BenchmarkPeer(b *testing.B) {
	t, peer := newTrack(b), build(b, peerFolder)
	// A round's two runs meet the machine in much the same state, so each round gives its own ratios.
	var byCPU, byClock []float64
	report := table.NewWriter()
	report.Style().Format.Header = text.FormatDefault
	report.AppendHeader(table.Row{"", "comments/s", "own µs", "model µs", "ClickHouse µs", "Kafka µs", "servers allow /s", "peak MB"})
	note := func(side string, l lap) lap {
		row := table.Row{side}
		for _, value := range []float64{l.rate, l.own, l.model, l.clickHouse, l.kafka, 1e6 * float64(runtime.NumCPU()) / (l.model + l.clickHouse + l.kafka), l.peakMB} {
			row = append(row, int(value))
		}
		report.AppendRow(row)
		return l
	}
	for range *benchRounds {
		ours, theirs := note("stancestream", t.ours(*benchComments)), note("Benthos", t.theirs(peer, *benchComments))
		byCPU, byClock = append(byCPU, theirs.own/ours.own), append(byClock, ours.rate/theirs.rate)
	}
	fmt.Println(report.Render())
	b.ReportMetric(median(byCPU), "times-by-own-CPU")
	b.ReportMetric(median(byClock), "times-by-the-clock")
}
