package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stancestream/stancestream/detect/glan"
)

const (
	// A wide encoder needs smaller steps than a narrow one.
	wideEncoder       = 512
	wideEncoderRate   = 5e-5
	narrowEncoderRate = 1e-4
)

// Parts are those of GLAN that can be switched off. Without the first three it is the plain encoder.
var Parts = []string{"global", "local", "structural", "target-attention"}

// Settings say what is trained, and how.
type Settings struct {
	// Encoder is a Hugging Face name or a folder.
	Encoder string `json:"encoder"`
	glan.Window
	Without []string `json:"without"`
	// Readout ends a branch in the comment's own vector ("last"), or in the sum of all turns ("sum").
	Readout string `json:"readout"`
	Epochs  int    `json:"epochs"`
	// MaxSteps, if set, shortens the run.
	MaxSteps int `json:"max_steps"`
	Batch    int `json:"batch"`
	// Rate is the peak learning rate. 0 picks one for the encoder's width.
	Rate float64 `json:"rate"`
	// Freeze counts the encoder's lowest layers that stay as they are, and with them its embeddings.
	Freeze int    `json:"freeze"`
	Seed   uint32 `json:"seed"`
}

// Validate reports the first setting that cannot work.
func (s *Settings) Validate() error {
	for _, part := range s.Without {
		if !slices.Contains(Parts, part) {
			return fmt.Errorf("GLAN has no part %q; --without takes %s", part, strings.Join(Parts, ", "))
		}
	}
	switch {
	case s.Readout != "last" && s.Readout != "sum":
		return errors.New("--readout is last or sum")
	case min(s.Epochs, s.Batch) < 1:
		return errors.New("--epochs and --batch are at least 1")
	case min(s.MaxSteps, s.Freeze) < 0:
		return errors.New("--max-steps and --freeze cannot be negative")
	case math.IsNaN(s.Rate) || s.Rate < 0 || s.Rate > 1:
		return errors.New("--rate lies between 0 and 1, such as 0.0001")
	}
	return s.Window.Validate()
}

// OpenEncoder checks that the encoder in a folder can be trained and served, and completes the settings for it.
func (s *Settings) OpenEncoder(folder string) (*glan.Reader, error) {
	reader, err := s.openEncoder(folder)
	if err != nil {
		return nil, fmt.Errorf("the encoder %s: %w", s.Encoder, err)
	}
	return reader, nil
}

func (s *Settings) openEncoder(folder string) (*glan.Reader, error) {
	var shape struct {
		Width     int `json:"hidden_size"`
		Dimension int `json:"dim"`
		Positions int `json:"max_position_embeddings"`
	}
	if err := readJSON(filepath.Join(folder, "config.json"), &shape); err != nil {
		return nil, fmt.Errorf("%w; an encoder has config.json, tokenizer.json and model.safetensors", err)
	}
	reader, err := glan.NewReader(folder, s.Window)
	if err != nil {
		return nil, fmt.Errorf("%w; choose one with BERT's tokenizer, such as intfloat/e5-small-v2", err)
	}
	if longest := s.Longest(); shape.Positions > 0 && longest > shape.Positions {
		return nil, fmt.Errorf("it reads %d tokens, and an input could have %d; lower --ancestors, --ancestor-tokens or --comment-tokens", shape.Positions, longest)
	}
	if max(shape.Width, shape.Dimension) > wideEncoder {
		s.Rate = cmp.Or(s.Rate, wideEncoderRate)
	}
	s.Rate = cmp.Or(s.Rate, narrowEncoderRate)
	s.Without = append([]string{}, slices.Compact(slices.Sorted(slices.Values(s.Without)))...)
	return reader, nil
}
