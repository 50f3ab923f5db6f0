package plain

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

const (
	// maxExactFloat is the largest whole number that a float holds with all its digits.
	maxExactFloat = 1 << 53
	maxShownBytes = 40
	maxShownWords = 6
)

var (
	wholeFloat = regexp.MustCompile(`^(-?\d+)[.,]0{1,2}$`)
	// exponent leaves ids such as 12e45 alone.
	exponent = regexp.MustCompile(`^-?\d(?:[.,]\d+[eE]\+?|[eE]\+)\d+$`)

	errRounded = errors.New("was rounded by a spreadsheet or a data frame; export the column again as text")
)

// IsNull reports whether text is how some program writes a missing value.
func IsNull(text string) bool {
	switch text {
	case "", "NULL", "null", "Null", "NaN", "nan", "NaT", "NA", "N/A", "n/a", "#N/A", "<NA>", "None", "none", `\N`, "-":
		return true
	}
	return false
}

func (v *values) optional(f field) string {
	if text := strings.TrimSpace(v.text[f]); !IsNull(text) {
		return text
	}
	return ""
}

// shown quotes a value for a message, unless it could be a comment's text in the wrong column.
func shown(value string) string {
	words := len(strings.Fields(value))
	if len(value) > maxShownBytes || words > maxShownWords || words > 1 && !strings.ContainsAny(value, "0123456789") {
		return ""
	}
	return " " + strconv.Quote(value)
}

// parseID reads 7.0 as 7, since pandas turns a column with gaps into floats.
func parseID(text string) (string, error) {
	if !strings.ContainsAny(text, ".,+") {
		return text, nil
	}
	if exponent.MatchString(text) {
		return "", errRounded
	}
	parts := wholeFloat.FindStringSubmatch(text)
	if parts == nil {
		return text, nil
	}
	if whole, err := strconv.ParseInt(parts[1], 10, 64); err != nil || whole > maxExactFloat {
		return "", errRounded
	}
	return parts[1], nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1", "1.0":
		return true, nil
	case "false", "f", "no", "n", "0", "0.0":
		return false, nil
	}
	return false, errors.New("is neither true nor false; write one of those")
}
