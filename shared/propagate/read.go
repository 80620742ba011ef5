package propagate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"nodemeta/shared/cloud"
	"nodemeta/shared/declared"
	"nodemeta/shared/fleet"
	"nodemeta/shared/hints"
	"nodemeta/shared/imds"
	"nodemeta/shared/ledger"
	"nodemeta/shared/queue"
)

// reader plans from live state. It lasts for one batch, since it remembers things that can change.
type reader struct {
	*Propagator
	accountDefault *imds.Default
}

func (p *Propagator) newReader() *reader { return &reader{Propagator: p} }

// plan reads the subjects and returns a plan for each, in their order. Their Auto Scaling groups are read in one call.
func (p *Propagator) plan(ctx context.Context, subjects []queue.Subject) []Plan {
	plans, nodeGroups := make([]Plan, len(subjects)), make([]fleet.NodeGroup, len(subjects))
	var names []string
	for i, subject := range subjects {
		plans[i].subject = subject
		if subject.Kind == queue.Group {
			nodeGroups[i].Groups = []string{subject.Group}
		} else if n, err := p.cloud.NodeGroup(ctx, subject.Cluster, subject.NodeGroup); err == nil && !n.Leaving() {
			nodeGroups[i] = n
		} else if !errors.Is(err, cloud.ErrGone) {
			plans[i].Err = err
		}
		names = append(names, nodeGroups[i].Groups...)
	}
	groups, err := p.cloud.Groups(ctx, names...)
	r := p.newReader()
	for i, n := range nodeGroups {
		own := slices.DeleteFunc(slices.Clone(groups), func(g fleet.Group) bool { return !slices.Contains(n.Groups, g.Name) })
		switch {
		case err != nil && len(n.Groups) > 0 && !errors.Is(err, cloud.ErrNotSaved):
			plans[i].Err = fmt.Errorf("plan %q: %w", title(subjects[i]), err)
		case n.Name != "":
			plans[i] = r.planGroups(ctx, subjects[i], n, own)
			plans[i].waiting = n.Changing() || len(own) == 0 && n.Status != "CREATE_FAILED"
		case len(own) > 0 && p.optedIn(own[0]):
			plans[i] = r.planSelfManaged(ctx, own[0])
		}
	}
	return plans
}

func title(subject queue.Subject) string {
	if subject.Kind == queue.Group {
		return subject.Group
	}
	return subject.Cluster + "/" + subject.NodeGroup
}

func (r *reader) planSelfManaged(ctx context.Context, group fleet.Group) Plan {
	return r.planGroups(ctx, subjectOf(group), fleet.NodeGroup{}, []fleet.Group{group})
}

func (r *reader) planGroups(ctx context.Context, subject queue.Subject, n fleet.NodeGroup, groups []fleet.Group) Plan {
	plan := Plan{subject: subject}
	for _, group := range groups {
		if group.Deleting {
			continue
		}
		g, state, readable := newGroupPlan(subject, group)
		switch {
		case !readable:
		case fleet.IsTrue(n.Tags[fleet.IgnoreTag]) || fleet.IsTrue(group.Tags.Value(fleet.IgnoreTag)):
			g.tags = state.Plan(nil, false)
		default:
			if err := r.want(ctx, &g, state, n, group); err != nil {
				return Plan{subject: subject, Err: fmt.Errorf("plan %q: %w", title(subject), err)}
			}
		}
		plan.Groups = append(plan.Groups, g)
	}
	return plan
}

// newGroupPlan starts a plan that writes nothing. If the ledger is unreadable, it must stay that way.
func newGroupPlan(subject queue.Subject, group fleet.Group) (g GroupPlan, state ledger.State, readable bool) {
	g = GroupPlan{Name: group.Name, muted: group.Muted(), scope: subject.Scope(), before: group.Tags}
	if subject.Kind == queue.NodeGroup {
		g.NodeGroup = title(subject)
	}
	state, err := ledger.Read(group.Tags)
	if err != nil {
		g.findings = append(g.findings, g.ledgerUnreadable(err))
	}
	return g, state, err == nil
}

func (r *reader) want(ctx context.Context, g *GroupPlan, state ledger.State, n fleet.NodeGroup, group fleet.Group) error {
	facts := hints.Facts{NodeGroup: n, Others: state.Others}
	cluster, tags := n.Cluster, n.Tags
	if n.Name == "" {
		cluster, tags = group.Cluster(), group.Tags.Map()
	}
	if r.settings.LabelsNodesIn(cluster) { // elsewhere, no node would get them
		facts.Declared = declared.Read(tags, r.settings.NodeLabelKeys)
	}
	unsaved, err := r.catalog.describe(ctx, &facts, group)
	if err != nil {
		return err
	}
	wanted := hints.For(facts, hints.Policy{SkipLabels: r.settings.SkipLabels, SkipTaints: r.settings.SkipTaints, Adopt: r.settings.Adopt})
	copies, err := r.copies(ctx, n, group)
	if err != nil {
		return err
	}
	g.wanted = slices.Concat(wanted.Hints, copies)
	var all fleet.Tags
	for _, hint := range g.wanted {
		all = append(all, hint.Tag)
	}
	for _, tag := range state.Ours { // what is missing from a saved folder may be the source of these
		if _, again := all.Get(tag.Key); len(unsaved) > 0 && !again && strings.HasPrefix(tag.Key, hints.Prefix) {
			all = append(all, tag)
		}
	}
	g.tags = state.Plan(all, r.settings.Adopt)
	g.report(wanted, unsaved)
	return nil
}

// copies sets the launch flag of copied tags. An illegal key never gets it where metadata tags are, or may be, on.
func (r *reader) copies(ctx context.Context, n fleet.NodeGroup, group fleet.Group) ([]hints.Hint, error) {
	copies := hints.Copies(n, r.settings.CopyTags)
	if !r.settings.CopyTagsAtLaunch {
		return copies, nil
	}
	off := false
	if slices.ContainsFunc(copies, func(h hints.Hint) bool { return !imds.LegalKey(h.Key) }) {
		var err error
		if off, err = r.metadataTagsOff(ctx, group); err != nil {
			return nil, err
		}
	}
	for i := range copies {
		copies[i].AtLaunch = off || imds.LegalKey(copies[i].Key)
	}
	return copies, nil
}

// metadataTagsOff is false for a setting that we may not see. A fault that may pass is an error, so that flags do not flap.
func (r *reader) metadataTagsOff(ctx context.Context, group fleet.Group) (bool, error) {
	accountDefault := func() imds.Default {
		if r.accountDefault == nil {
			value, err := r.cloud.MetadataDefault(ctx)
			r.accountDefault = &imds.Default{MetadataDefault: value, Unreadable: err}
		}
		return *r.accountDefault
	}
	for _, ref := range group.Templates {
		machine, err := r.catalog.template(ctx, ref)
		source := imds.Unknown
		if err == nil {
			var fallback imds.Default
			source, fallback = imds.Decide(imds.Launch{Content: machine.Launch}, accountDefault)
			err = fallback.Unreadable
		}
		if errors.Is(err, cloud.ErrDenied) || errors.Is(err, cloud.ErrGone) || errors.Is(err, cloud.ErrNotSaved) {
			return false, nil
		}
		if source != imds.Off {
			return false, err
		}
	}
	return len(group.Templates) > 0, nil
}
