package audit

import (
	"context"
	"errors"
	"slices"

	"nodemeta/internal/blueprint"
	"nodemeta/shared/cloud"
	"nodemeta/shared/fleet"
	"nodemeta/shared/sandbox"
)

// finder joins a target's node groups with its Auto Scaling groups.
type finder struct {
	*reader
	unclaimed map[string]fleet.Group // by name, the groups that no node group has named yet
	listedAll bool                   // no Auto Scaling group is missing from the listing
	found     []blueprint.Group
}

// find gives every managed node group in scope, and every other group with the tag of a cluster in scope.
// Those that it cannot read go into the target's Unread.
func (r *reader) find(ctx context.Context, groups []fleet.Group, listedAll bool, gaps []sandbox.Gap) []blueprint.Group {
	f := finder{reader: r, unclaimed: map[string]fleet.Group{}, listedAll: listedAll && len(gaps) == 0}
	for _, group := range groups {
		f.unclaimed[group.Name] = group
	}
	for _, gap := range gaps {
		if r.options.Settings.Clusters.Match(gap.Cluster) {
			r.fault(gap.Err)
		}
	}
	clusters, err := r.cloud.Clusters(ctx)
	r.fault(err)
	for _, cluster := range clusters {
		if r.options.Settings.Clusters.Match(cluster) {
			f.addCluster(ctx, cluster)
		}
	}
	for _, group := range groups {
		if _, unclaimed := f.unclaimed[group.Name]; unclaimed {
			f.addUnclaimed(group, len(r.faults) > 0)
		}
	}
	return f.found
}

func (f *finder) addCluster(ctx context.Context, cluster string) {
	names, err := f.cloud.NodeGroupNames(ctx, cluster)
	f.fault(err)
	for _, name := range names {
		n, err := f.cloud.NodeGroup(ctx, cluster, name)
		switch {
		case err == nil:
			f.addNodeGroup(n)
		case !errors.Is(err, cloud.ErrGone):
			f.fault(err)
			f.addUnreadNodeGroup(cluster, name)
		}
	}
}

func (f *finder) addNodeGroup(n fleet.NodeGroup) {
	listed := slices.DeleteFunc(slices.Clone(n.Groups), func(name string) bool { return f.unclaimed[name].Name == "" })
	for _, name := range listed {
		if asg := f.unclaimed[name]; !n.Leaving() && !asg.Deleting {
			f.found = append(f.found, blueprint.Group{ASG: asg, NodeGroup: n})
		}
		delete(f.unclaimed, name)
	}
	switch {
	case len(listed) > 0 || n.Leaving():
	case !f.listedAll:
		f.Unread = append(f.Unread, Name{Cluster: n.Cluster, NodeGroup: n.Name})
	case n.Status != "CREATING": // which has yet to get its group
		f.found = append(f.found, blueprint.Group{NodeGroup: n})
	}
}

// addUnreadNodeGroup finds the node group's Auto Scaling group by its tags.
func (f *finder) addUnreadNodeGroup(cluster, nodeGroup string) {
	name, own := Name{Cluster: cluster, NodeGroup: nodeGroup}, fleet.Group{}
	for _, asg := range f.unclaimed {
		if c, n, _ := asg.NodeGroup(); c == cluster && n == nodeGroup && asg.Name > own.Name {
			own = asg
		}
	}
	name.Group = own.Name
	delete(f.unclaimed, own.Name)
	f.unread(name, own)
}

// addUnclaimed adds a self-managed group. A group with EKS's tags that no node group names is left over, or is about
// to be named, unless its node group was missed because a read failed.
func (f *finder) addUnclaimed(asg fleet.Group, missedSome bool) {
	cluster := asg.Cluster()
	_, nodeGroup, managed := asg.NodeGroup()
	switch {
	case cluster == "" || asg.Deleting || !f.options.Settings.Clusters.Match(cluster):
	case !managed:
		f.found = append(f.found, blueprint.Group{ASG: asg})
	case missedSome:
		f.unread(Name{Cluster: cluster, NodeGroup: nodeGroup, Group: asg.Name}, asg)
	}
}
