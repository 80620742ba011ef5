package function

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/aws/arn"

	"nodemeta/internal/run"
	"nodemeta/shared/event"
	"nodemeta/shared/finding"
	"nodemeta/shared/notify"
)

// invocation gathers the reply and the metrics of one payload.
type invocation struct {
	*Function
	account  notify.Account
	deadline time.Time // for the use case
	subject  subject   // of the event or message in hand
	reply    Reply
	metrics  notify.Metrics
}

func (f *Function) newInvocation(ctx context.Context) *invocation {
	in := &invocation{Function: f, account: f.account}
	if caller, ok := lambdacontext.FromContext(ctx); ok {
		in.metrics.RequestID = caller.AwsRequestID
		if self, err := arn.Parse(caller.InvokedFunctionArn); err == nil && in.account.ID == "" {
			in.account.Partition, in.account.ID = self.Partition, self.AccountID
		}
	}
	in.deadline = time.Now().AddDate(1, 0, 0) // in effect, none
	if end, ok := ctx.Deadline(); ok {
		// A sixth of the time is kept back, so that a run that hits the deadline can still report.
		in.deadline = end.Add(-time.Until(end) / 6)
	}
	return in
}

func (in *invocation) handleEvent(ctx context.Context, payload []byte) error {
	e, err := event.Parse(payload)
	if err != nil {
		in.fail(err)
		return err
	}
	e.Time = cmp.Or(e.Time, time.Now())
	in.subject = subjectOfEvent(e)
	_, err = in.run(ctx, func(ctx context.Context) (run.Outcome, error) { return in.handler.HandleEvent(ctx, e) })
	return err
}

// run does one piece of work and reports it, also when it fails part of the way.
func (in *invocation) run(ctx context.Context, work func(context.Context) (run.Outcome, error)) (run.Ending, error) {
	started := time.Now()
	limited, cancel := context.WithDeadline(ctx, in.deadline)
	defer cancel()
	outcome, err := work(limited)
	in.addDenials(&outcome, err)
	outcome.Report.Identify(in.account.ID, in.account.Region)
	in.reply.Add(outcome.Report)
	if outcome.End.Repeated {
		return outcome.End, err
	}
	if in.sharesNewCause(ctx, outcome) {
		// An organisation's policy changes with no event, so the first sign of it is one failing group.
		// A sweep finds the rest, and they all go into one message.
		in.lastExtraSweep = started
		all, fault := in.handler.HandleEvent(limited, event.Event{Kind: event.Schedule, Time: started})
		all.Report.Identify(in.account.ID, in.account.Region)
		outcome.Fault(errors.Join(fault, in.report(ctx, all, started)))
	}
	if err = errors.Join(err, in.report(ctx, outcome, started)); err != nil {
		in.fail(err)
		return outcome.End, err
	}
	if outcome.End.Swept {
		in.metrics.SweepsCompleted++
	}
	in.log(slog.LevelInfo, in.subject, "handled", "waiting", outcome.End.Wait)
	return outcome.End, nil
}

// extraSweepInterval is the least time between two sweeps that a finding sets off.
const extraSweepInterval = 5 * time.Minute

// sharesNewCause reports whether the outcome opens a finding whose cause may break other resources too.
// It is false during a sweep, and for extraSweepInterval after the last sweep that it set off.
func (in *invocation) sharesNewCause(ctx context.Context, outcome run.Outcome) bool {
	shared := slices.DeleteFunc(slices.Clone(outcome.Report.Findings), func(f finding.Finding) bool {
		return f.Cause == "" || f.Muted || f.Evidence == finding.RefusalOnly
	})
	justSwept := outcome.End.Swept || time.Since(in.lastExtraSweep) < extraSweepInterval
	if in.tracker == nil || len(shared) == 0 || justSwept {
		return false
	}
	opens, err := in.tracker.Opens(ctx, shared)
	return opens && err == nil // the report that follows reads the table again, and gives the error
}

func (in *invocation) report(ctx context.Context, outcome run.Outcome, started time.Time) error {
	for _, change := range outcome.Report.Changes {
		in.log(slog.LevelInfo, in.subject.ofChange(change), "change", "change", change, "dryRun", in.dryRun)
	}
	for _, found := range outcome.Report.Findings {
		in.log(slog.LevelWarn, in.subject.ofFinding(found), "finding", "finding", found)
	}
	for _, fault := range outcome.End.Faults {
		if fault != nil {
			in.fail(fault)
		}
	}
	in.metrics.Changes += len(outcome.Report.Changes)
	in.metrics.Findings += len(outcome.Report.Findings)
	if in.tracker == nil {
		return nil
	}
	open, err := in.tracker.Track(ctx, in.account, outcome, started)
	sawAllFindings := outcome.End.Swept && err == nil
	if open > 0 || sawAllFindings {
		in.metrics.OpenErrors = &open
	}
	return err
}

func (in *invocation) fail(err error) {
	in.log(slog.LevelError, in.subject, "failure", "error", err.Error())
	in.metrics.Failures++
}
