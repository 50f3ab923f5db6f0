package web

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stancestream/stancestream/internal/app"
	"github.com/stancestream/stancestream/sink"
)

const (
	targetsPerPage    = 6
	threadsPerPage    = 25
	communitiesListed = 12
	driversListed     = 5
)

type card struct {
	*app.Trend
	Chart *chart
	Votes uint64
	// Latest is the last column that has an interval, or else the last with a verdict.
	Latest *column
}

func (s *Server) overview(r *request) (*page, error) {
	period, err := r.period()
	if err != nil {
		return nil, err
	}
	names, err := s.service.TargetNames(r.Context())
	if err != nil {
		return nil, err
	}
	pages := r.pager(targetsPerPage)
	from, to := pages.over(len(names))
	trends := make([]*app.Trend, to-from)
	var alerts []sink.Alert
	group, ctx := errgroup.WithContext(r.Context())
	group.Go(func() (err error) { alerts, err = s.service.Store.Alerts(ctx, period.Since); return err })
	for i, name := range names[from:to] {
		group.Go(func() (err error) {
			if trends[i], err = s.service.PlanTrend(ctx, sink.Scope{Target: name, Period: period}, r.FormValue("bucket"), time.Now()); err == nil {
				trends[i].Points, err = s.service.Store.Trend(ctx, trends[i].Scope(), trends[i].Bucket)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var cards []card
	for i, drawn := range newCharts(trends, alerts) {
		cards = append(cards, newCard(trends[i], drawn))
	}
	return &page{Template: "overview", Title: "Targets", Live: true, Data: map[string]any{"Cards": cards, "Pages": pages, "Form": r.Form}}, nil
}

func newCard(trend *app.Trend, drawn *chart) card {
	c := card{Trend: trend, Chart: drawn, Votes: drawn.Undated}
	for i, col := range drawn.Columns {
		if c.Votes += col.Votes; col.Counted.Net.Low != nil || col.Votes > 0 && (c.Latest == nil || c.Latest.Counted.Net.Low == nil) {
			c.Latest = &drawn.Columns[i]
		}
	}
	return c
}

func (s *Server) trend(r *request) (*page, error) {
	scope, err := r.scope()
	if err != nil {
		return nil, err
	}
	trend, err := s.service.PlanTrend(r.Context(), scope, r.FormValue("bucket"), time.Now())
	if err != nil {
		return nil, err
	}
	var (
		store   = s.service.Store
		overall sink.Shares
		alerts  []sink.Alert
	)
	group, ctx := errgroup.WithContext(r.Context())
	group.Go(func() (err error) { trend.Points, err = store.Trend(ctx, trend.Scope(), trend.Bucket); return err })
	group.Go(func() (err error) { overall, err = store.Overall(ctx, trend.Scope()); return err })
	group.Go(func() (err error) { alerts, err = store.Alerts(ctx, trend.Since); return err })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return &page{Template: "trend", Title: trend.Target, Target: trend.Target, Live: true, Data: map[string]any{
		"Trend": trend, "Overall": overall, "Chart": newCharts([]*app.Trend{trend}, alerts)[0], "Form": r.Form,
	}}, nil
}

type listedThread struct {
	sink.ThreadShare
	Title, Link string
}

func (s *Server) period(r *request) (*page, error) {
	scope, err := r.scope()
	if err != nil {
		return nil, err
	}
	var (
		store, pages = s.service.Store, r.pager(threadsPerPage)
		shares       sink.Shares
		communities  []sink.Shares
		threads      []sink.ThreadShare
		all          sink.Volume
		change       = &app.Comparison{}
	)
	scope.ByAuthor = false
	group, ctx := errgroup.WithContext(r.Context())
	group.Go(func() (err error) { shares, err = store.Overall(ctx, scope); return err })
	group.Go(func() (err error) { communities, err = store.Communities(ctx, scope, communitiesListed); return err })
	group.Go(func() (err error) {
		threads, all, err = store.Threads(ctx, scope, pages.Offset, pages.Size)
		return err
	})
	if !scope.Since.IsZero() && !scope.Until.IsZero() {
		before := sink.Period{Since: scope.Since.Add(-scope.Until.Sub(scope.Since)), Until: scope.Since}
		group.Go(func() (err error) {
			change, err = s.service.ComparePeriods(ctx, scope, before, driversListed)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	pages.over(int(all.Threads))
	both := slices.Concat(threads, change.Drivers)
	posts, err := store.Posts(r.Context(), both)
	listed := make([]listedThread, len(both))
	for i, thread := range both {
		listed[i] = listedThread{thread, excerpt(cmp.Or(posts[i].Text, "Thread "+thread.ThreadID)), link("/thread", "target", scope.Target, "source", thread.Source, "thread", thread.ThreadID)}
	}
	return &page{Template: "period", Title: scope.Target + ", " + during(scope.Period), Target: scope.Target, Live: true, Data: map[string]any{
		"Shares": shares, "Communities": communities, "Change": change, "Threads": listed[:len(threads)], "Drivers": listed[len(threads):], "Pages": pages,
	}}, err
}
