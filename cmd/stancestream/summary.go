package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/stancestream/stancestream/internal/app"
	"github.com/stancestream/stancestream/sink"
)

const targetWidth = 40

func (c *console) printRead(read, erasures int64, dropped map[string]int) {
	line := "Read " + count(read) + " comments"
	if erasures > 0 {
		line += " and " + count(erasures) + " deletions"
	}
	var reasons []string
	for _, reason := range slices.Sorted(maps.Keys(dropped)) {
		reasons = append(reasons, fmt.Sprintf("%s (%s)", count(dropped[reason]), reason))
	}
	if len(reasons) > 0 {
		line += "; left out " + strings.Join(reasons, ", ")
	}
	c.print("%s.", line)
}

func (c *console) printSummary(summary *app.Summary) {
	if summary.Read+summary.Erasures > 0 || len(summary.Dropped) > 0 {
		c.printRead(summary.Read, summary.Erasures, summary.Dropped)
	} else {
		c.print("Read nothing new.")
	}
	if len(summary.Targets) > 0 {
		c.printTallies(summary.Targets)
		c.print("\nThe shares count the model's labels, which carry its errors; they are not corrected.")
	}
}

func (c *console) printTallies(tallies []sink.Tally) {
	var rows []table.Row
	for _, t := range tallies {
		share := func(n uint64) string {
			if t.Judged() == 0 {
				return "-"
			}
			return fmt.Sprintf("%.1f%%", 100*float64(n)/float64(t.Judged()))
		}
		rows = append(rows, table.Row{
			excerpt(t.Target, targetWidth), count(t.Judged()), count(t.Threads), share(t.Favor), share(t.Against), share(t.None),
			count(t.Pending), count(t.Skipped), count(t.Failed),
		})
	}
	c.table(1, table.Row{"target", "judged", "threads", "favor", "against", "none", "pending", "skipped", "failed"}, rows)
}

// advise says what to do about each thing in a summary that may surprise.
func (s *session) advise(summary *app.Summary) {
	var skipped, failed uint64
	for _, tally := range summary.Targets {
		if skipped, failed = skipped+tally.Skipped, failed+tally.Failed; tally.Matched() == 0 {
			s.say("No stored comment matches %q. Name a source, give other terms with --match, or judge everything with --all.", tally.Target)
		}
	}
	if skipped > 0 {
		s.say("To see why comments were skipped (bots, another language, no text): %s", s.suggestion(summary.Namespace, "status"))
	}
	if failed > 0 {
		s.say("The rescore command tries failures again. Their reasons: %s", s.suggestion(summary.Namespace, `sql "SELECT * FROM failures"`))
	}
	if len(summary.Targets) > 0 && summary.Targets[0].Judged() > 0 {
		target := " --target " + shellWord(summary.Targets[0].Target)
		s.say("The trend: %s", s.suggestion(summary.Namespace, "trends"+target))
		s.say("To correct its shares with labels of your own: %s", s.suggestion(summary.Namespace, "audit"+target))
		s.say("The dashboard: %s", s.suggestion(summary.Namespace, "serve"))
	}
}
