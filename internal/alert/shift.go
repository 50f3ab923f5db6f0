package alert

import (
	"fmt"
	"math"
	"time"

	"github.com/stancestream/stancestream/sink"
)

// memory is how long a shift stays in a window or its baseline, and so could be noticed again.
const memory = 17 * 24 * time.Hour

// thresholds are in standard errors, by the window's hours. Looking every hour
// at both, chance passes them about once in two months.
var thresholds = map[uint8]float64{24: 3.7, 72: 2.8}

// Series is one version of a target's verdicts.
type Series struct{ Target, Version string }

// Shift returns the alert that a test calls for, if any, given the earlier alerts. minChange is in points.
func Shift(series Series, test sink.Shift, minChange float64, earlier []sink.Alert) (sink.Alert, bool) {
	change, needed := test.Net-test.Before, max(thresholds[test.Hours]*test.StandardError, minChange/100)
	if math.Abs(change) < needed {
		return sink.Alert{}, false
	}
	for _, old := range earlier {
		if old.Kind != KindShift || old.Target != series.Target || old.Change*change < 0 || test.Recent.Until.Sub(old.Until) > memory {
			continue
		}
		// It is the same shift unless it has gone as far again. Another version's level cannot be compared.
		if further := (test.Net - old.Level) * math.Copysign(1, change); old.Subject != series.Version || further < max(needed, math.Abs(old.Change)) {
			return sink.Alert{}, false
		}
	}
	direction := "towards favor"
	if change < 0 {
		direction = "towards against"
	}
	return sink.Alert{
		Key: key(KindShift, series.Target, test.Recent.Until.Unix()), Kind: KindShift, Target: series.Target, Subject: series.Version,
		Period: test.Recent, Level: test.Net, Change: change,
		Message: fmt.Sprintf("%s has moved %s. Over the last %d hours and %d threads its counted net stance is %+.1f points, against %+.1f in the 14 days before. "+
			"These count the model's labels, with large threads weighed down; the true shift is usually larger.",
			series.Target, direction, test.Hours, test.Threads, 100*test.Net, 100*test.Before),
	}, true
}
