package main

import (
	"context"

	"nodemeta/internal/place"
	"nodemeta/internal/proposal"
	"nodemeta/internal/report"
	"nodemeta/shared/finding"
)

type applyCommand struct {
	placeFlags
	learnFlags
	Yes bool `short:"y" help:"Do not ask first."`
}

func (*applyCommand) Help() string {
	return `Shows the plan, asks, and then reads each group again and writes it.
Where a stack is deployed, give --stack: its function then does the writing, under its lock and with its settings.

Examples:

  nodemeta apply --stack nodemeta
  nodemeta apply --stack nodemeta --learn
  nodemeta apply --region eu-west-1 --clusters staging --yes`
}

func (c *applyCommand) Run(ctx context.Context, t *report.Terminal) error {
	where, err := c.place(ctx)
	if err != nil {
		return err
	}
	planned, err := c.propose(ctx, t, where)
	if err != nil {
		return err
	}
	planned.FindRivals(ctx, "To use its settings and its lock, add --stack NAME.")
	return c.askAndWrite(ctx, t, where, planned, c.Yes)
}

// askAndWrite shows a proposal, asks unless the user has said yes already, and writes it.
func (f *awsFlags) askAndWrite(
	ctx context.Context, t *report.Terminal, where place.Place, p proposal.Proposal, yes bool,
) error {
	say := t
	if f.Output == "json" {
		say = t.Aside()
	}
	if f.Output == "text" || !yes {
		say.Plan(p, false)
	}
	t.Notes(p)
	if where.Settings.DryRun {
		say.Printf("This is a dry run, so nothing is written.\n")
	}
	if len(p.Unsettled) == 0 || where.Settings.DryRun {
		return f.finish(t, report.Document{Result: p.Result}, p.Err)
	}
	if !yes {
		if err := t.Confirm("Change " + finding.Count(len(p.Unsettled), "group") + "?"); err != nil {
			return err
		}
	}
	done := p.Write(ctx, t.Bar("Writing groups"))
	if where.Settings.QueueURL != "" {
		say.Queued(done.Queued)
	} else if f.Output == "text" {
		t.Written(where, done)
	}
	return f.finish(t, report.Document{Result: done.Result, Queued: done.Queued}, done.Err)
}
