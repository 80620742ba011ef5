package imdsguard

import (
	"context"

	"nodemeta/internal/run"
	"nodemeta/shared/cloud"
	"nodemeta/shared/event"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
)

// Event handles an event.
//
// Deprecated: use HandleEvent, which keeps the report apart from how the run ended.
func (g *Guard) Event(ctx context.Context, e event.Event) (finding.Result, error) {
	return run.Flatten(g.HandleEvent(ctx, e))
}

// Message handles the body of a queued message.
//
// Deprecated: use HandleMessage, which keeps the report apart from how the run ended.
func (g *Guard) Message(ctx context.Context, id, body string) (finding.Result, error) {
	return run.Flatten(g.HandleMessage(ctx, id, body))
}

// Scan is a sweep that a person runs.
//
// Deprecated: use Sweep.
func Scan(
	ctx context.Context, client *cloud.Client, assume fleet.Setting, progress func(done, total int),
) (finding.Result, Checked, error) {
	outcome, checked, err := Sweep(ctx, client, assume, progress)
	result, err := run.Flatten(outcome, err)
	return result, checked, err
}
