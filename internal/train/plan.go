package train

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/google/renameio/v2"

	"github.com/stancestream/stancestream/detect/glan"
)

// plan is a run's inputs. It is saved before the first step, and a resumed run goes on with the saved one.
type plan struct {
	Settings Settings      `json:"settings"`
	Data     Provenance    `json:"data"`
	Targets  []glan.Target `json:"targets"`
	HeldOut  []heldOut     `json:"held_out"`
	Lesson   *glan.Lesson  `json:"lesson"`
}

// Provenance is what a model was trained on.
type Provenance struct {
	Source string `json:"source"`
	// Digest is that of the inputs and their stances.
	Digest         string `json:"digest"`
	Examples       int    `json:"examples"`
	Threads        int    `json:"threads"`
	HeldOut        int    `json:"held_out_examples"`
	HeldOutThreads int    `json:"held_out_threads"`
}

// example is a line of the trainer's input.
type example struct {
	glan.Input
	Target   string      `json:"target"`
	Label    int         `json:"label"`
	LogPrior glan.Scores `json:"log_prior"`
}

type heldOut struct {
	example
	Thread uint64 `json:"thread"`
}

// newPlan returns a plan, and the trainer's files by name.
func newPlan(settings Settings, reader *glan.Reader, data *Data) (*plan, map[string][]byte, error) {
	targets, err := data.Targets()
	if err != nil {
		return nil, nil, err
	}
	p := &plan{Settings: settings, Targets: targets, Data: Provenance{
		Source: data.Source, Examples: len(data.Examples), Threads: len(threadsOf(data.Examples)),
		HeldOut: len(data.HeldOut), HeldOutThreads: len(threadsOf(data.HeldOut)),
	}}
	var lines [2]bytes.Buffer
	for side, examples := range [][]Example{data.Examples, data.HeldOut} {
		encoder := json.NewEncoder(&lines[side])
		for _, e := range examples {
			line := example{reader.Read(e.Target.Subject(), e.Chain), e.Target.Name, label(e.Stance), logPrior(p.target(e.Target.Name))}
			if err := encoder.Encode(line); err != nil {
				return nil, nil, err
			}
			if side == 1 {
				p.HeldOut = append(p.HeldOut, heldOut{line, e.thread()})
			}
		}
	}
	p.Data.Digest = fmt.Sprintf("%016x%016x", xxhash.Sum64(lines[0].Bytes()), xxhash.Sum64(lines[1].Bytes()))
	if data.Teacher != nil {
		p.Lesson = &glan.Lesson{Teacher: data.Teacher.Teacher, Method: data.Teacher.Method, Model: data.Teacher.Model, Targets: map[string]glan.Exam{}}
		for _, target := range targets {
			own := slices.DeleteFunc(slices.Concat(data.Examples, data.HeldOut), func(e Example) bool { return e.Target.Name != target.Name })
			p.Lesson.Targets[target.Name] = glan.Exam{Threads: threadsOf(own)}
		}
	}
	return p, map[string][]byte{"examples.jsonl": lines[0].Bytes(), "held-out.jsonl": lines[1].Bytes()}, nil
}

func threadsOf(examples []Example) []uint64 {
	threads := map[uint64]bool{}
	for i := range examples {
		threads[examples[i].thread()] = true
	}
	return slices.Sorted(maps.Keys(threads))
}

func (p *plan) target(name string) *glan.Target {
	at, _ := slices.BinarySearchFunc(p.Targets, name, func(t glan.Target, name string) int { return cmp.Compare(t.Name, name) })
	return &p.Targets[at]
}

// settle saves the plan in the work folder, or returns the one that is there if this is the same run.
func (p *plan) settle(work string, files map[string][]byte) (*plan, error) {
	path, earlier := filepath.Join(work, "plan.json"), &plan{}
	// A run that has saved no step has nothing to lose.
	if _, err := os.Stat(filepath.Join(work, checkpointFile)); errors.Is(err, fs.ErrNotExist) {
		for name, content := range files {
			if err := renameio.WriteFile(filepath.Join(work, name), content, 0o600); err != nil {
				return nil, err
			}
		}
		return p, writeJSON(path, p, 0o600)
	}
	if err := readJSON(path, earlier); err != nil {
		return nil, err
	}
	// Stored verdicts grow while a run is stopped, so for them the same source will do.
	sameData := earlier.Data.Digest == p.Data.Digest || p.Lesson != nil && earlier.Data.Source == p.Data.Source
	if !sameData || !reflect.DeepEqual(earlier.Settings, p.Settings) {
		return nil, fmt.Errorf("%s holds a run with other data or settings; repeat that command to finish it, or delete the folder, or choose another --out", filepath.Dir(work))
	}
	return earlier, nil
}

func writeJSON(path string, value any, mode os.FileMode) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, content, mode)
}
