package glan

import (
	"math"
	"slices"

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
func (s Scores) Probabilities() (p stancestream.Probabilities) {
	largest, total := slices.Max(s[:]), 0.0
	for i := range p {
		p[i] = math.Exp(s[i] - largest)
		total += p[i]
	}
	for i := range p {
		p[i] /= total
	}
	return p
}
