package config

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/araddon/dateparse"
)

// Secret is a string that prints as stars. Convert it with string() to use it.
type Secret string

// String implements fmt.Stringer.
func (Secret) String() string { return "***" }

// GoString implements fmt.GoStringer.
func (Secret) GoString() string { return "***" }

// MarshalText keeps the secret out of JSON, YAML and structured logs.
func (Secret) MarshalText() ([]byte, error) { return []byte("***"), nil }

// Duration is a time.Duration that also reads days and weeks, such as "30d".
type Duration time.Duration

var longUnits = regexp.MustCompile(`^(\d+(?:\.\d+)?)(d|days?|w|weeks?)$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	spelled := strings.ToLower(strings.ReplaceAll(string(text), " ", ""))
	if parts := longUnits.FindStringSubmatch(spelled); parts != nil {
		days, _ := strconv.ParseFloat(parts[1], 64)
		if parts[2][0] == 'w' {
			days *= 7
		}
		spelled = strconv.FormatFloat(days*24, 'f', -1, 64) + "h"
	}
	parsed, err := time.ParseDuration(spelled)
	if err != nil || parsed < 0 {
		return fmt.Errorf("%q is not a length of time; write it like 90s, 48h or 30d", text)
	}
	*d = Duration(parsed)
	return nil
}

// Moment is a date or time, UTC unless it names a zone, or a length of time before now.
type Moment struct {
	At  time.Time
	Ago time.Duration
}

// IsZero reports whether the moment was left unset.
func (m Moment) IsZero() bool { return m.At.IsZero() && m.Ago == 0 }

// Resolve returns the moment as a time, or the zero time if it is unset.
func (m Moment) Resolve(now time.Time) time.Time {
	if m.Ago > 0 {
		return now.Add(-m.Ago)
	}
	return m.At
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Moment) UnmarshalText(text []byte) error {
	var ago Duration
	if ago.UnmarshalText(text) == nil {
		*m = Moment{Ago: time.Duration(ago)}
		return nil
	}
	// A date that starts with its day or month is clear if only one reading is possible.
	var readings []time.Time
	for _, order := range []string{"$3-$1-$2", "$3-$2-$1"} {
		spelled := numericDate.ReplaceAllString(strings.TrimSpace(string(text)), order)
		_, ambiguous := dateparse.ParseStrict(spelled)
		if at, err := dateparse.ParseIn(spelled, time.UTC); ambiguous == nil && err == nil {
			readings = append(readings, at.UTC())
		}
	}
	if len(slices.CompactFunc(readings, time.Time.Equal)) != 1 {
		return fmt.Errorf("%q is not a clear date; write it like 2026-03-31, or like 7d for seven days ago", text)
	}
	*m = Moment{At: readings[0]}
	return nil
}

var numericDate = regexp.MustCompile(`^(\d\d?)[./-](\d\d?)[./-](\d{4})`)

func isAddress(address string, schemes ...string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Hostname() != "" && slices.Contains(schemes, parsed.Scheme)
}

func isWebAddress(address string) bool { return isAddress(address, "http", "https") }
