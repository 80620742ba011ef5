package main

import (
	"context"

	"nodemeta/shared/finding"
	"nodemeta/shared/glob"
	"nodemeta/shared/propagate"
	"nodemeta/shared/settings"
)

type removeCommand struct {
	accountFlags
	Clusters       glob.List     `default:"*" placeholder:"GLOBS" help:"Clusters whose groups lose their tags (default: all)."`
	DryRun         bool          `env:"NODEMETA_DRY_RUN" help:"Only show what would go."`
	CallsPerSecond settings.Rate `env:"NODEMETA_CALLS_PER_SECOND" default:"10" help:"Limit, and burst, for each AWS service."`
	Yes            bool          `short:"y" help:"Do not ask first."`
}

func (*removeCommand) Help() string {
	return `Deletes the tags that nodemeta wrote, and no other. Run it after the stack is deleted, or after a cluster has left
its Clusters parameter: a taint hint that goes stale blocks scale-ups. A stack that still covers a group puts them back.
Only --clusters narrows it: NODEMETA_CLUSTERS names the clusters to keep up, and is not read.

Examples:

  nodemeta remove --region eu-west-1
  nodemeta remove --clusters 'staging-*' --dry-run`
}

func (c *removeCommand) Run(ctx context.Context, t *terminal) error {
	region, err := c.region()
	if err != nil {
		return err
	}
	env, err := c.open(ctx, region)
	if err != nil {
		return err
	}
	where := newPlace(env, settings.Settings{Clusters: c.Clusters, DryRun: c.DryRun, CallsPerSecond: c.CallsPerSecond})
	p := where.propagator()
	plans, err := p.PlanRemoval(ctx)
	return c.carryOut(t, where, propose(where, plans, nil, err), c.Yes, func(plan propagate.Plan) (finding.Result, error) { return p.Remove(ctx, plan) })
}
