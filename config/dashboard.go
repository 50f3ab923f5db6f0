package config

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
)

const (
	// DefaultListen is tried first, and then any free port on loopback.
	DefaultListen = "127.0.0.1:8377"
	// NoDashboard is the address that turns it off.
	NoDashboard = "off"

	minTokenLength = 16
)

// Dashboard is the web page.
type Dashboard struct {
	// Listen is `host:port`, or `off`. The default is `127.0.0.1:8377`, or a free port if that is taken. The flag is --listen.
	Listen string `yaml:"listen"`
	// Token is what visitors sign in with, of at least 16 characters. Any address but loopback is refused without one.
	Token Secret `yaml:"token"`
	// URL is where people reach it, for the links in alerts. The default is the address that it listens on.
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
