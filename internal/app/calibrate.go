package app

import (
	"cmp"
	"context"
	"errors"

	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/detect/calibrate"
	"github.com/stancestream/stancestream/detect/cascade"
	"github.com/stancestream/stancestream/detect/glan"
	"github.com/stancestream/stancestream/detect/tamgraph"
	"github.com/stancestream/stancestream/internal/eval"
)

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
