package nodelabel

import (
	"context"

	"nodemeta/internal/run"
	"nodemeta/shared/event"
	"nodemeta/shared/finding"
)

// Event handles an event.
//
// Deprecated: use HandleEvent, which keeps the report apart from how the run ended.
func (l *Labeler) Event(ctx context.Context, e event.Event) (finding.Result, error) {
	return run.Flatten(l.HandleEvent(ctx, e))
}

// Message handles the body of a queued message.
//
// Deprecated: use HandleMessage, which keeps the report apart from how the run ended.
func (l *Labeler) Message(ctx context.Context, id, body string) (finding.Result, error) {
	return run.Flatten(l.HandleMessage(ctx, id, body))
}
