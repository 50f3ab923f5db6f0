package reddit

import (
	"encoding/json"
	"slices"
	"time"
)

// maxThreadsPerSubject bounds the cursor's size. It is two whole listings.
const maxThreadsPerSubject = 2000

// checkpoints is the cursor: each subject's progress, by its name. It keeps
// those that are no longer configured, so that their return shows as a gap.
type checkpoints map[string]*progress

// progress is how far one subject has been read. It may change only after the
// comments that it covers are in the outbox.
type progress struct {
	// Comments and Posts are the creation times up to which those listings are read.
	Comments time.Time `json:"comments,omitzero"`
	Posts    time.Time `json:"posts,omitzero"`
	// From is how far back reading has been attempted.
	From time.Time `json:"from,omitzero"`
	// Refetch is the start of a gap whose active threads are still to be listed.
	Refetch time.Time `json:"refetch,omitzero"`
	// Trees lists the posts whose whole trees are owed.
	Trees []string `json:"trees,omitempty"`
	// Followed holds the threads that no polled listing covers.
	Followed map[string]*followed `json:"followed,omitempty"`
}

// followed is a thread that is fetched again when its count of comments changes.
type followed struct {
	Count     int       `json:"count"`
	ChangedAt time.Time `json:"changed"`
	FetchedAt time.Time `json:"fetched,omitzero"`
	// notBefore spaces out the fetches of a large thread.
	notBefore time.Time
}

func parseCheckpoints(cursor string) (checkpoints, error) {
	var saved checkpoints
	if cursor != "" {
		if err := json.Unmarshal([]byte(cursor), &saved); err != nil {
			return checkpoints{}, err
		}
	}
	if saved == nil {
		saved = checkpoints{}
	}
	return saved, nil
}

func (c checkpoints) cursor() string {
	cursor, _ := json.Marshal(c) // Only a year past 9999 fails to encode.
	return string(cursor)
}

func (c checkpoints) of(s subject) *progress {
	if c[s.String()] == nil {
		c[s.String()] = &progress{}
	}
	p := c[s.String()]
	if p.Followed == nil {
		p.Followed = map[string]*followed{}
	}
	return p
}

// owe queues a post's tree, and reports false if there is no room for it.
func (p *progress) owe(post string) bool {
	if slices.Contains(p.Trees, post) {
		return true
	}
	if len(p.Trees) >= maxThreadsPerSubject {
		return false
	}
	p.Trees = append(p.Trees, post)
	return true
}

// follow starts to follow a thread, in place of the longest quiet one if need be.
func (p *progress) follow(post string, now time.Time) {
	if len(p.Followed) >= maxThreadsPerSubject {
		quietest, quietSince := "", never
		for id, thread := range p.Followed {
			if thread.ChangedAt.Before(quietSince) {
				quietest, quietSince = id, thread.ChangedAt
			}
		}
		delete(p.Followed, quietest)
	}
	p.Followed[post] = &followed{ChangedAt: now.UTC().Truncate(time.Second)}
}
