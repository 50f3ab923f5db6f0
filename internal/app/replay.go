package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/detect/calibrate"
	"github.com/stancestream/stancestream/detect/cascade"
	"github.com/stancestream/stancestream/detect/glan"
	"github.com/stancestream/stancestream/detect/tamgraph"
	"github.com/stancestream/stancestream/ingest"
	"github.com/stancestream/stancestream/ingest/dataset"
	"github.com/stancestream/stancestream/internal/eval"
	"github.com/stancestream/stancestream/pipeline"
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

// Variant is one of the model and detector settings that a replay compares.
type Variant struct {
	// Label names it in a comparison.
	Label    string
	Model    config.Model
	Detector config.Detector
}

// Replay sends the data set through the production path once for each variant,
// trying earlier failures again, and scores what is stored. The service needs
// Kafka and no model. onStart is called as each variant begins, and returns what shows its progress.
func (s *Service) Replay(ctx context.Context, data *Dataset, variants []Variant, onStart func() func(Progress)) ([]*eval.Report, error) {
	judges, err := s.connectAll(ctx, variants)
	if err != nil {
		return nil, err
	}
	var reports []*eval.Report
	for i, j := range judges {
		report, err := s.replay(ctx, data, j, onStart)
		if err != nil {
			return nil, err
		}
		report.Label, reports = cmp.Or(variants[i].Label, report.Detector), append(reports, report)
	}
	return reports, nil
}

// connectAll probes every model first, so that a mistake in the last does not show hours later.
func (s *Service) connectAll(ctx context.Context, variants []Variant) ([]*judge, error) {
	s.comparing = len(variants) > 1
	judges := make([]*judge, len(variants))
	for i, variant := range variants {
		cfg := s.Config
		cfg.Model, cfg.Detector = variant.Model, variant.Detector
		err := cfg.Validate()
		if err == nil {
			judges[i], err = newJudge(cfg)
		}
		if err != nil {
			return nil, err
		}
	}
	for i, j := range judges {
		if err := s.connect(ctx, j); err != nil {
			return nil, err
		}
		if same := slices.IndexFunc(judges[:i], func(k *judge) bool { return k.detector.Identity().ID() == j.detector.Identity().ID() }); same >= 0 {
			return nil, fmt.Errorf("%q and %q are the same detector on a model of the same name, so they would share their verdicts; serve the models under different names", variants[same].Label, variants[i].Label)
		}
	}
	return judges, nil
}

func (s *Service) replay(ctx context.Context, data *Dataset, j *judge, onStart func() func(Progress)) (*eval.Report, error) {
	s.use(j)
	s.Targets = data.Targets()
	s.warnOfFitted(data)
	if _, err := s.Run(ctx, RunOptions{Sources: Sources{Finite: []ingest.Source{data.Source()}}, RetryFailed: true, OnProgress: onStart()}); err != nil {
		return nil, err
	}
	targets, _, err := s.switchedTargets(ctx)
	if err != nil {
		return nil, err
	}
	report, err := eval.NewReport(ctx, s.Store, data, targets, pipeline.Describe(s.Detector))
	if err != nil {
		return nil, err
	}
	return report, s.keepReport(ctx, report)
}

// warnOfFitted allows for a few short comments that two data sets happen to share.
func (s *Service) warnOfFitted(data *Dataset) {
	const chance = 0.05
	keys, texts, fitted := slices.Sorted(slices.Values(s.Detector.Identity().FittedOn)), data.Texts(), 0
	for _, item := range data.Items {
		if _, found := slices.BinarySearch(keys, stancestream.TextKey(texts[[2]string{item.Thread.Source, item.CommentID}])); found {
			fitted++
		}
	}
	if float64(fitted) > chance*float64(len(data.Items)) {
		s.output.Log.Warn(fmt.Sprintf("The detector was fitted or tuned on %d of these %d items, so its scores will be too high", fitted, len(data.Items)))
	}
}

// Calibrate judges the data set once without a correction, TamGraph at threshold
// 0, and from those verdicts alone sweeps the threshold and fits a correction.
func (s *Service) Calibrate(ctx context.Context, data *Dataset, variant Variant, balance float64, onStart func() func(Progress)) (*eval.Calibration, error) {
	if name := variant.Detector.Name; name == glan.Method || name == cascade.Method {
		return nil, errors.New("a correction is for a language model's answers, and the train command fits GLAN's own; name another detector")
	}
	language, err := eval.CheckCalibratable(data)
	if err != nil {
		return nil, err
	}
	threshold := *cmp.Or(variant.Detector.Threshold, new(config.PaperThreshold))
	variant.Detector.Threshold, variant.Detector.Correction = new(0.0), config.NoCorrection
	judges, err := s.connectAll(ctx, []Variant{variant})
	if err != nil {
		return nil, err
	}
	report, err := s.replay(ctx, data, judges[0], onStart)
	if err != nil {
		return nil, err
	}
	fit := calibrate.NewFit(judges[0].setup)
	fit.Language, fit.Detector, fit.Threshold, fit.Balance = language, report.Detector, threshold, balance
	fit.Data = data.Title()
	return eval.Calibrate(data, report.Rows, fit, judges[0].detector.Identity().Settings["turns"] == tamgraph.GatedTurns)
}
