// Package propagate keeps Cluster Autoscaler's node-template tags right on Auto Scaling groups.
// An event only names a subject. The subject goes through the queue, which is its lock and its timer,
// and then its live state is read, planned and written.
package propagate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"nodemeta/shared/cloud"
	"nodemeta/shared/event"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
	"nodemeta/shared/ledger"
	"nodemeta/shared/queue"
	"nodemeta/shared/settings"
)

// Propagator works in one region. It handles one event or message at a time.
type Propagator struct {
	settings settings.Settings
	cloud    *cloud.Client
	queue    queue.Queue
	catalog  *catalog
}

// New starts with an empty catalog.
func New(s settings.Settings, client *cloud.Client, q queue.Queue) *Propagator {
	return &Propagator{settings: s, cloud: client, queue: q, catalog: newCatalog(client)}
}

// Patience is how long a message waits for its node group, or retries a fault.
func (*Propagator) Patience() time.Duration { return 30 * time.Minute }

// Event finds the subjects of an event and dispatches them.
func (p *Propagator) Event(ctx context.Context, e event.Event) (finding.Result, error) {
	if e.Failed {
		return finding.Result{}, nil
	}
	if e.Kind == event.Schedule {
		return p.sweep(ctx, e.ID)
	}
	subjects, err := p.subjects(ctx, e)
	if err != nil {
		return finding.Result{}, err
	}
	subjects = slices.DeleteFunc(subjects, func(s queue.Subject) bool { return s.Kind == queue.NodeGroup && !p.settings.Clusters.Match(s.Cluster) })
	return p.queue.Dispatch(ctx, e.ID, subjects, p.work)
}

func (p *Propagator) subjects(ctx context.Context, e event.Event) (subjects []queue.Subject, err error) {
	var groups []fleet.Group
	switch {
	case e.NodeGroup != "":
		return []queue.Subject{{Kind: queue.NodeGroup, Cluster: e.Cluster, NodeGroup: e.NodeGroup, UpdateID: e.UpdateID}}, nil
	case e.Kind == event.GroupChanged || e.Kind == event.GroupUntagged:
		groups, err = p.cloud.Groups(ctx, e.Groups...)
	case e.Kind == event.TemplateChanged && len(e.Templates) > 0:
		groups, err = p.selfManaged(ctx)
		groups = slices.DeleteFunc(groups, func(g fleet.Group) bool { return !g.Uses(e.Templates[0]) })
	}
	// Terraform deletes outside tags from a group that it owns. Putting them back at once would fight its apply,
	// so that is left to the sweep, unless what went is one of the tags that steer us.
	steering := func(key string) bool { return strings.HasPrefix(key, "nodemeta:") && key != ledger.Key }
	restore := e.Kind != event.GroupUntagged || slices.ContainsFunc(e.Keys, steering)
	for _, group := range groups {
		if subject := subjectOf(group); subject.Kind == queue.NodeGroup || p.optedIn(group) && restore {
			subjects = append(subjects, subject)
		}
	}
	return subjects, err
}

// subjectOf resolves an Auto Scaling group to its node group, if it has one, so that every trigger of a group takes the same lock.
func subjectOf(group fleet.Group) queue.Subject {
	if cluster, name, managed := group.NodeGroup(); managed {
		return queue.Subject{Kind: queue.NodeGroup, Cluster: cluster, NodeGroup: name}
	}
	return queue.Subject{Kind: queue.Group, Group: group.Name}
}

func (p *Propagator) optedIn(group fleet.Group) bool {
	_, _, managed := group.NodeGroup()
	return !managed && fleet.IsTrue(group.Tags.Value(fleet.EnableTag)) && p.settings.Clusters.Match(group.Cluster())
}

func (p *Propagator) selfManaged(ctx context.Context) ([]fleet.Group, error) {
	groups, err := p.cloud.GroupsTagged(ctx, fleet.EnableTag)
	return slices.DeleteFunc(groups, func(g fleet.Group) bool { return !p.optedIn(g) }), err
}

// Message handles a queued subject.
func (p *Propagator) Message(ctx context.Context, id, body string) (finding.Result, error) {
	return queue.Handle(ctx, id, body, p.work)
}

func (p *Propagator) work(ctx context.Context, cause string, subject queue.Subject) (finding.Result, error) {
	switch subject.Kind {
	case queue.NodeGroup, queue.Group:
		return p.sync(ctx, subject)
	case queue.Cluster, queue.SelfManaged:
		return p.sweepPart(ctx, cause, subject)
	default:
		return finding.Result{}, fmt.Errorf("%w: its kind is %q", queue.ErrUnreadable, subject.Kind)
	}
}

// sync reads, plans and writes one subject, under its lock.
func (p *Propagator) sync(ctx context.Context, subject queue.Subject) (finding.Result, error) {
	if subject.Kind == queue.NodeGroup && !p.settings.Clusters.Match(subject.Cluster) {
		return finding.Result{}, nil
	}
	// The update is read first: if it had ended by then, the node group that we read next is final.
	var updating bool
	var updateErr error
	if subject.UpdateID != "" && !p.queue.Inline() {
		updating, updateErr = p.cloud.Updating(ctx, subject.Cluster, subject.NodeGroup, subject.UpdateID)
	}
	plan := p.plan(ctx, []queue.Subject{subject})[0]
	if err := errors.Join(plan.Err, updateErr); err != nil {
		return finding.Result{}, err
	}
	plan.waiting = plan.waiting || updating
	return p.carryOut(ctx, plan)
}

// Sync brings a plan's subject up to date, reading it afresh. With a queue it leaves that to the function.
func (p *Propagator) Sync(ctx context.Context, plan Plan) (finding.Result, error) {
	return p.queue.Dispatch(ctx, "", []queue.Subject{plan.subject}, p.work)
}
