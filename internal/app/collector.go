package app

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// Go lets a heap double between collections. That collects a small one too often, and takes a large one past a worker's memory.
	heapHeadroom        = 80 << 20
	minCollectorPercent = 25
	maxCollectorPercent = 800
)

// PaceCollector gives the heap about the same headroom at any size, unless the user has set Go's own variables.
func PaceCollector() {
	if os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	pace(struct{}{})
}

// pace runs again after the next collection, which frees the object that it leaves behind.
func pace(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(min(max(100*heapHeadroom/max(live[0].Value.Uint64(), 1), minCollectorPercent), maxCollectorPercent)))
	runtime.AddCleanup(new([64]byte), pace, struct{}{})
}
