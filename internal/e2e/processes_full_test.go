//go:build full

package e2e

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"
)

const productFolder = "../../cmd/stancestream"

// build compiles the program in the folder, which may be a module of its own.
func build(t testing.TB, folder string) string {
	program := filepath.Join(t.TempDir(), filepath.Base(folder))
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-C", folder, "-o", program).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

// launch starts a process that writes to the system's log.
func (s *system) launch(env []string, program string, args ...string) *exec.Cmd {
	process := exec.CommandContext(s.t.Context(), program, args...)
	process.Env = append([]string{"HOME=" + s.t.TempDir(), "STANCESTREAM_CACHE_DIR=" + s.cfg.CacheDir}, env...)
	// One that is still there at the end has hung, and this makes it say where.
	process.Stderr, process.WaitDelay, process.Cancel = s.logs, 5*time.Second, func() error { return process.Process.Signal(syscall.SIGQUIT) }
	check(s.t, process.Start())
	s.t.Cleanup(func() { _ = process.Wait() }) // The end of the test has killed it.
	return process
}

// stage starts one of the product's commands on the system's Kafka, and on ClickHouse at the given address.
func (s *system) stage(program, store string, env []string, args ...string) *exec.Cmd {
	dsn := s.owner()
	dsn.Host = store
	return s.launch(append(env, "STANCESTREAM_CLICKHOUSE="+dsn.String()), program, append(args, "--kafka", s.cfg.Kafka.Brokers[0], "--namespace", s.cfg.Namespace)...)
}

// worker starts `detect` for Tesla, with the defaults but for the flags.
func (s *system) worker(program string, flags ...string) *exec.Cmd {
	return s.stage(program, s.owner().Host, nil, append([]string{"detect", "--target", "Tesla", "--model-url", s.model.URL}, flags...)...)
}

func (s *system) awaitWorkers(want int) {
	eventually(s.t, "the group has "+strconv.Itoa(want), func() bool {
		members, err := s.reader.Topic.Workers(s.t.Context())
		return err == nil && members == want
	})
}

func terminate(t testing.TB, process *exec.Cmd) {
	check(t, process.Process.Signal(syscall.SIGTERM))
	check(t, process.Wait())
}

func cpuSeconds(t testing.TB, pid int) float64 {
	process, err := procfs.NewProc(pid)
	check(t, err)
	stat, err := process.Stat()
	check(t, err)
	return stat.CPUTime()
}

// peakMB is the most memory that a running process has had resident.
func peakMB(t testing.TB, pid int) float64 {
	process, err := procfs.NewProc(pid)
	check(t, err)
	status, err := process.NewStatus()
	check(t, err)
	return float64(status.VmHWM) / 1e6
}
