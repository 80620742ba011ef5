package nodelabel

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"

	"nodemeta/internal/kube"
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

// SignIn connects as the AWS identity in cfg.
//
// Deprecated: the sign-in is now shared between functions, and this only calls it.
func SignIn(cfg aws.Config) Connect { return kube.SignIn(cfg) }
