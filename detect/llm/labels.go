package llm

import (
	"errors"
	"fmt"
	"math"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

// MinLabelMass is the least probability on the labels at which a choice is an answer and not prose.
const MinLabelMass = 0.25

// maxTotalMass allows for rounding in a server's log-probabilities.
const maxTotalMass = 1.05

var (
	errNoLogprobs = errors.New("the server returned no logprobs")
	// A null logprob decodes as 0, which would read as certainty.
	errBadLogprobs = errors.New("the server returned null or impossible logprobs")
)

func checkLabels(labels []string) error {
	firstLetters := map[byte]string{}
	for _, label := range labels {
		if other, taken := firstLetters[label[0]]; taken {
			return fmt.Errorf("the labels %q and %q start alike, so one token cannot tell them apart", other, label)
		}
		firstLetters[label[0]] = label
	}
	return nil
}

// alternatives returns the candidates for the first generated token.
func alternatives(choice openai.ChatCompletionChoice) ([]openai.TopLogProbs, error) {
	if choice.LogProbs == nil || len(choice.LogProbs.Content) == 0 || len(choice.LogProbs.Content[0].TopLogProbs) == 0 {
		return nil, errNoLogprobs
	}
	top := choice.LogProbs.Content[0].TopLogProbs
	total := 0.0
	for _, candidate := range top {
		total += math.Exp(candidate.LogProb)
	}
	if total > maxTotalMass || len(top) == 1 && top[0].LogProb == 0 {
		return nil, errBadLogprobs
	}
	return top, nil
}

// weigh sums each label's spellings. A vocabulary may split a label, so a token
// that only starts one counts for it too.
func weigh(top []openai.TopLogProbs, labels []string) (probabilities []float64, mass float64) {
	probabilities = make([]float64, len(labels))
	for _, candidate := range top {
		token := strings.ToLower(strings.Trim(candidate.Token, " \t\n\"'.Ġ▁"))
		for i, label := range labels {
			if token != "" && strings.HasPrefix(label, token) {
				share := math.Exp(candidate.LogProb)
				probabilities[i] += share
				mass += share
			}
		}
	}
	if mass > 0 {
		for i := range probabilities {
			probabilities[i] /= mass
		}
	}
	return probabilities, min(mass, 1)
}
