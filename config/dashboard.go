package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const (
	// DefaultListen is tried first, and then any free port on loopback.
	DefaultListen = "127.0.0.1:8377"
	// NoDashboard is the address that turns it off.
	NoDashboard = "off"

	minTokenLength  = 16
	defaultMinShift = 2
)

// Dashboard is the web page.
type Dashboard struct {
	Listen string `yaml:"listen"`
	// Token is needed for any address but loopback.
	Token Secret `yaml:"token"`
	// URL is where people reach it, for the links in alerts.
	URL string `yaml:"url"`
}

// IsLoopback reports whether a host, with or without a port, can only be this machine.
func IsLoopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	ip, _ := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || ip.IsLoopback()
}

func (d *Dashboard) validate() error {
	_, _, malformed := net.SplitHostPort(d.Listen)
	switch listens := d.Listen != "" && d.Listen != NoDashboard; {
	case listens && malformed != nil:
		return fmt.Errorf("--listen takes host:port, such as %s, or %s", DefaultListen, NoDashboard)
	case listens && !IsLoopback(d.Listen) && d.Token == "":
		return fmt.Errorf("other machines could reach the dashboard on %s; set STANCESTREAM_DASHBOARD_TOKEN to a secret of %d characters or more, or listen on 127.0.0.1", d.Listen, minTokenLength)
	case d.Token != "" && len(d.Token) < minTokenLength:
		return fmt.Errorf("dashboard.token is easy to guess; give it %d characters or more", minTokenLength)
	case d.URL != "" && !isWebAddress(d.URL):
		return errors.New("dashboard.url must start with http:// or https://")
	}
	return nil
}

// Alerts are always stored, and sent if there is a webhook.
type Alerts struct {
	Webhook Secret `yaml:"webhook"`
	// Format is json or slack. If it is empty, the webhook's host decides.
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

func isWebAddress(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}
