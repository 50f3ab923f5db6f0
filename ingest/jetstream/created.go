package jetstream

import (
	"strings"
	"time"
)

const (
	// maxClockLead is how far an honest client's clock may run ahead of the server's.
	maxClockLead = time.Hour
	// maxUsualDelay is how long a new post may take to reach the server.
	maxUsualDelay = 24 * time.Hour

	// A timestamp record key spells microseconds and then a clock's id in base 32.
	tidAlphabet  = "234567abcdefghijklmnopqrstuvwxyz"
	tidLength    = 13
	tidClockBits = 10
)

// networkStart precedes Bluesky's first post.
var networkStart = time.Date(2022, time.November, 1, 0, 0, 0, 0, time.UTC)

// sighting is when a server saw a post being created, or being edited.
type sighting struct {
	at   time.Time
	edit bool
}

// creationTime dates a post. The server's own time differs with every host, edit
// and fetch, so it only vets the client's two claims. The record key comes first,
// because no edit can change it. With no credible claim the time is absent, which
// keeps the post out of trends.
func (s sighting) creationTime(rkey, createdAt string) time.Time {
	claims := [...]time.Time{keyTime(rkey), parseTime(createdAt)}
	floors := []time.Time{s.at.Add(-maxUsualDelay), networkStart}
	if s.edit {
		floors = floors[1:]
	}
	for _, floor := range floors {
		for _, claim := range claims {
			if claim.After(floor) && claim.After(networkStart) && claim.Before(s.at.Add(maxClockLead)) {
				return claim.UTC().Truncate(time.Millisecond)
			}
		}
	}
	return time.Time{}
}

// keyTime returns the time in a timestamp record key, or zero for any other key.
func keyTime(rkey string) time.Time {
	if len(rkey) != tidLength {
		return time.Time{}
	}
	var bits uint64
	for i, letter := range rkey {
		digit := strings.IndexRune(tidAlphabet, letter)
		if digit < 0 || i == 0 && digit >= len(tidAlphabet)/2 {
			return time.Time{}
		}
		bits = bits<<5 | uint64(digit)
	}
	return time.UnixMicro(int64(bits >> tidClockBits))
}

// parseTime returns zero for anything but an RFC 3339 time.
func parseTime(text string) time.Time {
	at, _ := time.Parse(time.RFC3339, text)
	return at
}
