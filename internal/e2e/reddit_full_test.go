//go:build full

package e2e

import "testing"

func TestRedditMatchesTheTruthForAMonth(t *testing.T) {
	t.Parallel()
	soakReddit(t, 100_000, 30, 8)
}
