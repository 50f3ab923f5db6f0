// Package cascade lets GLAN answer where it is sure, and its teacher, TamGraph,
// elsewhere. Where a comment goes follows from the target's definition and the
// chain alone, so a switch back to the teacher is a change of that definition.
package cascade

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/stancestream/stancestream"
	"github.com/stancestream/stancestream/detect"
	"github.com/stancestream/stancestream/detect/glan"
)

// Method is the detector's name.
const Method = "cascade"

// Settings are part of the detector's identity.
type Settings struct {
	// Agreement is the least share of the verdicts that are to equal the teacher's.
	Agreement float64
	// Check is the share of the comments that go to both.
	Check float64
}

// Detector is a student and the teacher that it learned from.
type Detector struct {
	Settings
	// Gates has the targets that the student learned, by name. The teacher judges any other.
	Gates map[string]Gate

	identity         detect.Identity
	student, teacher detect.Detector
	teacherFamily    string
	lesson           *glan.Lesson
}

// New refuses any teacher but the lesson's, of which the thresholds would say nothing.
func New(student, teacher detect.Detector, lesson *glan.Lesson, settings Settings) (*Detector, error) {
	taught := teacher.Identity()
	if taught.ID() != lesson.Teacher {
		return nil, fmt.Errorf("the GLAN model learned from %s on %s (%s), and this is %s on %s (%s); give the model, prompts and settings of that run, or train again",
			lesson.Method, lesson.Model, lesson.Teacher, taught.Method, taught.Model, taught.ID())
	}
	d := &Detector{Settings: settings, Gates: map[string]Gate{}, student: student, teacher: teacher, teacherFamily: taught.Family(), lesson: lesson}
	thresholds, threads := map[string]float64{}, xxhash.New()
	for _, name := range slices.Sorted(maps.Keys(lesson.Targets)) {
		d.Gates[name] = SetGate(lesson.Targets[name].Answers, settings.Agreement)
		thresholds[name] = d.Gates[name].Threshold
		fmt.Fprintln(threads, lesson.Targets[name].Threads)
	}
	d.identity = detect.Identity{Method: Method, Model: student.Identity().Model + " and " + taught.Model, Prompts: taught.Prompts, Settings: map[string]any{
		"student": student.Identity().ID(), "teacher": lesson.Teacher, "taught_threads": fmt.Sprintf("%016x", threads.Sum64()),
		"agreement": settings.Agreement, "check": settings.Check, "thresholds": thresholds,
	}}
	d.identity.FittedOn = taught.FittedOn
	return d, nil
}

// Identity implements detect.Detector.
func (d *Detector) Identity() detect.Identity { return d.identity }

// Learned reports whether the student was trained for the target as it is now worded.
func (d *Detector) Learned(target *stancestream.Target) bool { return d.lesson.Teaches(target) }

// bypass returns why the comment goes to the teacher without the student's seeing it, or "".
func (d *Detector) bypass(target *stancestream.Target, c *stancestream.Comment) stancestream.Route {
	if !d.Learned(target) {
		return stancestream.RouteUntrained
	}
	// The student knows these threads by heart, and the teacher has judged them already.
	if _, taught := slices.BinarySearch(d.lesson.Targets[target.Name].Threads, glan.ThreadHash(c.Thread())); taught {
		return stancestream.RouteTaught
	}
	if from := target.TamGraphFrom; !from.IsZero() && (c.CreatedAt.IsZero() || c.CreatedAt.UnixMilli() >= from.UnixMilli()) {
		return stancestream.RouteSwitched
	}
	return ""
}

func (d *Detector) sampled(target *stancestream.Target, c *stancestream.Comment) bool {
	return float64(xxhash.Sum64String(target.Name+"\x00"+c.Source+"\x00"+c.ID)) <= d.Check*math.MaxUint64
}

// Judge implements detect.Detector.
func (d *Detector) Judge(ctx context.Context, target *stancestream.Target, chain *stancestream.Chain) (detect.Judgement, error) {
	if route := d.bypass(target, chain.Comment); route != "" {
		j, err := d.teacher.Judge(ctx, target, chain)
		j.Verdict.Route = route
		return j, err
	}
	quick, err := d.student.Judge(ctx, target, chain)
	if err != nil {
		return quick, err
	}
	sure, sampled := slices.Max(quick.Verdict.Probabilities[:]) >= d.Gates[target.Name].Threshold, d.sampled(target, chain.Comment)
	if sure && !sampled {
		quick.Verdict.Route = stancestream.RouteSure
		return quick, nil
	}
	j, err := d.teacher.Judge(ctx, target, chain)
	j.Usage.Add(quick.Usage)
	// What the student read decided the route, so the verdict depends on that too.
	j.Verdict.Reach = max(j.Verdict.Reach, quick.Verdict.Reach)
	switch {
	case !sampled:
		j.Verdict.Route = stancestream.RouteUnsure
	case sure && quick.Verdict.Probabilities.Stance() != j.Verdict.Probabilities.Stance():
		j.Verdict.Route = stancestream.RouteDisagreed
	default:
		j.Verdict.Route = stancestream.RouteAgreed
	}
	return j, err
}

// Reuse implements detect.Detector. Within a family only a switch, or its undoing, changes a route.
func (d *Detector) Reuse(target *stancestream.Target, chain *stancestream.Chain, earlier stancestream.Verdict) (stancestream.Verdict, bool) {
	was := earlier.Route
	if route := d.bypass(target, chain.Comment); route != "" {
		earlier.Route = route
		return earlier, was != stancestream.RouteSure
	}
	return earlier, was != stancestream.RouteSwitched
}

// Inherit takes over a verdict that the teacher gave on its own, where the student has no say.
func (d *Detector) Inherit(target *stancestream.Target, chain *stancestream.Chain, earlier stancestream.Verdict, fingerprint uint64) (stancestream.Verdict, bool) {
	route := d.bypass(target, chain.Comment)
	if route == "" || fingerprint != chain.Fingerprint(target, d.teacherFamily, earlier.Reach) {
		return stancestream.Verdict{}, false
	}
	verdict, ok := d.teacher.Reuse(target, chain, earlier)
	verdict.Route = route
	return verdict, ok
}
