package propagate

import (
	"context"

	"nodemeta/internal/run"
	"nodemeta/shared/event"
	"nodemeta/shared/finding"
)

// Event handles an event.
//
// Deprecated: use HandleEvent, which keeps the report apart from how the run ended.
func (p *Propagator) Event(ctx context.Context, e event.Event) (finding.Result, error) {
	return run.Flatten(p.HandleEvent(ctx, e))
}

// Message handles the body of a queued message.
//
// Deprecated: use HandleMessage, which keeps the report apart from how the run ended.
func (p *Propagator) Message(ctx context.Context, id, body string) (finding.Result, error) {
	return run.Flatten(p.HandleMessage(ctx, id, body))
}

// Sync brings a plan's subject up to date.
//
// Deprecated: use Apply.
func (p *Propagator) Sync(ctx context.Context, plan Plan) (finding.Result, error) {
	return run.Flatten(p.Apply(ctx, plan))
}

// Remove carries out one plan from PlanRemoval.
//
// Deprecated: use ApplyRemoval.
func (p *Propagator) Remove(ctx context.Context, plan Plan) (finding.Result, error) {
	return run.Flatten(p.ApplyRemoval(ctx, plan))
}
