// Package function is what the three Lambda functions share: it takes an invocation, hands its event or its
// queued messages to a use case, and then logs, notifies, counts and replies.
package function

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"nodemeta/shared/event"
	"nodemeta/shared/finding"
	"nodemeta/shared/notify"
	"nodemeta/shared/queue"
	"nodemeta/shared/settings"
)

// Handler is a use case. A result that comes with an error holds what was done and found despite it.
type Handler interface {
	Event(context.Context, event.Event) (finding.Result, error)
	// Message handles the body of a queued message.
	Message(ctx context.Context, id, body string) (finding.Result, error)
	// Patience is how long a message keeps coming back before its subject is left to the sweep.
	Patience() time.Duration
}

// Build makes a use case.
type Build func(settings.Settings, Environment) Handler

// Function is one Lambda execution environment.
type Function struct {
	handler Handler
	account notify.Account
	queue   queue.Queue
	tracker *notify.Tracker // nil with no table, and in a dry run
	dryRun  bool
	out     io.Writer
	log     *slog.Logger
	widened time.Time // when a finding with a shared cause last led to a sweep
}

// New wires a use case. name keys its findings in the table; logs and metrics go to out.
func New(name string, s settings.Settings, env Environment, out io.Writer, build Build) *Function {
	f := &Function{
		handler: build(s, env), account: env.Account, queue: env.Queue(s), dryRun: s.DryRun,
		out: out, log: slog.New(slog.NewJSONHandler(out, nil)),
	}
	if s.Table != "" && !s.DryRun {
		f.tracker = &notify.Tracker{APIs: env.notify, Function: name, Table: s.Table, Topic: s.TopicARN, Chat: s.TopicFormat == settings.Chat, Hub: s.SecurityHub}
	}
	return f
}

// Reply is what an invocation returns.
type Reply struct {
	finding.Result
	// Omitted counts the changes and findings that are only in the log, because a reply holds 6 MB.
	Omitted           int                          `json:"omitted,omitempty"`
	BatchItemFailures []events.SQSBatchItemFailure `json:"batchItemFailures,omitempty"`
}

const (
	maxChanges  = 4000
	maxFindings = 1000
)

// Invoke handles one payload.
func (f *Function) Invoke(ctx context.Context, payload json.RawMessage) (Reply, error) {
	in := &invocation{Function: f, account: f.account}
	if caller, ok := lambdacontext.FromContext(ctx); ok && in.account.ID == "" {
		if self, err := arn.Parse(caller.InvokedFunctionArn); err == nil {
			in.account.Partition, in.account.ID = self.Partition, self.AccountID
		}
	}
	// A sixth of the time is kept back, so that a run that hits the deadline can still report.
	in.deadline = time.Now().AddDate(1, 0, 0)
	if end, ok := ctx.Deadline(); ok {
		in.deadline = end.Add(-time.Until(end) / 6)
	}

	var err error
	if messages := event.Messages(payload); messages != nil {
		for _, message := range messages {
			in.deliver(ctx, message)
		}
	} else {
		_, err = in.run(ctx, func(ctx context.Context) (finding.Result, error) {
			e, err := event.Parse(payload)
			if err != nil {
				return finding.Result{}, err
			}
			return f.handler.Event(ctx, e)
		})
	}
	err = errors.Join(err, in.metrics.Write(f.out, lambdacontext.FunctionName))

	reply := in.reply
	reply.Tidy()
	changes, findings := min(len(reply.Changes), maxChanges), min(len(reply.Findings), maxFindings)
	reply.Omitted = len(reply.Changes) - changes + len(reply.Findings) - findings
	reply.Changes, reply.Findings = reply.Changes[:changes], reply.Findings[:findings]
	return reply, err
}
