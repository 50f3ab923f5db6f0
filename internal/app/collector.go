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
	maxHeadroom         = 160 << 20
	usualCeiling        = 380 << 20
	minCollectorPercent = 25
	maxCollectorPercent = 800
	// A heap that is past that size anyway gets Go's usual headroom.
	hugeHeap     = 500 << 20
	usualPercent = 100
)

var pacing sync.Once

// PaceCollector gives a small heap room to grow and a large one little, unless the user has set Go's own variables.
func PaceCollector() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		pacing.Do(func() { pace(struct{}{}) })
	}
}

// pace runs again after the next collection, which frees the object that it leaves behind.
func pace(struct{}) {
	sample, percent := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, int64(usualPercent)
	metrics.Read(sample)
	if live := max(int64(sample[0].Value.Uint64()), 1); live < hugeHeap {
		percent = min(max(100*min(maxHeadroom, usualCeiling-live)/live, minCollectorPercent), maxCollectorPercent)
	}
	debug.SetGCPercent(int(percent))
	runtime.AddCleanup(new([64]byte), pace, struct{}{})
}
