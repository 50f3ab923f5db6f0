//go:build full

package e2e

import "testing"

func TestRedditMatchesTheTruthForAMonth(t *testing.T) { soakReddit(t, 100_000, 30, 8) }
