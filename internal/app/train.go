package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/ingest/dataset"
	"github.com/stancestream/stancestream/internal/embedded"
	"github.com/stancestream/stancestream/internal/train"
)

// StoredVerdicts is the name under which TamGraph's verdicts in the namespace are trained on.
const StoredVerdicts = "stored"

type (
	// TrainSettings say what is trained, and how.
	TrainSettings = train.Settings
	// TrainEvent is news from a run.
	TrainEvent = train.Event
	// TrainedModel is a model folder's record.
	TrainedModel = train.Record
)

// Training is one run of the train command.
type Training struct {
	Selection Selection
	// HoldOut is the share of the examples to choose on, where the data has no split for that.
	HoldOut  float64
	Settings TrainSettings
	Out      string
	Keep     bool
	OnEvent  func(TrainEvent)
}

// Train fits GLAN and writes its model folder. It starts the store only to read stored verdicts.
func Train(ctx context.Context, cfg config.Config, t Training, output Output) (*TrainedModel, error) {
	if err := cmp.Or(cfg.Validate(), t.Settings.Validate(), train.CheckOut(t.Out)); err != nil {
		return nil, err
	}
	cache, needs := newCache(cfg, output), embedded.Needs{Runtime: true, Trainer: true}
	encoder := t.Settings.Encoder
	if info, err := os.Stat(encoder); err == nil && info.IsDir() {
		if _, err := t.Settings.OpenEncoder(encoder); err != nil {
			return nil, err
		}
	} else if embedded.IsHubName(encoder) {
		needs.Encoder, encoder = encoder, cache.EncoderFolder(encoder)
	} else {
		return nil, fmt.Errorf("--encoder %s is neither a folder nor a Hugging Face name, such as google-bert/bert-base-uncased", encoder)
	}
	data, err := t.load(ctx, cfg, output)
	if err != nil {
		return nil, err
	}
	// Faults of the data show before the downloads.
	if _, err := data.Targets(); err != nil {
		return nil, err
	}
	if err := cache.Prepare(ctx, needs); err != nil {
		return nil, err
	}
	fmt.Fprintf(output.Messages, "Training on %d examples of %s, with %d held out.\n", len(data.Examples), data.Source, len(data.HeldOut))
	return train.Run(ctx, t.Settings, data, train.Options{
		Out: t.Out, EncoderFolder: encoder, Python: cache.Python(), Runtime: cache.RuntimeLibrary(), Keep: t.Keep, OnEvent: t.OnEvent,
	})
}

func (t *Training) load(ctx context.Context, cfg config.Config, output Output) (data *train.Data, err error) {
	switch selection := t.Selection; {
	case selection.Split == "test":
		return nil, errors.New("a model trained on the test split would spoil its scores; leave --split out")
	case !(t.HoldOut > 0 && t.HoldOut <= 0.5):
		return nil, errors.New("--hold-out is a share above 0 and at most 0.5")
	case selection.Name != StoredVerdicts:
		data, err = labelledData(ctx, cfg, selection, output)
	case selection.Dir+selection.Split+selection.Release != "":
		return nil, errors.New("--data, --split and --release apply to benchmarks, and not to stored verdicts")
	default:
		data, err = storedData(ctx, cfg, selection, output)
	}
	if err == nil && len(data.HeldOut) == 0 {
		data.HoldOut(t.HoldOut)
	}
	return data, err
}

// labelledData holds out a benchmark's own validation split beside its training split.
func labelledData(ctx context.Context, cfg config.Config, selection Selection, output Output) (*train.Data, error) {
	selection.DefaultSplit = "train"
	labelled, err := LoadDataset(ctx, cfg, selection, output)
	if err != nil {
		return nil, err
	}
	data := &train.Data{Source: labelled.Title(), Examples: examplesOf(labelled)}
	if labelled.Split != "train" {
		return data, nil
	}
	selection.Split = "valid"
	if labelled, err = LoadDataset(ctx, cfg, selection, output); err != nil {
		return nil, err
	}
	data.HeldOut = examplesOf(labelled)
	return data, nil
}

func examplesOf(labelled *dataset.Dataset) (examples []train.Example) {
	threads, targets := train.Threads{}, labelled.Targets()
	for i := range labelled.Comments {
		threads.Put(&labelled.Comments[i], labelled.Comments[i].Revision())
	}
	for _, item := range labelled.Items {
		if chain := threads.Chain(item.Thread, item.CommentID); chain != nil {
			target := &targets[slices.IndexFunc(targets, func(t stancestream.Target) bool { return t.Name == item.Target })]
			examples = append(examples, train.Example{Target: target, Chain: chain, Stance: item.Gold})
		}
	}
	return examples
}
