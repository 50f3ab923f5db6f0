package baseline

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/clipperhouse/uax29/v2/words"

	"github.com/stancestream/stancestream"
)

// What BM25 searches the chain for.
const (
	QueryTarget  = "target"
	QueryComment = "comment"
	QueryBoth    = "both"
)

const (
	retrievedTurns = 2
	// Okapi's usual parameters.
	saturation   = 1.5
	lengthWeight = 0.75
)

func queryText(mode string, target *stancestream.Target, comment *stancestream.Comment) string {
	switch mode {
	case QueryTarget:
		return target.Subject()
	case QueryComment:
		return comment.Text
	}
	return target.Subject() + " " + comment.Text
}

// termCounts counts words, and in Chinese single characters.
func termCounts(text string) (counts map[string]float64, length float64) {
	counts = map[string]float64{}
	for all := words.FromString(strings.ToLower(text)); all.Next(); {
		if word := all.Value(); strings.ContainsFunc(word, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
			counts[word]++
			length++
		}
	}
	return counts, length
}

// retrieve returns the best turns in their order. Of equal ones, the nearer wins.
func retrieve(turns []*stancestream.Comment, query string) []*stancestream.Comment {
	if len(turns) <= retrievedTurns {
		return turns
	}
	n := float64(len(turns))
	counts, lengths := make([]map[string]float64, len(turns)), make([]float64, len(turns))
	holders, meanLength := map[string]float64{}, 0.0
	for i, turn := range turns {
		counts[i], lengths[i] = termCounts(turn.Text)
		meanLength += lengths[i] / n
		for term := range counts[i] {
			holders[term]++
		}
	}
	wanted, _ := termCounts(query)
	// In a fixed order, so that rounding cannot break a tie differently on another run.
	terms := slices.Sorted(maps.Keys(wanted))
	scores, order := make([]float64, len(turns)), make([]int, len(turns))
	for i := range turns {
		order[i] = i
		for _, term := range terms {
			if count := counts[i][term]; count > 0 {
				rarity := math.Log1p((n - holders[term] + 0.5) / (holders[term] + 0.5))
				scores[i] += wanted[term] * rarity * count * (saturation + 1) / (count + saturation*(1-lengthWeight+lengthWeight*lengths[i]/meanLength))
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	var best []*stancestream.Comment
	for _, i := range slices.Sorted(slices.Values(order[:retrievedTurns])) {
		best = append(best, turns[i])
	}
	return best
}
