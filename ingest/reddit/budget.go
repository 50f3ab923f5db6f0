package reddit

import (
	"net/http"
	"strconv"
	"time"
)

const (
	// budgetWindow leaves room for requests that bunch up on their way.
	budgetWindow = 61 * time.Second
	// maxServerPause bounds what a wrong header can cost.
	maxServerPause = time.Hour
)

// budget spaces requests evenly. It allows no burst, not even at the start, so
// the limit holds across restarts without any saved state.
type budget struct {
	spacing time.Duration
	// next is the earliest time for another request.
	next time.Time
	// remaining requests are left until resetAt, by Reddit's count.
	remaining float64
	resetAt   time.Time
	spent     int
}

func newBudget(perMinute int, now time.Time) *budget {
	spacing := budgetWindow / time.Duration(perMinute)
	return &budget{spacing: spacing, next: now.Add(spacing)}
}

// spend counts a request that starts now, whatever comes of it.
func (b *budget) spend(now time.Time) {
	b.spent++
	b.remaining--
	b.pause(now.Add(b.spacing))
}

// observe spreads what Reddit says is left over the rest of its window, and honours Retry-After.
func (b *budget) observe(header http.Header, now time.Time) {
	remaining, err := strconv.ParseFloat(header.Get("X-Ratelimit-Remaining"), 64)
	if reset, ok := headerSeconds(header, "X-Ratelimit-Reset"); ok && err == nil {
		// The reset is rounded down to a second.
		b.remaining, b.resetAt = remaining, now.Add(reset+time.Second)
	}
	if b.remaining >= 1 {
		b.pause(now.Add(time.Duration(float64(b.resetAt.Sub(now)) / b.remaining)))
	} else {
		b.pause(b.resetAt)
	}
	if wait, ok := headerSeconds(header, "Retry-After"); ok {
		b.pause(now.Add(wait))
	} else if at, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		b.pause(now.Add(min(at.Sub(now), maxServerPause)))
	}
}

func (b *budget) pause(until time.Time) { b.next = later(b.next, until) }

func headerSeconds(header http.Header, name string) (time.Duration, bool) {
	seconds, err := strconv.ParseFloat(header.Get(name), 64)
	return time.Duration(min(seconds, maxServerPause.Seconds()) * float64(time.Second)), err == nil && seconds >= 0
}
