package eval

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/stancestream/stancestream/ingest/dataset"
)

// Sample keeps limit of the items, in their order, chosen by a seeded hash. A
// larger limit with the same seed keeps all that a smaller one did.
func Sample(items []dataset.Item, limit int, seed uint64) []dataset.Item {
	if limit <= 0 || limit >= len(items) {
		return items
	}
	lots, order := make([]uint64, len(items)), make([]int, len(items))
	for i, item := range items {
		lots[i], order[i] = xxhash.Sum64(fmt.Appendf(nil, "%d %q %q", seed, item.Target, item.CommentID)), i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(lots[a], lots[b]) })
	var sample []dataset.Item
	for _, i := range slices.Sorted(slices.Values(order[:limit])) {
		sample = append(sample, items[i])
	}
	return sample
}
