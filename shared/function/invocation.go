package function

import (
	"context"
	"errors"
	"slices"
	"time"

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
	reply    Reply
	metrics  notify.Metrics
}

// run does one piece of work and reports it, also when it fails part of the way.
func (in *invocation) run(ctx context.Context, work func(context.Context) (run.Outcome, error)) (wait bool, err error) {
	started := time.Now()
	limited, cancel := context.WithDeadline(ctx, in.deadline)
	defer cancel()
	outcome, err := work(limited)
	outcome.Report.Identify(in.account.ID, in.account.Region)
	in.reply.Add(outcome.Report)
	if outcome.End.Repeated {
		return false, err
	}
	if in.sharesNewCause(ctx, outcome) {
		// An organisation's policy changes with no event, so the first sign of it is one failing group.
		// A sweep finds the rest, and they all go into one message.
		in.widened = started
		all, fault := in.handler.HandleEvent(limited, event.Event{Kind: event.Schedule})
		all.Report.Identify(in.account.ID, in.account.Region)
		outcome.End.Faults = append(outcome.End.Faults, errors.Join(fault, in.report(ctx, all, started)))
	}
	if err = errors.Join(err, in.report(ctx, outcome, started)); err != nil {
		in.fail(err)
	} else if outcome.End.Swept {
		in.metrics.SweepsCompleted++
	}
	return outcome.End.Wait, err
}

func (in *invocation) sharesNewCause(ctx context.Context, outcome run.Outcome) bool {
	shared := slices.DeleteFunc(slices.Clone(outcome.Report.Findings), func(f finding.Finding) bool {
		return f.Cause == "" || f.Muted || f.Evidence == finding.RefusalOnly
	})
	if in.tracker == nil || outcome.End.Swept || len(shared) == 0 || time.Since(in.widened) < 5*time.Minute {
		return false
	}
	opens, err := in.tracker.Opens(ctx, shared)
	return opens && err == nil // the report that follows reads the table again, and gives the error
}

func (in *invocation) report(ctx context.Context, outcome run.Outcome, started time.Time) error {
	for _, change := range outcome.Report.Changes {
		in.log.Info("change", "change", change, "dryRun", in.dryRun)
	}
	for _, found := range outcome.Report.Findings {
		in.log.Warn("finding", "finding", found)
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
	if open > 0 || outcome.End.Swept && err == nil {
		in.metrics.OpenErrors = &open
	}
	return err
}

func (in *invocation) fail(err error) {
	in.log.Error("failure", "error", err.Error())
	in.metrics.Failures++
}
