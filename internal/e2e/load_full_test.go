//go:build full

package e2e

import (
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/ingest"
)

var vocabulary = strings.Fields(`the a I you it that is was to of and in not but they this for on have with just like don't it’s people would
	think because about really car price battery range stock. though, maybe? "quality" honestly 2024 $30k r/cars lol never always, anyway.`)

// prose has Reddit's mean of 156 characters, with a long tail, and differs from every other.
func prose(random *rand.Rand, id string) string {
	var text strings.Builder
	for length := int(math.Exp(4.45 + 1.05*random.NormFloat64())); text.Len() < length; {
		text.WriteString(vocabulary[random.IntN(len(vocabulary))])
		text.WriteString(map[bool]string{true: "\n\n", false: " "}[random.IntN(40) == 0])
	}
	return text.String() + id
}

// redditLike draws thread sizes with a median of 4, a mean near 13 and a tail into the thousands.
func redditLike(random *rand.Rand) int { return 1 + int(math.Exp(1.3+1.55*random.NormFloat64())) }

// traffic yields comments in order of time, from 200 threads at once. Every post names Tesla.
// A third of the replies are to the post, and the rest to one of the thread's latest comments.
func traffic(source string, comments int, size func(*rand.Rand) int) iter.Seq[stancestream.Comment] {
	return func(yield func(stancestream.Comment) bool) {
		type openThread struct{ number, next, size int }
		random, threads, open := rand.New(rand.NewPCG(uint64(comments), 7)), 0, make([]openThread, 200)
		for i := range comments {
			t := &open[random.IntN(len(open))]
			if t.next == t.size {
				threads++
				*t = openThread{number: threads, size: size(random)}
			}
			name := func(i int) string { return fmt.Sprintf("t%07dc%d", t.number, i) }
			c := stancestream.Comment{
				Source: source, ThreadID: name(0), ID: name(t.next), Community: "cars", Author: "user" + strconv.Itoa(random.IntN(50_000)),
				CreatedAt: time.Unix(1_750_000_000+int64(i)/8, 0),
			}
			switch c.Text = prose(random, c.ID); {
			case t.next == 0:
				c.Text = "Tesla " + c.Text
			case random.IntN(3) == 0:
				c.ParentID = c.ThreadID
			default:
				c.ParentID = name(t.next - 1 - random.IntN(min(t.next, 8)))
			}
			if t.next++; !yield(c) {
				return
			}
		}
	}
}

// load returns once Kafka has the comments.
func (s *system) load(comments iter.Seq[stancestream.Comment]) { s.loadAt(math.MaxInt32, comments) }

// loadAt sends no more than the given number a second.
func (s *system) loadAt(perSecond int, comments iter.Seq[stancestream.Comment]) {
	const batchSize = 5000
	var batch ingest.Batch
	tick := time.Tick(batchSize * time.Second / time.Duration(perSecond))
	for c := range comments {
		if batch.Comments = append(batch.Comments, c); len(batch.Comments) == batchSize {
			s.ingest(batch)
			batch.Comments = batch.Comments[:0]
			<-tick
		}
	}
	s.ingest(batch)
}

// fullReply is a sure answer as vLLM sends it, with all 20 alternatives that were asked for.
func fullReply(stance int) string {
	tokens := strings.Fields("favor against none Favor Against None neutral f ag no The I This It ** 1 yes support unclear mixed")
	tokens[0], tokens[stance] = tokens[stance], tokens[0]
	var top []map[string]any
	for i, token := range tokens {
		var codes []int
		for _, code := range []byte(token) {
			codes = append(codes, int(code))
		}
		top = append(top, map[string]any{"token": token, "logprob": -0.10536051565782628 - 3.1415926535*math.Sqrt(float64(i)), "bytes": codes})
	}
	first := map[string]any{"token": tokens[0], "logprob": top[0]["logprob"], "bytes": top[0]["bytes"], "top_logprobs": slices.Clip(top)}
	reply, _ := json.Marshal(map[string]any{
		"id": "chatcmpl-5f0e4c1a", "object": "chat.completion", "created": 1_750_000_000, "model": "scripted",
		"choices": []any{map[string]any{
			"index": 0, "finish_reason": "length", "message": map[string]any{"role": "assistant", "content": tokens[0]}, "logprobs": map[string]any{"content": []any{first}},
		}},
		"usage": map[string]int{"prompt_tokens": 900, "completion_tokens": 1, "total_tokens": 901},
	})
	return string(reply)
}
