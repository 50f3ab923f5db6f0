package app

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

// Go lets a heap double between collections. That collects a small one too often, and takes a large one past a worker's 500 MB.
const (
	heapHeadroom        = 80 << 20
	minCollectorPercent = 25
	maxCollectorPercent = 800
	// A heap that is past that size anyway gets Go's usual headroom.
	hugeHeap     = 500 << 20
	usualPercent = 100
)

var pacing sync.Once

// PaceCollector gives a worker's heap about the same headroom at any size, unless the user has set Go's own variables.
func PaceCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		pacing.Do(func() { pace(struct{}{}) })
	}
}

// pace runs again after the next collection, which frees the object that it leaves behind.
func pace(struct{}) {
	sample, percent := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, uint64(usualPercent)
	if metrics.Read(sample); sample[0].Value.Uint64() < hugeHeap {
		percent = min(max(100*heapHeadroom/max(sample[0].Value.Uint64(), 1), minCollectorPercent), maxCollectorPercent)
	}
	debug.SetGCPercent(int(percent))
	runtime.AddCleanup(new([64]byte), pace, struct{}{})
}
