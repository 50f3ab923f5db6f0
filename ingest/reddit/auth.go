package reddit

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

const (
	userAgent = "go:stancestream:v1"
	// defaultTokenLife applies when the answer states none.
	defaultTokenLife = time.Hour
)

// authorize fetches an app-only token when there is none, or it is near its end.
// The library's own token cache is not used, since it runs on the system's clock.
func (c *client) authorize(ctx context.Context) error {
	if c.token != "" && later(c.clock.Now(), c.budget.next).Before(c.renewAt) {
		return nil
	}
	if err := c.takeTurn(ctx); err != nil {
		return err
	}
	login := clientcredentials.Config{
		ClientID: c.cfg.ClientID, ClientSecret: string(c.cfg.ClientSecret),
		TokenURL: c.cfg.TokenURL, AuthStyle: oauth2.AuthStyleInHeader,
	}
	token, err := login.Token(context.WithValue(ctx, oauth2.HTTPClient, c.http))
	if err != nil {
		return c.loginError(err)
	}
	life := defaultTokenLife
	if seconds, ok := token.Extra("expires_in").(float64); ok && seconds > 0 {
		life = time.Duration(seconds) * time.Second
	}
	c.token, c.renewAt = token.AccessToken, c.clock.Now().Add(life-life/10)
	return nil
}

// loginError tells rejected credentials from an outage. It leaves out the
// library's message, which quotes the whole response.
func (c *client) loginError(err error) error {
	answer, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return failf(transient, "log in: %w", networkError(err))
	}
	status := answer.Response.StatusCode
	err = classify(status, answer.Response.Header, answer.Body)
	switch {
	case is(err, transient), is(err, blocked):
		return err
	case status == http.StatusNotFound:
		return failf(fatal, "log in to Reddit: there is no token service at that address (HTTP 404); check reddit.token_url")
	}
	reason := strings.ToLower(http.StatusText(status))
	if answer.ErrorCode != "" {
		reason = strings.ReplaceAll(answer.ErrorCode, string(c.cfg.ClientSecret), "***")
	}
	return failf(fatal, "log in to Reddit: the credentials were rejected (%.80s, HTTP %d); check STANCESTREAM_REDDIT_CLIENT_ID and STANCESTREAM_REDDIT_CLIENT_SECRET, and that the app still has access. %s",
		reason, status, withoutCredentials)
}

// transport names the client and reports each response's headers, on token requests too.
type transport struct {
	*http.Transport
	agent   string
	observe func(http.Header)
}

func newTransport(username string, observe func(http.Header)) *transport {
	t := &transport{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment}, agent: userAgent, observe: observe}
	if username != "" {
		t.agent += " (by /u/" + username + ")"
	}
	return t
}

// RoundTrip implements http.RoundTripper.
func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("User-Agent", t.agent)
	response, err := t.Transport.RoundTrip(request)
	if err == nil {
		t.observe(response.Header)
	}
	return response, err
}
