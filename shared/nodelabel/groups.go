package nodelabel

import (
	"context"
	"errors"
	"slices"

	"nodemeta/shared/cloud"
	"nodemeta/shared/declared"
	"nodemeta/shared/fleet"
	"nodemeta/shared/queue"
)

// target is a group with its instances and what is declared for them.
type target struct {
	fleet.Group
	declared declared.Set
}

// targets reads the subject's groups. With an error, it still returns those that it could read.
func (p *pass) targets(ctx context.Context, subject queue.Subject) ([]target, error) {
	nodeGroups := map[string]fleet.NodeGroup{}
	names := []string{subject.Group}
	switch subject.Kind {
	case queue.NodeGroup:
		n, err := p.nodeGroup(ctx, subject.NodeGroup, nodeGroups)
		if err != nil {
			return nil, err
		}
		names = n.Groups
	case queue.Cluster: // EKS puts this tag on its own groups too
		groups, err := p.cloud.GroupsTagged(ctx, fleet.ClusterKeyPrefix+p.cluster)
		if err != nil {
			return nil, err
		}
		names = nil
		for _, group := range groups {
			names = append(names, group.Name)
		}
	default:
	}
	groups, err := p.cloud.GroupsWithInstances(ctx, names...)
	faults := []error{err}
	var targets []target
	for _, group := range groups {
		if group.Cluster() != p.cluster {
			continue
		}
		tags := group.Tags.Map()
		if _, name, managed := group.NodeGroup(); managed {
			n, err := p.nodeGroup(ctx, name, nodeGroups)
			// Anyone who can make a group can give it EKS's tags, so the node group must name it back.
			faults = append(faults, err)
			if !slices.Contains(n.Groups, group.Name) {
				continue
			}
			tags = n.Tags
		}
		targets = append(targets, target{group, declared.Read(tags, p.settings.NodeLabelKeys)})
	}
	return targets, cloud.Summary(faults)
}

// nodeGroup is zero for one that is gone.
func (p *pass) nodeGroup(ctx context.Context, name string, read map[string]fleet.NodeGroup) (fleet.NodeGroup, error) {
	if n, ok := read[name]; ok {
		return n, nil
	}
	n, err := p.cloud.NodeGroup(ctx, p.cluster, name)
	if err != nil && !errors.Is(err, cloud.ErrGone) {
		return n, err
	}
	read[name] = n
	return n, nil
}
