package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/sink"
)

// DefaultMargin is the wanted half-width of the net stance's interval, in points.
const DefaultMargin = 10

// Report is what a target's labels show.
type Report struct {
	Target string      `json:"target"`
	Draws  []sink.Draw `json:"draws"`
	// Waiting counts the drawn comments that can be labelled and are not.
	Waiting int `json:"waiting"`
	// Labels counts the labelled comments that correct the shares.
	Labels uint64 `json:"labels"`
	// Confusion counts those by label, then by the model's verdict: favor, against, none.
	Confusion [3][3]uint64 `json:"confusion"`
	// Model sets the verdicts against the labels, weighted by how many comments each stands for.
	Model  Agreement   `json:"model"`
	Coders []CoderPair `json:"coders"`
	Shares sink.Shares `json:"shares"`
	// Margin is the wanted one, in points. MoreLabels would reach it; it is nil if that cannot be told, or no number would.
	Margin     float64 `json:"wanted_margin"`
	MoreLabels *int    `json:"more_labels"`
	Advice     string  `json:"advice"`
}

// Agreement is the share of items on which two sides agree, and Cohen's kappa. Either is nil where it is undefined.
type Agreement struct {
	Share *float64 `json:"agreement"`
	Kappa *float64 `json:"kappa"`
}

func (a Agreement) String() string {
	switch {
	case a.Share == nil:
		return "-"
	case a.Kappa == nil:
		return fmt.Sprintf("%.0f%% alike, and no kappa with one stance only", 100**a.Share)
	}
	return fmt.Sprintf("%.0f%% alike, kappa %.2f", 100**a.Share, *a.Kappa)
}

// CoderPair is two coders' agreement on the items that both labelled.
type CoderPair struct {
	Coders [2]string `json:"coders"`
	Items  int       `json:"items"`
	Agreement
}

type table [3][3]float64

func place(stance string) int {
	return slices.Index(stancestream.Stances[:], stancestream.Stance(stance))
}

func (t *table) agreement() (a Agreement) {
	var total, same, chance float64
	for i := range t {
		row, column := t[i][0]+t[i][1]+t[i][2], t[0][i]+t[1][i]+t[2][i]
		total, same, chance = total+row, same+t[i][i], chance+row*column
	}
	if total > 0 {
		a.Share = new(same / total)
	}
	if chance < total*total {
		a.Kappa = new((same*total - chance) / (total*total - chance))
	}
	return a
}

// CheckMargin refuses a margin that no report can aim at.
func CheckMargin(margin float64) error {
	if !(margin >= 0.1 && margin <= 100) {
		return errors.New("give the margin in points from 0.1 to 100, such as 5")
	}
	return nil
}

// NewReport reads the target's audit. margin is in points.
func NewReport(ctx context.Context, store *sink.Store, target string, margin float64) (*Report, error) {
	r := &Report{Target: target, Margin: margin}
	var (
		items []sink.Item
		cells []sink.Agreement
	)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { r.Shares, err = store.Overall(ctx, sink.Scope{Target: target}); return err })
	group.Go(func() (err error) { r.Draws, err = store.Draws(ctx, target); return err })
	group.Go(func() (err error) { items, err = store.Items(ctx, target); return err })
	group.Go(func() (err error) { cells, err = store.Agreements(ctx, target); return err })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var weighted table
	for _, cell := range cells {
		label, verdict := place(cell.Label), place(cell.Verdict)
		r.Confusion[label][verdict], weighted[label][verdict], r.Labels = cell.Items, cell.Weight, r.Labels+cell.Items
	}
	r.Model, r.Coders, r.Waiting = weighted.agreement(), coderPairs(items), len(Queue(items, "", false))
	r.advise()
	return r, nil
}

func coderPairs(items []sink.Item) (pairs []CoderPair) {
	tables, counts := map[[2]string]*table{}, map[[2]string]int{}
	for _, item := range items {
		coders := slices.Sorted(maps.Keys(item.Labels))
		for i, first := range coders {
			for _, second := range coders[i+1:] {
				key := [2]string{first, second}
				tables[key] = cmp.Or(tables[key], &table{})
				tables[key][place(item.Labels[first])][place(item.Labels[second])]++
				counts[key]++
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(tables), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) }) {
		pairs = append(pairs, CoderPair{key, counts[key], tables[key].agreement()})
	}
	return pairs
}

// advise assumes that the labels' part of the squared margin falls with their number, and that the threads' part stays.
func (r *Report) advise() {
	shares := r.Shares
	if shares.LabelMargin == nil || shares.ThreadMargin == nil {
		r.Advice = "There is no corrected interval yet. It needs at least 20 labels from one draw, and comments from at least 8 threads of which none holds most."
		return
	}
	labels, threads := 100**shares.LabelMargin, 100**shares.ThreadMargin
	switch room := r.Margin*r.Margin - threads*threads; {
	case labels*labels <= room:
		r.MoreLabels, r.Advice = new(0), fmt.Sprintf("The net stance's margin is within the wanted ±%v points.", r.Margin)
	case room <= 0:
		r.Advice = fmt.Sprintf("No number of labels gives ±%v points: the threads alone leave about ±%.1f. That takes more threads.", r.Margin, threads)
	default:
		r.MoreLabels = new(int(math.Ceil(float64(r.Labels) * (labels*labels/room - 1))))
		r.Advice = fmt.Sprintf("About %d more labels would bring the net stance's margin to ±%v points.", *r.MoreLabels, r.Margin)
	}
	if shares.Correction == sink.PooledLabels {
		r.Advice += " Many comments came after the last draw, or lie outside it; a new draw would let them be corrected by labels of their own."
	}
}
