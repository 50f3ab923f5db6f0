package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/ingest"
	"github.com/stancestream/stancestream/ingest/dataset"
	"github.com/stancestream/stancestream/internal/eval"
)

// Dataset is labelled items with their comments.
type Dataset = dataset.Dataset

// Selection says which labelled items to replay.
type Selection struct {
	// Name is a benchmark's, or a file's path.
	Name string
	// Dir, Split and Release apply to benchmarks.
	Dir, Split, Release string
	// DefaultSplit applies when Split is empty.
	DefaultSplit string
	// Targets, if set, leaves the others out.
	Targets []string
	Limit   int
	Seed    uint64
}

// LoadDataset reads, and if need be downloads, the selected items. It starts no server.
func LoadDataset(ctx context.Context, cfg config.Config, selection Selection, output Output) (data *Dataset, err error) {
	switch name := strings.ToLower(selection.Name); {
	case name == dataset.ZSCSD && selection.Release != "":
		return nil, errors.New("--release applies to mt-csd only")
	case name == dataset.MTCSD || name == dataset.ZSCSD:
		data, err = dataset.Load(ctx, dataset.Request{
			Name: name, Split: cmp.Or(selection.Split, selection.DefaultSplit), Release: cmp.Or(selection.Release, dataset.Release2025),
			Dir: selection.Dir, CacheDir: cfg.CacheDir, BaseURL: cfg.Downloads.Datasets,
			OnDownload: func(url string) { fmt.Fprintln(output.Messages, "Downloading", url) },
		})
	case selection.Dir+selection.Split+selection.Release != "":
		return nil, fmt.Errorf("--data, --split and --release apply to %s and %s, and %q is neither", dataset.MTCSD, dataset.ZSCSD, selection.Name)
	default:
		data, err = dataset.ReadFile(ctx, selection.Name, config.Files{DateOrder: cfg.Files.DateOrder, HTMLEntities: cfg.Files.HTMLEntities, MaxLinkedComments: cfg.Files.MaxLinkedComments})
	}
	if err != nil {
		return nil, err
	}
	(&meter{log: output.Log}).note(&ingest.Batch{Problems: data.Problems})
	data.Wordings = cfg.Targets
	for _, target := range selection.Targets {
		if !slices.ContainsFunc(data.Items, func(item dataset.Item) bool { return strings.EqualFold(item.Target, target) }) {
			return nil, fmt.Errorf("%s has no item for the target %q; leave --target out to replay them all", data.Name, target)
		}
	}
	if len(selection.Targets) > 0 {
		data.Items = slices.DeleteFunc(data.Items, func(item dataset.Item) bool {
			return !slices.ContainsFunc(selection.Targets, func(target string) bool { return strings.EqualFold(item.Target, target) })
		})
	}
	if data.Items = eval.Sample(data.Items, selection.Limit, selection.Seed); len(data.Items) == 0 {
		return nil, fmt.Errorf("%s has no labelled item", data.Name)
	}
	return data, nil
}
