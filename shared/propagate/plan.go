package propagate

import (
	"context"
	"errors"
	"slices"

	"nodemeta/shared/cloud"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
	"nodemeta/shared/hints"
	"nodemeta/shared/ledger"
	"nodemeta/shared/queue"
)

// Plan is what should happen to one node group or self-managed group.
type Plan struct {
	Groups []GroupPlan
	Err    error // a failed read; then there are no groups

	subject queue.Subject
	waiting bool // it is still changing
}

// GroupPlan is what should happen to one Auto Scaling group.
type GroupPlan struct {
	Name string
	// NodeGroup is cluster/name, or empty for a self-managed group.
	NodeGroup string

	muted    bool
	scope    finding.Scope
	before   fleet.Tags
	wanted   []hints.Hint
	tags     ledger.Plan // zero, and so settled, when the ledger is unreadable
	findings []finding.Finding
}

// Settled reports whether there is nothing to write.
func (p Plan) Settled() bool {
	return !slices.ContainsFunc(p.Groups, func(g GroupPlan) bool { return !g.tags.Settled() })
}

// Findings are those that planning alone can show.
func (p Plan) Findings() (all []finding.Finding) {
	for _, group := range p.Groups {
		all = append(all, group.findings...)
	}
	return all
}

// Changes are the planned ones. The ledger is bookkeeping, and is not among them.
func (g GroupPlan) Changes() []finding.Change { return g.changes(g.tags.Keep) }

// Unchanged lists the wanted tags that the group has already, whoever wrote them.
func (g GroupPlan) Unchanged() (settled []finding.Change) {
	touched := slices.Concat(g.tags.Missing(), g.tags.Stale())
	for _, hint := range g.wanted {
		tag, has := g.before.Get(hint.Key)
		if _, changing := touched.Get(hint.Key); !changing && has && tag.Value == hint.Value {
			settled = append(settled, finding.Change{Group: g.Name, Action: finding.Set, Key: hint.Key, Value: hint.Value, Source: string(hint.Source)})
		}
	}
	return settled
}

// changes compares our tags, as they stand after some writes, with the group as it was read.
func (g GroupPlan) changes(ours fleet.Tags) (changes []finding.Change) {
	for _, tag := range g.tags.Stale() {
		if _, left := ours.Get(tag.Key); !left {
			changes = append(changes, finding.Change{Group: g.Name, Action: finding.Delete, Key: tag.Key, Value: tag.Value})
		}
	}
	missing := g.tags.Missing()
	for _, hint := range g.wanted {
		if !slices.Contains(missing, hint.Tag) || !slices.Contains(ours, hint.Tag) {
			continue
		}
		change := finding.Change{Group: g.Name, Action: finding.Set, Key: hint.Key, Value: hint.Value, Source: string(hint.Source), Unseen: hint.Unseen}
		if old, ok := g.before.Get(hint.Key); ok {
			change.Previous, change.Unseen = &old.Value, hint.Unseen && hints.Unusable(old.Key, old.Value) != ""
		}
		changes = append(changes, change)
	}
	return changes
}

// carryOut writes a plan, unless this is a dry run.
func (p *Propagator) carryOut(ctx context.Context, plan Plan) (result finding.Result, err error) {
	result.Findings, result.Wait = plan.Findings(), plan.waiting
	for _, group := range plan.Groups {
		if p.settings.DryRun {
			result.Changes = append(result.Changes, group.Changes()...)
			continue
		}
		outcome, fault := group.tags.Apply(func(w ledger.Write) error { return p.write(ctx, group.Name, w) })
		result.Changes = append(result.Changes, group.changes(outcome.Ours)...)
		if outcome.Refusal != nil {
			result.Findings = append(result.Findings, group.writeRefused(outcome))
		}
		// Asking again would be refused again. But a refused copy must not end the wait for hints.
		if slices.ContainsFunc(outcome.Refused, func(tag fleet.Tag) bool { return tag.Key == ledger.Key || hints.FamilyOf(tag.Key) != hints.Copied }) {
			result.Wait = false
		}
		if !errors.Is(fault, cloud.ErrGone) {
			err = errors.Join(err, fault)
		}
	}
	if scope := []finding.Scope{plan.subject.Scope()}; err == nil {
		result.Coverage.Read = scope
	} else {
		result.Coverage.Except = scope
	}
	return result, err
}

// refusal is a denied write. It keeps the cause's wording.
type refusal struct{ error }

func (refusal) Is(target error) bool { return target == ledger.ErrRefused }

func (p *Propagator) write(ctx context.Context, group string, w ledger.Write) error {
	call := p.cloud.SetTags
	if w.Delete {
		call = p.cloud.DeleteTags
	}
	err := call(ctx, group, w.Tags)
	if errors.Is(err, cloud.ErrDenied) {
		return refusal{err}
	}
	return err
}
