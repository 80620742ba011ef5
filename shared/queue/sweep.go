package queue

import (
	"context"
	"time"

	"nodemeta/shared/finding"
)

// A step is about the work that one cluster makes in a first sweep. The span ends a sweep well before the next begins.
const (
	sweepStep = 10 * time.Second
	sweepSpan = 40 * time.Minute
)

// Sweep dispatches the parts of a sweep. complete says that they hold every cluster in scope.
//
// Their messages are spread over time, so that a live event never waits behind all the work that they make:
// a FIFO queue has no priorities, and a second queue would not share its locks.
func (q Queue) Sweep(ctx context.Context, cause string, parts []Subject, complete bool, work Work) (finding.Result, error) {
	for i := range parts {
		step := min(sweepStep, sweepSpan/time.Duration(len(parts)))
		parts[i].DelaySeconds = int((step * time.Duration(i)).Seconds())
		parts[i].EndsSweep = complete && i == len(parts)-1
	}
	result, err := q.Dispatch(ctx, cause, parts, work)
	result.Swept = result.Swept || complete && len(parts) == 0
	if complete && !q.Inline() {
		// This closes the findings of clusters that are gone or out of scope. The others speak for themselves.
		result.Coverage.Read = append(result.Coverage.Read, finding.ScopeOf("cluster"))
		for _, part := range parts {
			result.Coverage.Except = append(result.Coverage.Except, part.Scope())
		}
	}
	return result, err
}
