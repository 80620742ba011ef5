package main

import (
	"context"
	"fmt"

	"nodemeta/shared/finding"
	"nodemeta/shared/hints"
	"nodemeta/shared/propagate"
	"nodemeta/shared/sandbox"
)

type planCommand struct {
	placeFlags
	All bool `help:"Also show the hints that are settled."`
}

func (*planCommand) Help() string {
	return `Reads every managed node group and every opted-in self-managed group, and writes nothing.

Examples:

  nodemeta plan --sandbox --all
  nodemeta plan --region eu-west-1 --clusters 'prod-*' --copy-tags cost-center
  nodemeta plan --stack nodemeta --output json
  nodemeta plan --from ./saved`
}

func (c *planCommand) Run(ctx context.Context, t *terminal) error {
	where, err := c.place(ctx)
	if err != nil {
		return err
	}
	planned := planAll(ctx, t, where, where.propagator())
	r := report{Result: planned.result}
	if c.All {
		for _, group := range planned.groups {
			r.Settled = append(r.Settled, group.Unchanged()...)
		}
		r.Settled = finding.Sorted(r.Settled)
	}
	if c.Output == "text" {
		planned.show(t, c.All)
	}
	return c.finish(t, r, planned.err)
}

// proposal is a set of plans as a person sees it.
type proposal struct {
	groups    []propagate.GroupPlan
	unsettled []propagate.Plan
	result    finding.Result
	err       error // some groups could not be planned
}

func planAll(ctx context.Context, t *terminal, where place, p *propagate.Propagator) proposal {
	plans, err := p.PlanAll(ctx, t.bar("Reading clusters"))
	return propose(where, plans, where.gaps(func(sandbox.Gap) bool { return true }), err)
}

func propose(where place, plans []propagate.Plan, warnings []finding.Finding, err error) proposal {
	p := proposal{err: err, result: finding.Result{Findings: warnings}}
	for _, plan := range plans {
		if !plan.Settled() {
			p.unsettled = append(p.unsettled, plan)
		}
		p.groups = append(p.groups, plan.Groups...)
		p.result.Findings = append(p.result.Findings, plan.Findings()...)
	}
	for _, group := range p.groups {
		p.result.Changes = append(p.result.Changes, group.Changes()...)
	}
	p.result.Identify(where.Account.ID, where.Account.Region)
	return p
}

func (p proposal) show(t *terminal, all bool) {
	if len(p.result.Changes) > 0 || all && len(p.groups) > 0 {
		t.printf("Hints are shown without their prefix, %s\n\n", hints.Prefix)
	}
	for _, group := range p.groups {
		title := finding.Plain(group.Name) + " (self-managed)"
		if group.NodeGroup != "" {
			title = fmt.Sprintf("%s (node group %s)", finding.Plain(group.Name), finding.Plain(group.NodeGroup))
		}
		var settled []finding.Change
		if all {
			settled = finding.Sorted(group.Unchanged())
		}
		t.diff(title, finding.Sorted(group.Changes()), settled)
	}
	t.findings(p.result.Findings)
	if len(p.groups) == 0 && p.err == nil {
		t.printf("No group was found. If you expected some, check the region and --clusters.\n")
	}
	set, deleted := changeTotals(p.result.Changes)
	t.printf("Plan: %d to set and %d to delete, on %d of %s. %s\n", set, deleted, len(p.unsettled), finding.Count(len(p.groups), "group"), findingTotals(p.result.Findings, p.err))
}
