package main

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/text"
)

const (
	targetWidth      = 40
	maxTargetsListed = 10
)

// inert keeps text from a comment, a file or a server from driving the terminal.
func inert(s string) string { return strings.Map(inertRune, s) }

func inertRune(r rune) rune {
	if r == '\r' {
		// Text typed on Windows has one at the end of each line.
		return ' '
	}
	if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
		return unicode.ReplacementChar
	}
	return r
}

// excerpt is text on one line of at most width columns.
func excerpt(s string, width int) string {
	return text.Snip(inert(strings.Join(strings.Fields(s), " ")), width, "…")
}

func roughly(seconds float64) string {
	switch {
	case seconds < 100:
		return fmt.Sprintf("%.0f s", max(seconds, 1))
	case seconds < 100*60:
		return fmt.Sprintf("%.0f min", seconds/60)
	case seconds < 48*3600:
		return fmt.Sprintf("%.1f h", seconds/3600)
	}
	return fmt.Sprintf("%.0f days", seconds/(24*3600))
}

func count[T int | int64 | uint64](n T) string { return humanize.Comma(int64(n)) }

func moment(t *time.Time) string {
	if t == nil {
		return "-"
	}
	return t.UTC().Format("2006-01-02 15:04")
}
