package queue

import (
	"context"

	"nodemeta/internal/run"
	"nodemeta/shared/event"
	"nodemeta/shared/finding"
)

// Work handles one subject.
//
// Deprecated: use Worker.
type Work func(ctx context.Context, cause string, subject Subject) (finding.Result, error)

func (w Work) worker(ctx context.Context, cause string, subject Subject) (run.Outcome, error) {
	return run.Unflatten(w(ctx, cause, subject))
}

// Handle does the work that a delivered message names.
//
// Deprecated: use Take.
func Handle(ctx context.Context, id, body string, work Work) (finding.Result, error) {
	return run.Flatten(Take(ctx, id, body, work.worker))
}

// Dispatch queues the subjects, or with no queue works through them.
//
// Deprecated: use Submit.
func (q Queue) Dispatch(ctx context.Context, cause string, subjects []Subject, work Work) (finding.Result, error) {
	return run.Flatten(q.Submit(ctx, cause, subjects, work.worker))
}

// Sweep dispatches the parts of a sweep.
//
// Deprecated: use SubmitSweep.
func (q Queue) Sweep(
	ctx context.Context, cause string, parts []Subject, complete bool, work Work,
) (finding.Result, error) {
	return run.Flatten(q.SubmitSweep(ctx, event.Event{ID: cause}, parts, complete, work.worker))
}
