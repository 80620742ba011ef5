package main

import (
	"context"
	"slices"

	"nodemeta/shared/cloud"
	"nodemeta/shared/finding"
	"nodemeta/shared/propagate"
)

type applyCommand struct {
	placeFlags
	Yes bool `short:"y" help:"Do not ask first."`
}

func (*applyCommand) Help() string {
	return `Shows the plan, asks, and then reads each group again and writes it.
Where a stack is deployed, give --stack: its function then does the writing, under its lock and with its settings.

Examples:

  nodemeta apply --stack nodemeta
  nodemeta apply --region eu-west-1 --clusters staging --yes`
}

func (c *applyCommand) Run(ctx context.Context, t *terminal) error {
	where, err := c.place(ctx)
	if err != nil {
		return err
	}
	p := where.propagator()
	return c.carryOut(t, where, planAll(ctx, t, where, p), c.Yes, func(plan propagate.Plan) (finding.Result, error) { return p.Sync(ctx, plan) })
}

// carryOut shows a proposal, asks, and writes one plan after another. One group's fault never stops the others.
func (f *awsFlags) carryOut(t *terminal, where place, p proposal, yes bool, write func(propagate.Plan) (finding.Result, error)) error {
	say := t
	if f.Output == "json" {
		say = t.aside()
	}
	if f.Output == "text" || !yes {
		p.show(say, false)
	}
	if where.settings.DryRun {
		say.printf("This is a dry run, so nothing is written.\n")
	}
	if len(p.unsettled) == 0 || where.settings.DryRun {
		return f.finish(t, report{Result: p.result}, p.err)
	}
	if !yes {
		if err := t.confirm("Change " + finding.Count(len(p.unsettled), "group") + "?"); err != nil {
			return err
		}
	}

	var done report
	faults, progress := []error{p.err}, t.bar("Writing groups")
	for i, plan := range p.unsettled {
		result, err := write(plan)
		done.Add(result)
		if err == nil && where.settings.QueueURL != "" {
			done.Queued++
		}
		faults = append(faults, err)
		progress(i+1, len(p.unsettled))
	}
	err := cloud.Summary(faults)
	done.Identify(where.Account.ID, where.Account.Region)
	refused := slices.DeleteFunc(done.Findings, func(found finding.Finding) bool {
		return slices.ContainsFunc(p.result.Findings, func(shown finding.Finding) bool { return shown.ID == found.ID })
	})
	done.Findings = slices.Concat(p.result.Findings, refused)
	if where.settings.QueueURL != "" {
		say.printf("Queued %s for the stack's function. In a minute, plan should show no change.\n", finding.Count(done.Queued, "group"))
	} else if f.Output == "text" {
		t.findings(refused)
		set, deleted := changeTotals(done.Changes)
		t.printf("Done%s: %d set and %d deleted. %s\n", inMemory(where), set, deleted, findingTotals(done.Findings, err))
	}
	return f.finish(t, done, err)
}

func inMemory(where place) string {
	if where.Sandbox != nil {
		return ", in memory only"
	}
	return ""
}
