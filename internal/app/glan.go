package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/stancestream/stancestream/config"
	"github.com/stancestream/stancestream/detect/glan"
	"github.com/stancestream/stancestream/internal/embedded"
)

// glanConcurrency is enough waiting comments to fill a batch of each length.
const glanConcurrency = 256

func newCache(cfg config.Config, output Output) *embedded.Cache {
	return &embedded.Cache{Dir: cfg.CacheDir, HubURL: cfg.Downloads.Models, Messages: output.Messages, Progress: output.Download}
}

// withGLANDefaults takes the model's name for a folder, so that no language model is installed or asked.
func withGLANDefaults(cfg config.Config) config.Config {
	cfg.Detector.Folder = cmp.Or(cfg.Detector.Folder, cfg.Model.Name)
	cfg.Model.Name, cfg.Model.URL, cfg.Model.DailyTokens = "", "", 0
	cfg.Model.Concurrency = cmp.Or(cfg.Model.Concurrency, glanConcurrency)
	return cfg
}

// readGLAN reads a model folder, or several with + between them.
func readGLAN(settings config.Detector) (*glan.Detector, error) {
	if settings.Folder == "" {
		return nil, errors.New("glan needs a model; make one with the train command, and name its folder with --model")
	}
	folders := []string{settings.Folder}
	if _, err := os.Stat(settings.Folder); err != nil {
		folders = strings.Split(settings.Folder, "+")
	}
	models := make([]*glan.Model, len(folders))
	for i, folder := range folders {
		var err error
		if models[i], err = glan.ReadModel(folder); err != nil {
			return nil, err
		}
	}
	return glan.New(models, glan.Settings{TunedFor: settings.TunedFor, CrossTarget: settings.CrossTarget}), nil
}

// readStudent reads a cascade's model, with what it knows of its teacher.
func readStudent(settings config.Detector) (*glan.Detector, *glan.Lesson, error) {
	switch {
	case settings.Folder == "":
		return nil, nil, errors.New(`the cascade needs a GLAN model; make one with "train stored", and name it as in --detector cascade:folder=glan-model`)
	case settings.TunedFor != "" || settings.CrossTarget:
		return nil, nil, errors.New("the cascade's thresholds hold for the model as it was trained; leave tuned_for and cross_target out")
	}
	model, err := glan.ReadModel(settings.Folder)
	if err != nil {
		return nil, nil, err
	}
	lesson, err := model.ReadLesson()
	return glan.New([]*glan.Model{model}, glan.Settings{}), lesson, err
}

// loadGLAN installs ONNX Runtime if need be, and opens the detector's networks on it.
func (s *Service) loadGLAN(ctx context.Context, detector *glan.Detector) error {
	cache := newCache(s.Config, s.output)
	if err := cache.Prepare(ctx, embedded.Needs{Runtime: true}); err != nil {
		return err
	}
	s.closers = append(s.closers, detector)
	return detector.Load(cache.RuntimeLibrary())
}
