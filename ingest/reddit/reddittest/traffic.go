package reddittest

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"
)

const (
	commentsPerThread = 50
	// Most replies go to one of the newest threads; a few revive any.
	recentThreads = 8
	// LongestEditDelay is how long after its creation generated traffic may change a comment.
	LongestEditDelay = 3 * 24 * time.Hour
)

// Traffic describes a seeded stream of posts, replies, edits and deletions.
type Traffic struct {
	Seed uint64
	// Subreddits are listed busiest first.
	Subreddits []string
	// Topic is a word in the title of every post.
	Topic string
	// Comments are posted at random moments over Length.
	Comments int
	Length   time.Duration
	// Faults is how many faults, from a 429 to an outage of hours, are spread
	// evenly over Length. Six or more include every kind.
	Faults int
}

type generator struct {
	Traffic
	server *Server
	random *rand.Rand
	// threads holds each thread's ids, the post first.
	threads [][]string
	texts   int
}

// Generate schedules the traffic, which happens as the clock moves.
func (s *Server) Generate(traffic Traffic) {
	g := &generator{Traffic: traffic, server: s, random: rand.New(rand.NewPCG(traffic.Seed, 0))}
	for _, name := range g.Subreddits {
		s.AddSubreddit(name)
	}
	g.scheduleComments(g.Comments, s.Clock.Now().Add(g.Length))
	for i := range g.Faults {
		s.Clock.After(g.Length/time.Duration(g.Faults)*time.Duration(i), func() { g.injectFault(i) })
	}
}

func (g *generator) scheduleComments(left int, end time.Time) {
	if left == 0 {
		return
	}
	remaining := end.Sub(g.server.Clock.Now())
	wait := time.Duration(g.random.ExpFloat64() * float64(remaining) / float64(left))
	g.server.Clock.After(min(wait, remaining), func() {
		g.comment()
		g.scheduleComments(left-1, end)
	})
}

func (g *generator) comment() {
	if len(g.threads) == 0 || g.random.IntN(commentsPerThread) == 0 {
		subreddit := g.Subreddits[min(g.random.IntN(len(g.Subreddits)), g.random.IntN(len(g.Subreddits)))]
		post := g.server.Post(subreddit, fmt.Sprintf("%s, thread %d", g.Topic, len(g.threads)), g.text())
		g.threads = append(g.threads, []string{post})
		g.scheduleChanges(post)
	}
	reach := min(len(g.threads), recentThreads)
	if g.random.IntN(100) == 0 {
		reach = len(g.threads)
	}
	thread := &g.threads[len(g.threads)-1-g.random.IntN(reach)]
	// A reply to the post, to the newest comment (which makes long chains), or to any.
	parent := [...]int{0, len(*thread) - 1, len(*thread) - 1, g.random.IntN(len(*thread))}[g.random.IntN(4)]
	reply := g.server.Reply((*thread)[parent], g.text())
	*thread = append(*thread, reply)
	g.scheduleChanges(reply)
}

func (g *generator) scheduleChanges(id string) {
	sometimes := func(percent int, within time.Duration, change func()) {
		if g.random.IntN(100) < percent {
			g.server.Clock.After(time.Duration(g.random.Float64()*g.random.Float64()*float64(within)), change)
		}
	}
	edit := func() { g.server.Edit(id, g.text()) }
	sometimes(4, unflaggedEditWindow, edit)
	sometimes(5, LongestEditDelay, edit)
	sometimes(1, LongestEditDelay, func() { g.server.SetAuthor(id, Deleted) })
	// Posts stay, so that every thread remains a target's and is re-read.
	if id[:2] == "t1" {
		marker := [...]string{Deleted, Deleted, Removed, RemovedByReddit}[g.random.IntN(4)]
		sometimes(5, LongestEditDelay, func() { g.server.Remove(id, marker) })
	}
}

var remarks = []string{
	"I think that this is great", "That is a terrible idea", "> is it though?\n\nNot sure & don't care",
	"Source?", "It worked well for me 👍", "People keep saying so, but the numbers do not add up",
}

// text is never the same twice.
func (g *generator) text() string {
	g.texts++
	return fmt.Sprintf("%s (%d)", remarks[g.random.IntN(len(remarks))], g.texts)
}

func (g *generator) injectFault(n int) {
	upTo := func(d time.Duration) time.Duration { return time.Second + time.Duration(g.random.Int64N(int64(d))) }
	faults := []Fault{
		{Name: "429", Times: 3, Respond: TooManyRequests(upTo(5 * time.Minute))},
		{Name: "outage", For: upTo(min(3*time.Hour, g.Length/time.Duration(2*g.Faults))), Respond: Status(http.StatusServiceUnavailable)},
		{Name: "cut connection", Times: 4, Respond: CutOff()},
		{Name: "revoked token", Times: 1, Respond: Before(func(*http.Request) { g.server.RevokeTokens() })},
		{Name: "block page", For: upTo(20 * time.Minute), Respond: HTML(http.StatusForbidden)},
		{Name: "bad gateway", Times: 2, Respond: HTML(http.StatusBadGateway)},
	}
	g.server.Inject(faults[n%len(faults)])
}
