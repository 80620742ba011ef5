package nodelabel

import (
	"context"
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
	groups, err := p.groups(ctx, subject)
	if err != nil {
		return nil, err
	}
	var faults []error
	var targets []target
	for _, group := range groups {
		if group.Cluster() != p.cluster {
			continue
		}
		tags := group.Tags.Map()
		if _, name, managed := group.NodeGroup(); managed {
			n, err := p.reading.NodeGroup(ctx, p.cluster, name)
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

func (p *pass) groups(ctx context.Context, subject queue.Subject) ([]fleet.Group, error) {
	switch subject.Kind {
	case queue.Cluster: // EKS puts this tag on its own groups too
		return p.cloud.GroupsTaggedWithInstances(ctx, fleet.ClusterKeyPrefix+p.cluster)
	case queue.NodeGroup:
		n, err := p.reading.NodeGroup(ctx, p.cluster, subject.NodeGroup)
		if err != nil {
			return nil, err
		}
		return p.cloud.GroupsWithInstances(ctx, n.Groups...)
	default:
		return p.cloud.GroupsWithInstances(ctx, subject.Group)
	}
}
