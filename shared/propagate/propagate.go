// Package propagate keeps Cluster Autoscaler's node-template tags right on Auto Scaling groups.
// An event only names a subject. The subject goes through the queue, which is its lock and its timer,
// and then its live state is read, planned and written.
package propagate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"nodemeta/internal/hinttag"
	"nodemeta/internal/inventory"
	"nodemeta/internal/observation"
	"nodemeta/internal/run"
	"nodemeta/shared/cloud"
	"nodemeta/shared/event"
	"nodemeta/shared/fleet"
	"nodemeta/shared/ledger"
	"nodemeta/shared/queue"
	"nodemeta/shared/settings"
)

// Propagator works in one region. It handles one event or message at a time.
type Propagator struct {
	settings  settings.Settings
	cloud     *cloud.Client
	queue     queue.Queue
	inventory *inventory.Inventory

	updateDenied time.Time // when DescribeUpdate was last refused for good

	observed map[string]*observation.Observation // by Auto Scaling group; see Observe
}

// New starts with empty caches.
func New(s settings.Settings, client *cloud.Client, q queue.Queue) *Propagator {
	return &Propagator{settings: s, cloud: client, queue: q, inventory: inventory.New(client)}
}

// Patience is how long a message waits for its node group, or retries a fault.
func (*Propagator) Patience() time.Duration { return 30 * time.Minute }

// HandleEvent finds the subjects of an event and dispatches them.
func (p *Propagator) HandleEvent(ctx context.Context, e event.Event) (run.Outcome, error) {
	if e.Failed {
		return run.Outcome{}, nil
	}
	if e.Kind == event.Schedule {
		return p.sweep(ctx, e)
	}
	subjects, err := p.subjects(ctx, e)
	if err != nil {
		return run.Outcome{}, err
	}
	subjects = slices.DeleteFunc(subjects, p.outOfScope)
	return p.Submit(ctx, e.ID, subjects)
}

// outOfScope is true of a node group in a cluster that the settings leave out. optedIn judges a self-managed group.
func (p *Propagator) outOfScope(subject queue.Subject) bool {
	return subject.Kind == queue.NodeGroup && !p.settings.Clusters.Match(subject.Cluster)
}

func (p *Propagator) subjects(ctx context.Context, e event.Event) (subjects []queue.Subject, err error) {
	var groups []fleet.Group
	switch {
	case e.NodeGroup != "":
		subject := nodeGroupSubject(e.Cluster, e.NodeGroup)
		subject.UpdateID = e.UpdateID
		return []queue.Subject{subject}, nil
	case e.Kind == event.GroupChanged || e.Kind == event.GroupUntagged:
		groups, err = p.cloud.Groups(ctx, e.Groups...)
	case e.Kind == event.TemplateChanged && len(e.Templates) > 0:
		groups, err = p.selfManaged(ctx)
		groups = slices.DeleteFunc(groups, func(g fleet.Group) bool { return !g.Uses(e.Templates[0]) })
	}
	// Terraform deletes outside tags from a group that it owns. Putting them back at once would fight its apply,
	// so that is left to the sweep, unless what went is one of the tags that steer us.
	restore := e.Kind != event.GroupUntagged || slices.ContainsFunc(e.Keys, steers)
	for _, group := range groups {
		if subject := queue.SubjectOf(group); subject.Kind == queue.NodeGroup || p.optedIn(group) && restore {
			subjects = append(subjects, subject)
		}
	}
	return subjects, err
}

// steers reports whether a tag is one with which users steer nodemeta, rather than one of its own records.
func steers(key string) bool {
	return strings.HasPrefix(key, "nodemeta:") && key != ledger.Key && hinttag.FamilyOf(key) != hinttag.Note
}

func nodeGroupSubject(cluster, name string) queue.Subject {
	return queue.Subject{Kind: queue.NodeGroup, Cluster: cluster, NodeGroup: name}
}

func (p *Propagator) optedIn(group fleet.Group) bool {
	_, _, managed := group.NodeGroup()
	return !managed && fleet.IsTrue(group.Tags.Value(fleet.EnableTag)) && p.settings.Clusters.Match(group.Cluster())
}

func (p *Propagator) selfManaged(ctx context.Context) ([]fleet.Group, error) {
	groups, err := p.cloud.GroupsTagged(ctx, fleet.EnableTag)
	return slices.DeleteFunc(groups, func(g fleet.Group) bool { return !p.optedIn(g) }), err
}

// HandleMessage handles a queued subject.
func (p *Propagator) HandleMessage(ctx context.Context, id, body string) (run.Outcome, error) {
	return queue.Take(ctx, id, body, p.work)
}

func (p *Propagator) work(ctx context.Context, cause string, subject queue.Subject) (run.Outcome, error) {
	switch subject.Kind {
	case queue.NodeGroup, queue.Group:
		return p.sync(ctx, subject)
	case queue.Cluster, queue.SelfManaged:
		return p.sweepPart(ctx, cause, subject)
	default:
		return run.Outcome{}, fmt.Errorf("%w: its kind is %q", queue.ErrUnreadable, subject.Kind)
	}
}

// sync reads, plans and writes one subject, under its lock.
func (p *Propagator) sync(ctx context.Context, subject queue.Subject) (run.Outcome, error) {
	if p.outOfScope(subject) {
		return run.Outcome{}, nil
	}
	// The update is read first: if it had ended by then, the node group that we read next is final.
	updating, updateErr := p.updating(ctx, subject)
	plan := p.planSubject(ctx, subject)
	if plan.Err != nil {
		return run.Outcome{}, plan.Err
	}
	plan.waiting = plan.waiting || updating
	outcome, err := p.carryOut(ctx, plan)
	outcome.Fault(updateErr)
	return outcome, err
}

// updating reports whether to wait for the subject's update. That is all that the read decides, so its failure never
// blocks the hints. After a fault that may pass we wait. If we may not read it, the node group's status must do.
func (p *Propagator) updating(ctx context.Context, subject queue.Subject) (bool, error) {
	recentlyDenied := time.Since(p.updateDenied) < p.Patience()
	if subject.UpdateID == "" || p.queue.Inline() || recentlyDenied {
		return false, nil
	}
	updating, err := p.cloud.Updating(ctx, subject.Cluster, subject.NodeGroup, subject.UpdateID)
	if cloud.Lasting(err) {
		p.updateDenied = time.Now()
		return false, err
	}
	return updating || err != nil, err
}

// Observe makes PlanAll learn from the observations that the subjects carry. Each plan passes its own on to Apply.
func (p *Propagator) Observe(subjects []queue.Subject) {
	p.observed = map[string]*observation.Observation{}
	for _, subject := range subjects {
		p.observed[subject.Observed.Group] = subject.Observed
	}
}

// Submit brings subjects up to date, as if each had come in a message. With a queue it leaves that to the function.
func (p *Propagator) Submit(ctx context.Context, cause string, subjects []queue.Subject) (run.Outcome, error) {
	return p.queue.Submit(ctx, cause, subjects, p.work)
}

// Apply brings a plan's subject up to date, reading it afresh. With a queue it leaves that to the function.
func (p *Propagator) Apply(ctx context.Context, plan Plan) (run.Outcome, error) {
	return p.Submit(ctx, "", []queue.Subject{plan.subject})
}
