package queue

import (
	"context"
	"time"

	"nodemeta/internal/run"
	"nodemeta/shared/event"
	"nodemeta/shared/finding"
)

// A step is about the work that one cluster makes in a first sweep. The span ends a sweep well before the next begins.
const (
	sweepStep = 10 * time.Second
	sweepSpan = 40 * time.Minute
)

// SubmitSweep submits the parts of a sweep. complete says that they hold every cluster in scope.
//
// Their messages are spread over time, so that a live event never waits behind all the work that they make:
// a FIFO queue has no priorities, and a second queue would not share its locks.
// With no queue they share one invocation, which may not get through them all, so they take turns to be first.
func (q Queue) SubmitSweep(
	ctx context.Context, schedule event.Event, parts []Subject, complete bool, work Worker,
) (run.Outcome, error) {
	if q.Inline() {
		parts = run.InTurn(parts, schedule.Time, run.Clusters)
	}
	for i := range parts {
		parts[i].Began = max(0, schedule.Time.Unix())
		step := min(sweepStep, sweepSpan/time.Duration(len(parts)))
		parts[i].DelaySeconds = int((step * time.Duration(i)).Seconds())
		parts[i].EndsSweep = complete && i == len(parts)-1
	}
	outcome, err := q.Submit(ctx, schedule.ID, parts, work)
	if complete && len(parts) == 0 {
		outcome.End.Swept = true
	}
	if complete && !q.Inline() {
		// This closes the findings of clusters that are gone or out of scope. The others speak for themselves.
		outcome.Cover(finding.ScopeOf("cluster"), true)
		for _, part := range parts {
			outcome.Cover(part.Scope(), false)
		}
	}
	return outcome, err
}
