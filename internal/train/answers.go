package train

import (
	"math"
	"slices"
	"strconv"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/detect/glan"
	"github.com/stancestream/stancestream/internal/eval"
)

// answer is a network's scores for a held-out example.
type answer struct {
	target *glan.Target
	thread string
	gold   stancestream.Stance
	scores glan.Scores
}

type answers []answer

// offsets gives what is added to the scores for a target.
type offsets func(*glan.Target) glan.Scores

// answers takes scores in the order of HeldOut.
func (p *plan) answers(scores []glan.Scores) answers {
	all := make(answers, len(scores))
	for i, e := range p.HeldOut {
		all[i] = answer{p.target(e.Target), strconv.FormatUint(e.Thread, 16), stancestream.Stances[e.Label], scores[i]}
	}
	return all
}

func (all answers) where(keep func(answer) bool) answers {
	return slices.DeleteFunc(slices.Clone(all), func(a answer) bool { return !keep(a) })
}

func (all answers) rows(offset offsets) []eval.Row {
	rows, known := make([]eval.Row, len(all)), map[*glan.Target]glan.Scores{}
	for i, a := range all {
		if _, found := known[a.target]; !found {
			known[a.target] = offset(a.target)
		}
		p := a.scores.Plus(1, known[a.target]).Probabilities()
		rows[i] = eval.Row{ThreadID: a.thread, Target: a.target.Name, Gold: a.gold, Predicted: p.Stance(), Probabilities: p}
	}
	return rows
}

func (all answers) quality() (q Quality) {
	rows := all.rows(logPrior)
	q.Metrics = eval.Measure(rows)
	for _, row := range rows {
		q.LogLoss -= math.Log(max(row.Probabilities[label(row.Gold)], math.SmallestNonzeroFloat32)) / float64(len(rows))
	}
	return q
}

// oneStance reports whether the network gives one stance to comments that have several.
func (all answers) oneStance() (stancestream.Stance, bool) {
	first := all[0].scores.Probabilities().Stance()
	return first, slices.ContainsFunc(all, func(a answer) bool { return a.gold != all[0].gold }) &&
		!slices.ContainsFunc(all, func(a answer) bool { return a.scores.Probabilities().Stance() != first })
}
