package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/jedib0t/go-pretty/v6/table"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/internal/eval"
)

func (c *console) printReport(r *eval.Report) {
	title := r.Dataset
	if r.Split != "" {
		title += ", " + r.Split + " split"
	}
	if r.Release != "" {
		title += " of " + r.Release
	}
	c.print("%s: %s on %s", title, r.Detector, r.Model)

	overall := r.Scores
	overall.Name = "all"
	rows := scoreRows("", append([]eval.Scores{overall}, r.ByGroup...))
	c.table(1, table.Row{"", "items", "threads", "accuracy", "macro-F1", "F_avg"}, append(rows, scoreRows("depth ", r.ByDepth)...))
	c.print("\nIn percent. Brackets are 95%% intervals from resampling threads, where there are at least %d.", eval.MinThreads)
	c.print("Macro-F1 pools all items over three stances; F_avg is the favor and against F1, averaged over targets.")

	rows = nil
	for gold, counts := range r.Confusion {
		rows = append(rows, table.Row{stancestream.Stances[gold], counts[0], counts[1], counts[2], counts[3]})
	}
	c.table(1, table.Row{"gold \\ verdict", "favor", "against", "none", "not judged"}, rows)
	for _, reason := range slices.Sorted(maps.Keys(r.Reasons)) {
		c.print("Not judged, and counted as wrong: %s (%s)", count(r.Reasons[reason]), reason)
	}

	c.printCost(r)
	rows = nil
	for _, p := range r.Published {
		rows = append(rows, table.Row{p.System, p.Release, figure(p.Accuracy), figure(p.MacroF1), figure(p.FAvg)})
	}
	if len(rows) > 0 {
		c.table(2, table.Row{"published, whole test split", "release", "accuracy", "macro-F1", "F_avg"}, rows)
	}
}

func (c *console) printCost(r *eval.Report) {
	cost := r.Cost
	if cost.Comments == 0 {
		c.print("\nPer comment: %.2f backtracks. No model was asked: the verdicts come from an earlier replay.", cost.Backtracks)
		return
	}
	c.print("\nPer comment: %.2f model calls, %.0f prompt and %.1f generated tokens, %.2f s of model time, %.2f backtracks.",
		cost.Calls, cost.PromptTokens, cost.CompletionTokens, cost.ModelSeconds, cost.Backtracks)
	if int(cost.Comments) < r.Items-r.Failed {
		c.print("The cost is that of the %s items put to the model; the others' verdicts come from an earlier replay.", count(cost.Comments))
	}
}

func scoreRows(prefix string, scores []eval.Scores) []table.Row {
	var rows []table.Row
	for _, s := range scores {
		row := table.Row{excerpt(prefix+s.Name, targetWidth), count(s.Items), count(s.Threads)}
		for i, value := range []float64{s.Accuracy, s.MacroF1, s.FAvg} {
			cell := fmt.Sprintf("%.2f%13s", value, "")
			if s.Intervals != nil {
				interval := [][2]float64{s.Intervals.Accuracy, s.Intervals.MacroF1, s.Intervals.FAvg}[i]
				cell = fmt.Sprintf("%.2f [%4.1f, %4.1f]", value, interval[0], interval[1])
			}
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	return rows
}

func figure(value float64) string {
	if value == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f", value)
}
