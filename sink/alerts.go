package sink

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

// claimLife is how long a sender has to deliver an alert before another may.
const claimLife = 2 * time.Minute

// Alert is something that a person should hear of once. It holds no comment's text.
type Alert struct {
	// Key is the same however often, and wherever, the same thing is noticed.
	Key     string `json:"id"`
	Kind    string `json:"kind"`
	Target  string `json:"target,omitempty"`
	Message string `json:"message"`
	Period
	Threads []ThreadShare `json:"threads,omitempty"`
	// RaisedAt is the present, if it is left zero.
	RaisedAt time.Time `json:"raised_at"`

	// Subject, Level and Change are what a later alert is compared with.
	Subject string  `json:"-"`
	Level   float64 `json:"-"`
	Change  float64 `json:"-"`
	// Delivered says that the webhook has taken it.
	Delivered bool `json:"-"`
}

// RaiseAlert stores the alert. Of several with one key, the first stands.
func (s *Store) RaiseAlert(ctx context.Context, alert Alert) error {
	if alert.RaisedAt.IsZero() {
		alert.RaisedAt = time.Now()
	}
	return insert(ctx, s, "stored_alerts (key, kind, target, subject, message, level, change, starts_at, ends_at, threads, raised_at)", []Alert{alert}, func(a *Alert) []any {
		threads, _ := json.Marshal(a.Threads) // Its numbers are finite.
		return []any{a.Key, a.Kind, a.Target, a.Subject, a.Message, a.Level, a.Change, nullable(&a.Since), nullable(&a.Until), string(threads), a.RaisedAt}
	})
}

// Alerts returns the alerts first raised since the given time, the newest first.
func (s *Store) Alerts(ctx context.Context, since time.Time) ([]Alert, error) {
	type row struct {
		Alert
		since, until int64
		threads      string
	}
	rows, err := collect(ctx, s, statement{name: "read alerts", args: []any{unixOrZero(since)}, sql: `
		SELECT key, kind, target, subject, message, level, change, ` + millis("starts_at", "ends_at") + `, threads, raised_at,
			toBool(key IN (SELECT key FROM stored_deliveries WHERE delivered))
		FROM (SELECT * FROM stored_alerts ORDER BY raised_at LIMIT 1 BY key)
		WHERE toUnixTimestamp(raised_at) >= ? ORDER BY raised_at DESC, key`,
	}, func(r *row) []any {
		return []any{&r.Key, &r.Kind, &r.Target, &r.Subject, &r.Message, &r.Level, &r.Change, &r.since, &r.until, &r.threads, &r.RaisedAt, &r.Delivered}
	})
	alerts := make([]Alert, len(rows))
	for i, r := range rows {
		r.Period = Period{fromMillis(r.since), fromMillis(r.until)}
		if err := json.Unmarshal([]byte(r.threads), &r.Threads); err != nil {
			return nil, fmt.Errorf("read a stored alert: %w", err)
		}
		alerts[i] = r.Alert
	}
	return alerts, err
}

// ClaimDelivery reports whether the sender is the one to deliver the alert: no
// one has, and of the claims that are alive, the sender's is the earliest.
func (s *Store) ClaimDelivery(ctx context.Context, key, sender string) (won bool, err error) {
	read := statement{name: "read claims", args: []any{key, int(claimLife.Seconds())}, sql: `
		SELECT toBool(max(delivered)), argMinIf(sender, (noted_at, sender), noted_at > now() - $2) FROM stored_deliveries FINAL WHERE key = $1`}
	var (
		delivered bool
		holder    string
	)
	if err = s.one(ctx, read, &delivered, &holder); err == nil && !delivered && holder == "" {
		if err = s.noteDelivery(ctx, key, sender, false); err == nil {
			err = s.one(ctx, read, &delivered, &holder)
		}
	}
	return !delivered && holder == sender, err
}

// MarkDelivered records that the webhook has taken the alert.
func (s *Store) MarkDelivered(ctx context.Context, key, sender string) error {
	return s.noteDelivery(ctx, key, sender, true)
}

func (s *Store) noteDelivery(ctx context.Context, key, sender string, delivered bool) error {
	return insert(ctx, s, "stored_deliveries (key, sender, delivered)", []string{key}, func(*string) []any { return []any{key, sender, delivered} })
}

// Shift is a row of the view stance_shifts.
type Shift struct {
	Hours uint8
	// Recent ends at the hour of the check.
	Recent        Period
	Threads       uint64
	Before, Net   float64
	StandardError float64
}

// Shifts returns the tests at each full hour of the scope's period, leaving out those with too little data.
func (s *Store) Shifts(ctx context.Context, scope Scope) ([]Shift, error) {
	return collect(ctx, s, statement{name: "look for shifts", args: scope.args(), sql: `
		SELECT hours, recent_since, checked_at, threads, counted_net_stance_before, counted_net_stance, standard_error
		FROM stance_shifts(` + ofScope + `)`,
	}, func(t *Shift) []any {
		return []any{&t.Hours, &t.Recent.Since, &t.Recent.Until, &t.Threads, &t.Before, &t.Net, &t.StandardError}
	})
}
