package nodelabel

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"nodemeta/internal/inventory"
	"nodemeta/internal/run"
	"nodemeta/shared/cloud"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
	"nodemeta/shared/queue"
)

// attempts bounds the tries to patch a Node that others keep changing.
const attempts = 5

// pass is the work on one subject in one cluster.
type pass struct {
	*Labeler
	cluster  string
	endpoint fleet.Endpoint
	nodes    nodes
	reading  *inventory.Reading
	outcome  run.Outcome
}

// open signs in to the cluster. It fails with cloud.ErrGone if there is no such cluster, or if it has no API yet.
func (p *pass) open(ctx context.Context) (err error) {
	var known bool
	if p.endpoint, known = p.endpoints[p.cluster]; !known {
		if p.endpoint, err = p.cloud.Endpoint(ctx, p.cluster); err != nil {
			return err
		}
	}
	config, err := p.connect(ctx, p.endpoint)
	if err != nil {
		return err
	}
	if config.Host == "" {
		return cloud.ErrGone
	}
	p.endpoints[p.cluster] = p.endpoint
	p.nodes, err = newNodes(config)
	return err
}

// namesOf lists the names under which EKS lets an instance authenticate as a node.
func namesOf(instance fleet.Instance) []string {
	return slices.DeleteFunc([]string{instance.PrivateDNS, instance.ID}, func(name string) bool { return name == "" })
}

// claimedInstance is the instance that a Node says it is: aws:///ZONE/ID, or a bare id. It is the kubelet's own word.
func claimedInstance(node *corev1.Node) string { return path.Base(node.Spec.ProviderID) }

// launched waits for one instance's Node. It reads the group only once the Node is there, since it comes back every
// half minute.
func (p *pass) launched(ctx context.Context, group, id string) error {
	instances, err := p.cloud.Instances(ctx, []string{id})
	instance, exists := instances[id]
	p.outcome.End.Wait = !exists || instance.Alive // a describe can lag behind a launch
	if err != nil || !instance.Alive {
		return err
	}
	if err := p.open(ctx); err != nil {
		p.outcome.End.Wait = false
		return unlessGone(err)
	}
	for _, name := range namesOf(instance) {
		node, err := p.nodes.get(ctx, name)
		if apierrors.IsNotFound(err) {
			continue
		}
		if err != nil {
			return p.explain("get node", name, err)
		}
		targets, err := p.targets(ctx, queue.Subject{Kind: queue.Group, Group: group})
		// A group that does not list the instance yet, or that its node group does not list yet, may do so soon.
		if err != nil || len(targets) == 0 || !slices.Contains(targets[0].Instances, id) {
			return err
		}
		p.checkDeclarations(targets[0])
		done, err := p.label(ctx, targets[0], id, node)
		if err != nil || done {
			p.outcome.End.Wait = false
			return err
		}
	}
	return nil
}

func unlessGone(err error) error {
	if errors.Is(err, cloud.ErrGone) {
		return nil
	}
	return err
}

// reconcile brings every Node of a group, a node group or a cluster up to date.
func (p *pass) reconcile(ctx context.Context, subject queue.Subject) error {
	targets, readErr := p.targets(ctx, subject)
	owners := map[string]target{} // by instance id
	var ids []string
	for _, t := range targets {
		p.checkDeclarations(t)
		for _, id := range t.Instances {
			owners[id], ids = t, append(ids, id)
		}
	}
	var err error
	if len(ids) > 0 || subject.Kind == queue.Cluster { // a sweep also proves the access, before any node needs it
		err = unlessGone(p.labelAll(ctx, ids, owners))
	}
	if err = errors.Join(readErr, err); err == nil && subject.Kind == queue.Cluster {
		p.outcome.Coverage.Read = append(p.outcome.Coverage.Read, finding.ScopeOf("cluster", p.cluster))
	}
	return err
}

func (p *pass) labelAll(ctx context.Context, ids []string, owners map[string]target) error {
	if err := p.open(ctx); err != nil {
		return err
	}
	all, err := p.nodes.list(ctx)
	if err != nil {
		return p.explain("list nodes of", p.cluster, err)
	}
	instances, err := p.cloud.Instances(ctx, ids)
	if err != nil {
		return err
	}
	var faults []error
	for _, id := range ids {
		for _, name := range namesOf(instances[id]) {
			if node := all[name]; node != nil && instances[id].Alive {
				delete(all, name)
				_, err := p.label(ctx, owners[id], id, node)
				if _, blocked := errors.AsType[*noAccess](err); blocked {
					return err
				}
				faults = append(faults, err)
			}
		}
	}
	for _, node := range all { // these have no name of any of the instances
		if instance := instances[claimedInstance(node)]; instance.Alive {
			p.mismatch(owners[instance.ID], node,
				fmt.Sprintf("but that instance can only register as %s", finding.Quote(namesOf(instance)...)))
		}
	}
	return cloud.Summary(faults)
}

// label patches the Node that has an instance's name, if its providerID agrees. done is false while the right Node may
// yet come.
func (p *pass) label(ctx context.Context, t target, id string, node *corev1.Node) (done bool, err error) {
	for range attempts {
		if node.Spec.ProviderID == "" { // the cloud controller has not filled it in yet
			return false, nil
		}
		if claimedInstance(node) != id {
			p.mismatch(t, node, fmt.Sprintf("but its name is that of instance %s", id))
			return false, nil
		}
		planned := planPatch(node, t.declared)
		if !planned.empty() && !p.settings.DryRun {
			err = p.nodes.patch(ctx, node.Name, planned)
		}
		if err == nil {
			for _, change := range planned.changes {
				change.Group = t.Name
				p.outcome.Report.Changes = append(p.outcome.Report.Changes, change)
			}
			p.outcome.Coverage.Read = append(p.outcome.Coverage.Read, p.nodeScope(node))
			return true, nil
		}
		name := node.Name
		if apierrors.IsConflict(err) {
			node, err = p.nodes.get(ctx, name)
		}
		if apierrors.IsNotFound(err) {
			return false, nil
		}
		if err != nil {
			return false, p.explain("patch node", name, err)
		}
	}
	return false, fmt.Errorf("patch node %q in cluster %q: it changed under %d attempts", node.Name, p.cluster,
		attempts)
}
