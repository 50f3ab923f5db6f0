package e2e

import (
	"syscall"
	"testing"

	"github.com/prometheus/procfs"
)

// Which of the engine's threads writes to a client that has hung up is chance, so each is given the signal.
func TestTheEngineOutlivesABrokenPipe(t *testing.T) {
	s := newSystem(t)
	engine := hostPID(t, s.cfg.DataDir, "clickhouse")
	threads, err := procfs.AllThreads(engine)
	check(t, err)
	for _, thread := range threads {
		_ = syscall.Tgkill(engine, thread.PID, syscall.SIGPIPE) // It may have ended.
	}
	_, err = s.reader.Store.Health(t.Context())
	if err != nil || hostPID(t, s.cfg.DataDir, "clickhouse") != engine {
		t.Errorf("the engine has died (%v)", err)
	}
}
