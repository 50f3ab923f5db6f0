package train

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/detect/glan"
	"github.com/stancestream/stancestream/internal/eval"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// dataOf has a thread of each size.
func dataOf(sizes ...int) *Data {
	data, target := &Data{}, &stancestream.Target{Name: "Tesla"}
	for thread, size := range sizes {
		for i := range size {
			comment := &stancestream.Comment{ThreadID: fmt.Sprint(thread), ID: fmt.Sprint(thread, "-", i)}
			data.Examples = append(data.Examples, Example{target, &stancestream.Chain{Comment: comment}, stancestream.Stances[i%3]})
		}
	}
	return data
}

func TestWholeThreadsAreHeldOut(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sizes := rapid.SliceOfN(rapid.IntRange(2, 50), 2, 60).Draw(t, "sizes")
		data := dataOf(sizes...)
		total := len(data.Examples)
		data.HoldOut(0.2)
		if _, err := data.Targets(); err != nil {
			t.Fatal(err)
		}
		if len(data.Examples)+len(data.HeldOut) != total || len(threadsOf(data.Examples))+len(threadsOf(data.HeldOut)) != len(sizes) {
			t.Fatal("an example is lost, or a thread is on both sides")
		}
		if gap := math.Abs(float64(len(data.HeldOut)) - 0.2*float64(total)); gap > 50 {
			t.Fatalf("held out %d of %d", len(data.HeldOut), total)
		}
	})
}

func TestDataThatTeachesNothingIsRefused(t *testing.T) {
	for want, data := range map[string]*Data{"another to be tested on": dataOf(9), "fewer than two stances": dataOf(1, 1, 1)} {
		data.HoldOut(0.2)
		if _, err := data.Targets(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestOnlyTheSameRunIsResumed(t *testing.T) {
	planOf := func(seed uint32, source, digest string, lesson *glan.Lesson) *plan {
		return &plan{Settings: Settings{Seed: seed}, Data: Provenance{Source: source, Digest: digest}, Lesson: lesson}
	}
	work := t.TempDir()
	_, err := planOf(1, "a", "first", nil).settle(work, map[string][]byte{"examples": []byte("first"), checkpointFile: nil})
	check(t, err)
	for name, test := range map[string]struct {
		plan    *plan
		resumes bool
	}{
		"the same":        {planOf(1, "a", "first", nil), true},
		"other settings":  {planOf(2, "a", "first", nil), false},
		"an edited file":  {planOf(1, "a", "second", nil), false},
		"more verdicts":   {planOf(1, "a", "second", &glan.Lesson{}), true},
		"another teacher": {planOf(1, "b", "second", &glan.Lesson{}), false},
	} {
		got, err := test.plan.settle(work, map[string][]byte{"examples": []byte("second")})
		examples, _ := os.ReadFile(filepath.Join(work, "examples"))
		if (err == nil) != test.resumes || err == nil && got.Data.Digest != "first" || string(examples) != "first" {
			t.Errorf("%s: got %+v, %v, with the examples %q", name, got, err, examples)
		}
	}
}

// biasedAnswers tell each stance by a margin of 1.5 under noise, and add each target's bias.
func biasedAnswers(random *rand.Rand, targets []glan.Target, biases []glan.Scores) (all answers) {
	for i := range 600 {
		gold, scores := random.IntN(3), biases[i%2].Plus(0.5, glan.Scores{random.NormFloat64(), random.NormFloat64(), random.NormFloat64()})
		scores[gold] += 1.5
		all = append(all, answer{&targets[i%2], fmt.Sprint(i / 30), stancestream.Stances[gold], scores})
	}
	return all
}

func TestOffsetsUndoABiasOnUnseenThreads(t *testing.T) {
	for name, biases := range map[string][]glan.Scores{"shared": {{0, 0, 1.2}, {0, 0, 1.2}}, "each target's own": {{1.2, 0, 0}, {0, 1.2, 0}}} {
		random, targets := rand.New(rand.NewPCG(1, 1)), []glan.Target{{Name: "A"}, {Name: "B"}}
		biasedAnswers(random, targets, biases).tune(targets)
		unseen := biasedAnswers(random, targets, biases)
		accuracy := func(tunedFor string) float64 {
			return eval.Measure(unseen.rows(func(t *glan.Target) glan.Scores { return t.Offsets[tunedFor] })).Accuracy
		}
		if before, after := accuracy(config.TunedForProbability), accuracy(config.TunedForAccuracy); before > 85 || after < 93 {
			t.Errorf("%s: the accuracy went from %.1f to %.1f", name, before, after)
		}
	}
}

func TestAModelWithOneAnswerIsNoticed(t *testing.T) {
	for bias, want := range map[float64]bool{0: false, 100: true} {
		all := biasedAnswers(rand.New(rand.NewPCG(1, 1)), make([]glan.Target, 2), []glan.Scores{{bias}, {bias}})
		if _, got := all.oneStance(); got != want {
			t.Errorf("with a bias of %v: got %t", bias, got)
		}
	}
}
