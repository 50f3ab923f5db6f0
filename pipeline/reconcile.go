package pipeline

import (
	"context"
	"slices"
	"time"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/sink"
)

// loadChunk is how many threads one pair of queries reads.
const loadChunk = 2000

// reconcile applies change to each thread, loading it if need be, and brings its outcomes up to date.
func (r *router) reconcile(ctx context.Context, keys []stancestream.ThreadKey, change func(*thread)) error {
	if len(r.jobs) == 0 || len(keys) == 0 {
		return nil
	}
	return r.worker.Meter.measure(StageRoute, len(keys), func() error { return r.routeAll(ctx, keys, change) })
}

func (r *router) routeAll(ctx context.Context, keys []stancestream.ThreadKey, change func(*thread)) error {
	var absent []stancestream.ThreadKey
	for _, key := range keys {
		if t, cached := r.cache.Get(key); cached {
			r.route(t, change)
		} else {
			absent = append(absent, key)
		}
	}
	r.worker.Meter.countTrees(len(keys)-len(absent), len(absent))
	for chunk := range slices.Chunk(absent, loadChunk) {
		r.acceptAnswers()
		unwritten := slices.ContainsFunc(chunk, func(key stancestream.ThreadKey) bool { return r.ledger.touched[key] })
		if unwritten || r.ledger.size() >= maxUnwritten {
			if err := r.flush(ctx); err != nil {
				return err
			}
		}
		threads, err := loadThreads(ctx, r.store, r.work, chunk)
		if err != nil {
			return err
		}
		for _, t := range threads {
			r.route(t, change)
		}
	}
	return nil
}

func (r *router) route(t *thread, change func(*thread)) {
	digest, cycle := t.tree.Digest(), t.tree.Cycle()
	change(t)
	changed := digest != t.tree.Digest()
	seen := make([]mentions, len(r.jobs))
	for i := range seen {
		seen[i] = mentions{}
	}
	for chain, version := range t.tree.Changes() {
		changed = true
		for i, job := range r.jobs {
			if chain.Comment.Deleted {
				r.cancel(taskKey{t.key, outcomeKey{chain.Comment.ID, job.target.Name}})
			} else if outcome := job.decide(t, chain, version, seen[i]); outcome != nil {
				r.settle(t, job, chain, outcome)
			}
		}
	}
	if changed {
		r.ledger.digests[t.key] = t.tree.Digest()
	}
	if cycle == "" && t.tree.Cycle() != "" {
		r.worker.Log.Warn("A reply cycle: this comment is its own ancestor, so it is judged on an incomplete chain; correct its parent_id, and read the file under a new --source",
			"source", t.key.Source, "comment", t.tree.Cycle())
	}
	r.cache.keep(t)
}

// settle records a decided outcome, and queues it if it needs the model.
func (r *router) settle(t *thread, job *job, chain *stancestream.Chain, outcome *stancestream.Outcome) {
	key, pending := keyOf(outcome), outcome.State == stancestream.Pending
	outcome.AuthorHash, outcome.Revision = chain.Comment.AuthorHash, chain.Comment.Revision()
	known := t.outcomes[key.outcomeKey]
	if known != nil {
		// The day is part of a vote's key, so an edit that moved it would count twice.
		outcome.CreatedAt = known.CreatedAt
	}
	if !pending || known == nil || known.Version != outcome.Version {
		t.outcomes[key.outcomeKey] = outcome
		r.ledger.record(outcome)
	}
	if open := r.open[key]; pending && open != nil && open.pending.Version == outcome.Version {
		return
	}
	r.cancel(key)
	if !pending || job.detector == nil {
		return
	}
	if task := (&task{job: job, chain: chain, pending: *outcome}); r.queue.offer(task) {
		r.open[key] = task
	}
}

func (r *router) cancel(key taskKey) {
	if task := r.open[key]; task != nil {
		task.cancelled.Store(true)
		delete(r.open, key)
	}
}

func (r *router) acceptAnswers() {
	for range len(r.answers) {
		r.accept(<-r.answers)
	}
}

// accept turns an answer into an outcome, unless the chain has changed since it was asked for.
func (r *router) accept(a answer) {
	outcome, job := a.task.pending, a.task.job
	r.ledger.charge(job.definition, a.judgement.Usage)
	if a.task.cancelled.Load() {
		return
	}
	key := keyOf(&outcome)
	delete(r.open, key)

	outcome.DecidedAt = time.Now()
	if a.err != nil {
		outcome.State, outcome.Reason = stancestream.Failed, a.err.Error()
	} else {
		outcome.State, outcome.Verdict = stancestream.Judged, a.judgement.Verdict
		outcome.Fingerprint = a.task.chain.Fingerprint(job.target, job.family, outcome.Verdict.Reach)
		for _, link := range a.judgement.Evidence {
			r.ledger.evidence = append(r.ledger.evidence, sink.Evidence{Thread: outcome.Thread, CommentID: outcome.CommentID, Fingerprint: outcome.Fingerprint, Link: link})
		}
	}
	r.ledger.record(&outcome)
	if t, cached := r.cache.Peek(outcome.Thread); cached {
		t.outcomes[key.outcomeKey] = &outcome
	}
	if r.worker.OnVerdict != nil {
		r.worker.OnVerdict(a.task.chain.Comment, &outcome)
	}
}
