//go:build full

package e2e

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/segmentio/kafka-go"
	"golang.org/x/sync/errgroup"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/internal/app"
	"github.com/stancestream/stancestream/pipeline/transport"
)

func freeAddress(t testing.TB) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// tool returns a path that `make test-full` provides.
func tool(t testing.TB, variable string) string {
	if os.Getenv(variable) == "" {
		t.Fatalf("%s is not set; run these tests with make test-full", variable)
	}
	return os.Getenv(variable)
}

// serve runs a server until the test ends or kill is called, and returns once ready says so.
func serve(t testing.TB, server *exec.Cmd, ready func() bool) (kill func()) {
	output := &logBuffer{}
	server.Stdout, server.Stderr = output, output
	check(t, server.Start())
	kill = func() {
		_ = server.Process.Kill() // It may be gone already.
		_ = server.Wait()
	}
	t.Cleanup(func() {
		if kill(); t.Failed() {
			t.Logf("%s said:\n%.4000s", server.Args[0], output)
		}
	})
	eventually(t, server.Args[0]+" is ready", ready)
	return kill
}

// broker is a one-node cluster of Apache Kafka.
type broker struct {
	address string
	process *exec.Cmd
	// start may be called again after kill.
	start, kill func()
}

func startApacheKafka(t testing.TB) *broker {
	dir, address, controller := t.TempDir(), freeAddress(t), freeAddress(t)
	properties := filepath.Join(dir, "server.properties")
	check(t, os.WriteFile(properties, fmt.Appendf(nil, `process.roles=broker,controller
node.id=1
controller.quorum.voters=1@%[2]s
listeners=PLAINTEXT://%[1]s,CONTROLLER://%[2]s
controller.listener.names=CONTROLLER
log.dirs=%[3]s
offsets.topic.replication.factor=1
offsets.topic.num.partitions=1
group.initial.rebalance.delay.ms=0
log.retention.check.interval.ms=500
log.initial.task.delay.ms=0
`, address, controller, filepath.Join(dir, "data")), 0o600))
	java := func(args ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), "java", append([]string{"-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", filepath.Join(tool(t, "TEST_KAFKA_JARS"), "*")}, args...)...)
	}
	if output, err := java("kafka.tools.StorageTool", "format", "-t", "c3RhbmNlc3RyZWFtdGVzdA", "-c", properties).CombinedOutput(); err != nil {
		t.Fatalf("format: %v\n%s", err, output)
	}
	b := &broker{address: address}
	b.start = func() {
		b.process = java("kafka.Kafka", properties)
		b.kill = serve(t, b.process, func() bool {
			conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address)
			return err == nil && conn.Close() == nil
		})
	}
	b.start()
	return b
}

func TestApacheKafka(t *testing.T) {
	broker := startApacheKafka(t)
	on := func(namespace string) func(*config.Config) {
		return func(c *config.Config) { c.Kafka.Brokers, c.Namespace = []string{broker.address}, namespace }
	}
	t.Run("the oracle", func(t *testing.T) { checkAgainstOracle(t, 1, on("oracle")) })

	t.Run("retention", func(t *testing.T) {
		s := newSystem(t, on("retention"), func(c *config.Config) { c.Kafka.Retention = config.Duration(time.Millisecond) })
		s.ingest(thread(10))
		s.awaitStored() // No worker runs, so only retention can empty the topic.
		s.start()
		s.await("SELECT reason LIKE '%removed 10 events%' FROM coverage WHERE kind = 'gap'", "1")
	})

	t.Run("all start at once, and no commit goes back", func(t *testing.T) { checkCommits(t, broker, on("together")) })

	s := newSystem(t, on("restart"), func(c *config.Config) { c.Detector.Name = "single" })
	s.start()
	s.ingest(thread(10))
	s.await("SELECT count() FROM stances", "10")
	broker.kill()
	eventually(t, "the stall is reported", func() bool { return strings.Contains(s.logs.String(), "Waiting for Kafka") })
	broker.start()
	// Enough to take several fetches.
	batch := thread(10)
	for i := range 30_000 {
		c := comment(fmt.Sprint("x", i), "", fmt.Sprintf("%0200d", i))
		c.ThreadID = fmt.Sprint("other", i%3)
		batch.Comments = append(batch.Comments, c)
	}
	s.ingest(batch, thread(20))
	s.await("SELECT count(), (SELECT count() FROM comments) FROM stances", "20\t30020")
}

// checkCommits starts three workers on a topic that does not exist, and watches the offsets while two of them leave under load.
func checkCommits(t *testing.T, broker *broker, namespace func(*config.Config)) {
	const comments = 3000
	s := newSystem(t, func(c *config.Config) { c.Detector.Name = "single" })
	namespace(&s.cfg)
	var (
		opening  errgroup.Group
		services [3]*app.Service
		stops    []func()
	)
	for i := range services {
		opening.Go(func() (err error) {
			services[i], err = app.Open(context.WithoutCancel(t.Context()), s.cfg, everything, s.output())
			return err
		})
	}
	check(t, opening.Wait())
	for _, service := range services {
		stops = append(stops, s.startOn(service))
	}
	s.reader = s.open(app.Needs{Kafka: true, Writes: true})

	client, highest := &kafka.Client{Addr: kafka.TCP(broker.address)}, map[int]int64{}
	sent, committed := 0, int64(0)
	for c := range traffic("test", comments, redditLike) {
		check(t, s.reader.Topic.Produce(t.Context(), transport.Events{Comments: []stancestream.Comment{c}}))
		if sent++; sent%1100 == 0 {
			s.awaitStored()
			stops[sent/1100]()
		} else if sent%10 > 0 {
			continue
		}
		offsets, err := client.OffsetFetch(t.Context(), &kafka.OffsetFetchRequest{GroupID: s.cfg.Namespace})
		check(t, err)
		for _, offset := range offsets.Topics[s.cfg.Namespace] {
			if offset.CommittedOffset < highest[offset.Partition] {
				t.Errorf("partition %d went from %d to %d", offset.Partition, highest[offset.Partition], offset.CommittedOffset)
			}
			committed += offset.CommittedOffset - highest[offset.Partition]
			highest[offset.Partition] = offset.CommittedOffset
		}
	}
	if s.await("SELECT count() FROM comments", fmt.Sprint(comments)); committed < 2200 {
		t.Errorf("saw only %d events committed", committed)
	}
	s.await("SELECT count() FROM stances", fmt.Sprint(comments))
}
