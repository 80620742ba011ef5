package propagate

import (
	"context"
	"errors"
	"slices"
	"time"

	"nodemeta/shared/cloud"
	"nodemeta/shared/finding"
	"nodemeta/shared/queue"
)

// batchSize is how many node groups share one call for their Auto Scaling groups.
const batchSize = 50

// parts divides the region: each cluster in scope, and then the self-managed groups, which need no cluster to be listed.
func (p *Propagator) parts(ctx context.Context) (parts []queue.Subject, err error) {
	clusters, err := p.cloud.Clusters(ctx)
	for _, cluster := range clusters {
		if p.settings.Clusters.Match(cluster) {
			parts = append(parts, queue.Subject{Kind: queue.Cluster, Cluster: cluster})
		}
	}
	return append(parts, queue.Subject{Kind: queue.SelfManaged}), err
}

func (p *Propagator) sweep(ctx context.Context, cause string) (finding.Result, error) {
	parts, listErr := p.parts(ctx)
	result, err := p.queue.Sweep(ctx, cause, parts, listErr == nil, p.work)
	return result, errors.Join(listErr, err)
}

// planPart plans every group in one part of the region.
func (p *Propagator) planPart(ctx context.Context, part queue.Subject) (plans []Plan, err error) {
	if part.Kind == queue.SelfManaged {
		groups, err := p.selfManaged(ctx)
		r := p.newReader()
		for _, group := range groups {
			plans = append(plans, r.planSelfManaged(ctx, group))
		}
		return plans, err
	}
	names, err := p.cloud.NodeGroupNames(ctx, part.Cluster)
	for batch := range slices.Chunk(names, batchSize) {
		subjects := make([]queue.Subject, len(batch))
		for i, name := range batch {
			subjects[i] = queue.Subject{Kind: queue.NodeGroup, Cluster: part.Cluster, NodeGroup: name}
		}
		plans = append(plans, p.plan(ctx, subjects)...)
	}
	return plans, err
}

// sweepPart writes nothing itself when there is a queue, because it holds no group's lock. It queues the groups that differ,
// and those that it could not read or had no time for. It never queues itself.
func (p *Propagator) sweepPart(ctx context.Context, cause string, part queue.Subject) (finding.Result, error) {
	reading := ctx
	if end, ok := ctx.Deadline(); ok && !p.queue.Inline() {
		var cancel context.CancelFunc
		reading, cancel = context.WithDeadline(ctx, end.Add(-time.Until(end)/5))
		defer cancel()
	}
	plans, err := p.planPart(reading, part)
	result, faults := finding.Result{Swept: part.EndsSweep}, []error{err}
	if err == nil {
		result.Coverage.Read = []finding.Scope{part.Scope()}
	}
	var later []queue.Subject
	for _, plan := range plans {
		switch {
		case !p.queue.Inline() && (plan.Err != nil || !plan.Settled() && !p.settings.DryRun):
			later = append(later, plan.subject)
			// Reported here, a first sweep's findings are one message for a cluster rather than one for each group.
			result.Findings = append(result.Findings, plan.Findings()...)
		case plan.Err != nil:
			faults = append(faults, plan.Err)
		default:
			done, err := p.carryOut(ctx, plan)
			result.Add(done)
			faults = append(faults, err)
			continue
		}
		result.Coverage.Except = append(result.Coverage.Except, plan.subject.Scope())
	}
	result.Wait = false // a group that is still changing has a message of its own, or the next sweep
	return result, cloud.Summary(append(faults, p.queue.Send(ctx, cause, later)))
}

// PlanAll plans every group in scope and writes nothing. It goes on after a fault, and calls progress after each cluster.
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
