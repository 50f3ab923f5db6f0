//go:build full

package e2e

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/detect/llm/llmtest"
	"github.com/stancestream/stancestream/ingest"
	"github.com/stancestream/stancestream/internal/app"
)

var faultSeeds = flag.Int("seeds", 2, "how many schedules of faults to run")

// cluster is an ingester and three workers as processes of their own.
type cluster struct {
	*system
	program string
	workers []*exec.Cmd
	// The workers reach ClickHouse through store, which loses requests and replies while it is cutting.
	store   *httptest.Server
	cutting atomic.Bool
	cuts    atomic.Int64
	// mood, if set, is how the model misbehaves.
	mood   atomic.Pointer[llmtest.Answer]
	moods  atomic.Int64
	inputs int
}

func newCluster(t *testing.T, program, broker string, seed int) *cluster {
	c := &cluster{program: program, system: newSystem(t, func(cfg *config.Config) {
		cfg.Kafka.Brokers, cfg.Kafka.Partitions, cfg.Namespace = []string{broker}, 6, fmt.Sprint("faults", seed)
		cfg.Targets, cfg.Detector.Name = oracleTargets, []string{"tamgraph", "tamgraph-fast"}[seed%2]
	})}
	c.model.Script(func(call llmtest.Call) llmtest.Answer {
		mood := c.mood.Load()
		if mood == nil || strings.Contains(call.Prompt, "timetable") || call.Task != "stance" {
			return believe(call)
		}
		if c.moods.Add(1); mood.Status == 0 && mood.Tokens == nil {
			<-time.After(300 * time.Millisecond)
			return believe(call)
		}
		return *mood
	})
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: c.owner().Host})
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	c.store = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !c.cutting.Load() {
			proxy.ServeHTTP(w, r)
			return
		}
		// Every other request is carried out, and only its reply is lost.
		if c.cuts.Add(1)%2 == 0 {
			proxy.ServeHTTP(httptest.NewRecorder(), r)
		}
		panic(http.ErrAbortHandler)
	}))
	t.Cleanup(c.store.Close)
	return c
}

func (c *cluster) spawn(store string, args ...string) *exec.Cmd {
	return c.stage(c.program, store, []string{"STANCESTREAM_PIPELINE_FLUSH_INTERVAL=100ms"}, args...)
}

func (c *cluster) join() {
	c.workers = append(c.workers, c.spawn(c.store.Listener.Addr().String(), "detect", "--target", "Ford", "--target", "Tesla", "--model-url", c.model.URL, "--detector", c.cfg.Detector.Name))
}

// end sends the oldest worker a signal, and waits until it is gone.
func (c *cluster) end(signal syscall.Signal) {
	check(c.t, c.workers[0].Process.Signal(signal))
	if err := c.workers[0].Wait(); (err != nil) != (signal == syscall.SIGKILL) || err != nil && err.Error() != "signal: killed" {
		c.t.Errorf("after %v the worker ended with %v", signal, err)
	}
	c.workers = c.workers[1:]
}

// feed reads the batch's comments through an ingest process. A file cannot erase authors or threads.
func (c *cluster) feed(batch ingest.Batch) {
	var rows bytes.Buffer
	for _, comment := range batch.Comments {
		row := map[string]any{"id": comment.ID, "thread_id": comment.ThreadID, "parent_id": comment.ParentID, "text": comment.Text, "author": comment.Author, "deleted": comment.Deleted}
		if !comment.EditedAt.IsZero() {
			row["edited_at"] = comment.EditedAt
		}
		check(c.t, json.NewEncoder(&rows).Encode(row))
	}
	c.inputs++
	path := filepath.Join(c.t.TempDir(), fmt.Sprint(c.inputs, ".jsonl"))
	check(c.t, os.WriteFile(path, rows.Bytes(), 0o600))
	check(c.t, c.spawn(c.owner().Host, "ingest", "--file", path, "--source", "test").Wait())
	c.ingest(ingest.Batch{Erasures: batch.Erasures})
}

// faults are given a way to feed the next events, and return only once the fault has been seen to bite.
func (c *cluster) faults(restartBroker func()) []func(feed func()) {
	misbehave := func(mood llmtest.Answer) func(func()) {
		return func(feed func()) {
			before := c.moods.Load()
			c.mood.Store(&mood)
			feed()
			eventually(c.t, "the model has misbehaved", func() bool { return c.moods.Load() > before })
			c.mood.Store(nil)
		}
	}
	cut := func(feed, meanwhile func()) {
		before := c.cuts.Load()
		c.cutting.Store(true)
		feed()
		eventually(c.t, "connections are cut", func() bool { return c.cuts.Load() > before+10 })
		meanwhile()
		c.cutting.Store(false)
	}
	return []func(func()){
		misbehave(llmtest.Answer{}),
		misbehave(llmtest.Answer{Status: http.StatusServiceUnavailable, Raw: "down"}),
		misbehave(llmtest.Answer{Status: http.StatusTooManyRequests, Raw: "slow down"}),
		misbehave(llmtest.Answer{Tokens: map[string]float64{"Sorry": 1}}),
		func(feed func()) { cut(feed, func() {}) },
		// It dies with events in hand that it could not store.
		func(feed func()) { cut(feed, func() { c.end(syscall.SIGKILL) }); c.awaitWorkers(2); c.join() },
		func(feed func()) { feed(); c.end(syscall.SIGTERM); c.awaitWorkers(2); c.join() },
		func(feed func()) {
			misbehave(llmtest.Answer{})(feed)
			check(c.t, c.workers[0].Process.Signal(syscall.SIGSTOP))
			c.awaitWorkers(2)
			feed()
			c.awaitStored()
			check(c.t, c.workers[0].Process.Signal(syscall.SIGCONT))
		},
		func(feed func()) { feed(); restartBroker() },
		func(feed func()) {
			feed()
			check(c.t, syscall.Kill(hostPID(c.t, c.cfg.DataDir, "clickhouse"), syscall.SIGKILL))
			_, err := c.reader.Store.Health(c.t.Context())
			check(c.t, err)
		},
	}
}

func TestFaultsLeaveTheOraclesRows(t *testing.T) {
	program, broker := build(t, productFolder), startApacheKafka(t)
	for seed := range *faultSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c, random := newCluster(t, program, broker.address, seed), rand.New(rand.NewPCG(uint64(seed), 1))
			events, world := history(random)
			faults := c.faults(func() { broker.kill(); broker.start() })
			random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
			chunks, fed := slices.Collect(slices.Chunk(events, len(events)/(len(faults)+1)+1)), 0
			for range 3 {
				c.join()
			}
			for _, fault := range faults {
				c.awaitWorkers(3)
				fault(func() {
					// A new comment makes sure that the model is asked, whatever the chunk holds.
					fresh := comment(fmt.Sprint("fresh", fed), "", fmt.Sprint("mark", 1_000_000+fed, " Tesla"))
					fresh.ThreadID, world[fresh.ID] = fresh.ID, &truth{thread: fresh.ID, text: fresh.Text}
					c.feed(merged(append(slices.Clone(chunks[min(fed, len(chunks)-1)]), batchOf(fresh))))
					fed++
				})
			}
			c.awaitWorkers(3)
			c.awaitStored()
			c.await("SELECT count() FROM coverage WHERE kind = 'pending'", "0")
			for len(c.workers) > 0 {
				c.end(syscall.SIGTERM)
			}
			// Nonsense is stored as a failure, which only a retry judges.
			c.runWith(app.RunOptions{RetryFailed: true})
			c.equalsOracle(world)
		})
	}
}
