package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const defaultMinShift = 2

// Alerts are always stored, and sent if there is a webhook.
type Alerts struct {
	// Webhook is where alerts are posted.
	Webhook Secret `yaml:"webhook"`
	// Format is `json` or `slack`, which Mattermost and others also take. The default is `slack` for `hooks.slack.com`, else
	// `json`.
	Format string `yaml:"format"`
	// MinShift is the smallest change of the counted net stance, in points, that is worth an alert.
	MinShift float64 `yaml:"min_shift"`
}

func (a *Alerts) validate() error {
	switch {
	case a.Webhook != "" && !isWebAddress(string(a.Webhook)):
		return errors.New("alerts.webhook must be an address that starts with http:// or https://")
	case !slices.Contains([]string{"", "json", "slack"}, strings.ToLower(a.Format)):
		return fmt.Errorf("there is no alerts.format %q; choose json or slack", a.Format)
	case !(a.MinShift >= 0 && a.MinShift <= 200):
		return fmt.Errorf("alerts.min_shift is %v; give points from 0 to 200", a.MinShift)
	}
	return nil
}
