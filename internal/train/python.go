package train

import (
	"bufio"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/stancestream/stancestream"
)

const (
	// stopPatience lets the trainer finish a step, or the scoring of an epoch, and save.
	stopPatience   = 5 * time.Minute
	checkpointFile = "checkpoint.pt"
	resultFile     = "result.json"
)

//go:embed python/*.py
var program embed.FS

// Event is news from a run. Each sets some of the fields.
type Event struct {
	// Device is set once, as the steps begin or resume.
	Device      string
	Step, Steps int
	Loss        float64
	Candidate   *Candidate
	// Stage names what follows the steps.
	Stage string
}

// Candidate is a set of weights that was scored on the held-out threads, without offsets.
type Candidate struct {
	Name string  `json:"name"`
	FAvg float64 `json:"f_avg"`
}

// result is what the trainer leaves beside its networks.
type result struct {
	Steps      int         `json:"steps"`
	Candidates []Candidate `json:"candidates"`
	Chosen     string      `json:"chosen"`
	// Probabilities are for the held-out examples, at the precision of training.
	Probabilities []stancestream.Probabilities `json:"probabilities"`
	// References are for some of them, by position, at full precision.
	References map[int]stancestream.Probabilities `json:"references"`
}

// fit runs the trainer, unless it has finished already.
func (r *run) fit(ctx context.Context) (*result, error) {
	fitted, path := &result{}, filepath.Join(r.work, resultFile)
	if err := readJSON(path, fitted); !errors.Is(err, fs.ErrNotExist) {
		return fitted, err
	}
	s := &r.plan.Settings
	err := errors.Join(
		os.RemoveAll(filepath.Join(r.work, "python")),
		os.CopyFS(r.work, program),
		writeJSON(filepath.Join(r.work, "job.json"), map[string]any{
			"encoder": r.EncoderFolder, "ancestors": s.Ancestors, "without": s.Without, "readout": s.Readout, "epochs": s.Epochs,
			"max_steps": s.MaxSteps, "batch": s.Batch, "rate": s.Rate, "freeze": s.Freeze, "seed": s.Seed,
		}, 0o600))
	if err != nil {
		return nil, err
	}
	if err := r.runTrainer(ctx); err != nil {
		return nil, err
	}
	return fitted, readJSON(path, fitted)
}

func (r *run) runTrainer(ctx context.Context) error {
	// -E and -s keep the user's own Python packages out.
	trainer := exec.CommandContext(ctx, r.Python, "-B", "-E", "-s", filepath.Join(r.work, "python", "main.py"), r.work)
	trainer.Env = append(os.Environ(), "HF_HUB_OFFLINE=1", "TRANSFORMERS_VERBOSITY=error")
	trainer.Cancel, trainer.WaitDelay = func() error { return trainer.Process.Signal(syscall.SIGTERM) }, stopPatience
	var complaints strings.Builder
	trainer.Stderr = &complaints
	events, err := trainer.StdoutPipe()
	if err != nil {
		return err
	}
	if err := trainer.Start(); err != nil {
		return fmt.Errorf("start the trainer: %w", err)
	}
	for lines := bufio.NewScanner(events); lines.Scan(); {
		// A library may print lines of its own.
		if event := (Event{}); json.Unmarshal(lines.Bytes(), &event) == nil {
			r.OnEvent(event)
		}
	}
	if err := trainer.Wait(); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		log, all := filepath.Join(r.work, "errors.log"), strings.TrimSpace(complaints.String())
		return errors.Join(fmt.Errorf("the trainer stopped (%w; see %s): %s", err, log, all[strings.LastIndexByte(all, '\n')+1:]), os.WriteFile(log, []byte(all+"\n"), 0o600))
	}
	return nil
}
