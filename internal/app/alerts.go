package app

import (
	"cmp"

	"github.com/stancestream/stancestream/internal/alert"
)

// Monitor returns the namespace's alerts' monitor. dashboard is where this process serves one, if it does.
func (s *Service) Monitor(dashboard string) *alert.Monitor {
	return &alert.Monitor{Store: s.Store, Config: s.Config.Alerts, Dashboard: cmp.Or(s.Config.Dashboard.URL, dashboard), SilentAfter: silentAfter, Log: s.output.Log}
}
