package eval_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/ingest/dataset"
	"github.com/stancestream/stancestream/internal/eval"
)

var letters = map[byte]stancestream.Stance{'f': stancestream.Favor, 'a': stancestream.Against, 'n': stancestream.None}

// The wanted values are scikit-learn's accuracy_score and f1_score. "-" is an item that was not judged.
func TestScoresEqualScikitLearns(t *testing.T) {
	const gold, predicted = "annaannnnfnfnanaannnnnnnaanannnfnfanfafannnnnnnnnnaaffanaann",
		"nn-a-nnf-an-a-naannnfnfnfa-nfnnfnfanfnfn-f-nan-nn-aaafnn-nnn"
	var rows []eval.Row
	for i := range len(gold) {
		rows = append(rows, eval.Row{Target: fmt.Sprint(i % 3), ThreadID: fmt.Sprint(i % 19), Gold: letters[gold[i]], Predicted: letters[predicted[i]]})
	}
	got := eval.Score("", rows)
	if math.Abs(got.Accuracy-55.0000000000)+math.Abs(got.MacroF1-56.7911714771)+math.Abs(got.FAvg-51.6666666667) > 1e-8 || got.Failed != 11 || got.Intervals != nil {
		t.Errorf("got %+v", got)
	}
}

func TestIntervalsTreatTheThreadAsTheUnit(t *testing.T) {
	random, covered := rand.New(rand.NewPCG(1, 1)), 0
	const trials = 60
	for range trials {
		// A thread is right or wrong as a whole, so its 10 items tell no more than one.
		var rows []eval.Row
		for thread := range 40 {
			row := eval.Row{ThreadID: fmt.Sprint(thread), Gold: stancestream.Favor, Predicted: stancestream.Stances[random.IntN(2)]}
			rows = append(rows, slices.Repeat([]eval.Row{row}, 10)...)
		}
		if interval := eval.Score("", rows).Intervals.Accuracy; interval[0] <= 50 && 50 <= interval[1] && interval[1]-interval[0] < 36 {
			covered++
		}
	}
	if covered < trials*9/10 {
		t.Errorf("%d of %d intervals hold the truth", covered, trials)
	}
}

func TestASampleIsSeededAndNested(t *testing.T) {
	items := make([]dataset.Item, 1000)
	for i := range items {
		items[i].CommentID = fmt.Sprint(i)
	}
	small, large := eval.Sample(items, 50, 1), eval.Sample(items, 200, 1)
	outside := func(item dataset.Item) bool { return !slices.Contains(large, item) }
	if len(small) != 50 || slices.ContainsFunc(small, outside) || !slices.ContainsFunc(eval.Sample(items, 50, 2), outside) || len(eval.Sample(items, 0, 1)) != 1000 {
		t.Errorf("got %v", small)
	}
}

func TestNothingIsFittedOnATestSplitOrTooFewItems(t *testing.T) {
	data := &dataset.Dataset{Split: "valid"}
	for i := range 30 {
		data.Items = append(data.Items, dataset.Item{Target: "T", Gold: stancestream.Stances[i%3]})
		if _, err := eval.CheckCalibratable(data); (err == nil) != (i == 29) {
			t.Fatalf("%d items: got %v", i+1, err)
		}
	}
	data.Split = "test"
	if _, err := eval.CheckCalibratable(data); err == nil {
		t.Error("the test split is accepted")
	}
}

func TestAPerfectResultIs100WhicheverStancesOccur(t *testing.T) {
	got := eval.Score("", []eval.Row{
		{Target: "A", Gold: stancestream.Favor, Predicted: stancestream.Favor},
		{Target: "B", Gold: stancestream.None, Predicted: stancestream.None},
	})
	if got.Metrics != (eval.Metrics{Accuracy: 100, MacroF1: 100, FAvg: 100}) {
		t.Errorf("got %+v", got.Metrics)
	}
}
