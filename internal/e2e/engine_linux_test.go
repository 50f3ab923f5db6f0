package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
)

// Whether a client that hangs up raises the signal is chance, which only the test of faults takes often enough.
func TestTheEngineIgnoresABrokenPipe(t *testing.T) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", hostPID(t, newSystem(t).cfg.DataDir, "clickhouse")))
	check(t, err)
	var ignored uint64
	_, mask, _ := strings.Cut(string(status), "SigIgn:")
	if _, err := fmt.Sscanf(mask, "%x", &ignored); err != nil || ignored&(1<<(syscall.SIGPIPE-1)) == 0 {
		t.Errorf("it ignores the signals %b (%v)", ignored, err)
	}
}
