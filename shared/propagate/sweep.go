package propagate

import (
	"context"
	"errors"
	"time"

	"nodemeta/internal/inventory"
	"nodemeta/internal/run"
	"nodemeta/shared/cloud"
	"nodemeta/shared/fleet"
	"nodemeta/shared/queue"
)

// parts divides the region: each cluster in scope, and then the self-managed groups, which need no list of clusters.
func (p *Propagator) parts(ctx context.Context) (parts []queue.Subject, err error) {
	clusters, err := p.cloud.Clusters(ctx)
	for _, cluster := range clusters {
		if p.settings.Clusters.Match(cluster) {
			parts = append(parts, queue.Subject{Kind: queue.Cluster, Cluster: cluster})
		}
	}
	return append(parts, queue.Subject{Kind: queue.SelfManaged}), err
}

func (p *Propagator) sweep(ctx context.Context, cause string) (run.Outcome, error) {
	parts, listErr := p.parts(ctx)
	outcome, err := p.queue.SubmitSweep(ctx, cause, parts, listErr == nil, p.work)
	return outcome, errors.Join(listErr, err)
}

// planPart plans every group in one part of the region.
func (p *Propagator) planPart(ctx context.Context, part queue.Subject) (plans []Plan, err error) {
	if part.Kind == queue.Cluster {
		names, err := p.cloud.NodeGroupNames(ctx, part.Cluster)
		return p.planNodeGroups(ctx, part.Cluster, names), err
	}
	groups, err := p.selfManaged(ctx)
	reading := inventory.NewReading(p.cloud)
	for _, group := range groups {
		plans = append(plans, p.planGroups(ctx, reading, subjectOf(group), fleet.NodeGroup{}, []fleet.Group{group}))
	}
	return plans, err
}

// leavingTimeToQueue ends the reading a fifth early, so that what was not read can still be handed on.
func (p *Propagator) leavingTimeToQueue(ctx context.Context) (context.Context, context.CancelFunc) {
	end, limited := ctx.Deadline()
	if !limited || p.queue.Inline() {
		return ctx, func() {}
	}
	return context.WithDeadline(ctx, end.Add(-time.Until(end)/5))
}

// sweepPart writes nothing itself when there is a queue, because it holds no group's lock. It queues the groups
// that differ, and those that it could not read or had no time for. It never queues itself.
func (p *Propagator) sweepPart(ctx context.Context, cause string, part queue.Subject) (run.Outcome, error) {
	readCtx, cancel := p.leavingTimeToQueue(ctx)
	defer cancel()
	plans, err := p.planPart(readCtx, part)

	outcome := run.Outcome{End: run.Ending{Swept: part.EndsSweep}}
	faults := []error{err}
	if err == nil {
		outcome.Cover(part.Scope(), true)
	}
	var later []queue.Subject
	for _, plan := range plans {
		needsWrite := !plan.Settled() && !p.settings.DryRun
		switch {
		case !p.queue.Inline() && (plan.Err != nil || needsWrite):
			later = append(later, plan.subject)
			// Reported here, a first sweep's findings are one message for a cluster rather than one for each group.
			outcome.Found(plan.Findings()...)
			outcome.Cover(plan.subject.Scope(), false)
		case plan.Err != nil:
			faults = append(faults, plan.Err)
			outcome.Cover(plan.subject.Scope(), false)
		default:
			done, err := p.carryOut(ctx, plan)
			outcome.Add(done)
			faults = append(faults, err)
		}
	}
	outcome.End.Wait = false // a group that is still changing has a message of its own, or the next sweep
	return outcome, cloud.Summary(append(faults, p.queue.Send(ctx, cause, later)))
}

// PlanAll plans every group in scope and writes nothing.
// It goes on after a fault, and calls progress after each cluster.
func (p *Propagator) PlanAll(ctx context.Context, progress func(done, total int)) ([]Plan, error) {
	parts, err := p.parts(ctx)
	var all []Plan
	faults := []error{err}
	for i, part := range parts {
		plans, err := p.planPart(ctx, part)
		faults = append(faults, err)
		for _, plan := range plans {
			faults = append(faults, plan.Err)
			if plan.Err == nil {
				all = append(all, plan)
			}
		}
		progress(i+1, len(parts))
	}
	return all, cloud.Summary(faults)
}
