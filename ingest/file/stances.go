package file

import (
	"slices"
	"strings"

	"github.com/stancestream/stancestream"
)

// stanceWords lists what data sets call each stance.
var stanceWords = map[stancestream.Stance][]string{
	stancestream.Favor:   {"favor", "favour", "in favor", "in favour", "for", "pro", "support", "supports", "agree", "支持"},
	stancestream.Against: {"against", "con", "contra", "anti", "oppose", "opposes", "opposed", "disagree", "反对"},
	stancestream.None:    {"none", "neutral", "neither", "unrelated", "no stance", "中立"},
}

func normalStance(written string) stancestream.Stance {
	written = strings.ReplaceAll(strings.ToLower(written), "_", " ")
	for stance, words := range stanceWords {
		if slices.Contains(words, written) {
			return stance
		}
	}
	return ""
}

// ParseStance reads a stance as people write it, or its first letter.
func ParseStance(written string) (stancestream.Stance, bool) {
	written = strings.TrimSpace(written)
	for _, stance := range stancestream.Stances {
		if strings.EqualFold(written, string(stance[:1])) || normalStance(written) == stance {
			return stance, true
		}
	}
	return "", false
}
