package function

import (
	"context"
	"errors"
	"slices"
	"time"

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
func (in *invocation) run(ctx context.Context, work func(context.Context) (finding.Result, error)) (wait bool, err error) {
	started := time.Now()
	limited, cancel := context.WithDeadline(ctx, in.deadline)
	defer cancel()
	result, err := work(limited)
	result.Identify(in.account.ID, in.account.Region)
	in.reply.Add(result)
	if result.Repeated {
		return false, err
	}
	if in.sharesNewCause(ctx, result) {
		// An organisation's policy changes with no event, so the first sign of it is one failing group.
		// A sweep finds the rest, and they all go into one message.
		in.widened = started
		all, fault := in.handler.Event(limited, event.Event{Kind: event.Schedule})
		all.Identify(in.account.ID, in.account.Region)
		result.Faults = append(result.Faults, errors.Join(fault, in.report(ctx, all, started)))
	}
	if err = errors.Join(err, in.report(ctx, result, started)); err != nil {
		in.fail(err)
	} else if result.Swept {
		in.metrics.SweepsCompleted++
	}
	return result.Wait, err
}

func (in *invocation) sharesNewCause(ctx context.Context, result finding.Result) bool {
	shared := slices.DeleteFunc(slices.Clone(result.Findings), func(f finding.Finding) bool {
		return f.Cause == "" || f.Muted || f.Evidence == finding.RefusalOnly
	})
	if in.tracker == nil || result.Swept || len(shared) == 0 || time.Since(in.widened) < 5*time.Minute {
		return false
	}
	opens, err := in.tracker.Opens(ctx, shared)
	return opens && err == nil // the report that follows reads the table again, and gives the error
}

func (in *invocation) report(ctx context.Context, result finding.Result, started time.Time) error {
	for _, change := range result.Changes {
		in.log.Info("change", "change", change, "dryRun", in.dryRun)
	}
	for _, found := range result.Findings {
		in.log.Warn("finding", "finding", found)
	}
	for _, fault := range result.Faults {
		if fault != nil {
			in.fail(fault)
		}
	}
	in.metrics.Changes += len(result.Changes)
	in.metrics.Findings += len(result.Findings)
	if in.tracker == nil {
		return nil
	}
	open, err := in.tracker.Report(ctx, in.account, result, started)
	if open > 0 || result.Swept && err == nil {
		in.metrics.OpenErrors = &open
	}
	return err
}

func (in *invocation) fail(err error) {
	in.log.Error("failure", "error", err.Error())
	in.metrics.Failures++
}
