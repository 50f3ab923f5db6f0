package glan

import (
	"math"

	"github.com/stancestream/stancestream"
)

// Scores are the logarithms of the stances' odds, up to a constant.
type Scores [3]float64

// ScoresOf is the inverse of Probabilities.
func ScoresOf(p stancestream.Probabilities) (s Scores) {
	for i := range s {
		s[i] = math.Log(max(p[i], math.SmallestNonzeroFloat32))
	}
	return s
}

// Plus returns s + weight·other.
func (s Scores) Plus(weight float64, other Scores) Scores {
	for i := range s {
		s[i] += weight * other[i]
	}
	return s
}

// Probabilities is the softmax.
func (s Scores) Probabilities() stancestream.Probabilities { return stancestream.Softmax(s) }
