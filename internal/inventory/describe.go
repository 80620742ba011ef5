package inventory

import (
	"context"
	"errors"
	"slices"
	"strings"

	"nodemeta/internal/blueprint"
	"nodemeta/shared/cloud"
	"nodemeta/shared/fleet"
)

// gapOf sorts the error of a read. A source that is deleted or was not saved is a gap, and the work goes on
// without it. Any other error is a failed read.
func gapOf(err error) (blueprint.Gap, error) {
	switch {
	case errors.Is(err, cloud.ErrNotSaved):
		return blueprint.Gap{NotSaved: true, Err: err}, nil
	case errors.Is(err, cloud.ErrGone):
		return blueprint.Gap{Err: err}, nil
	}
	return blueprint.Gap{}, err
}

// Describe reads what a group launches. The node group is zero for a self-managed group.
// Instance types are described only where a hint needs them.
func (inv *Inventory) Describe(ctx context.Context, n fleet.NodeGroup, asg fleet.Group) (blueprint.Group, error) {
	group := blueprint.Group{ASG: asg, NodeGroup: n}
	var err error
	if group.Machines, err = inv.machinesOf(ctx, group); err != nil {
		return blueprint.Group{}, err
	}
	group.TypeNames = typeNames(group)
	if group.HintsNeedTypes() {
		err = inv.addTypes(ctx, &group)
	}
	return group, err
}

// DescribeTypes describes the instance types of all the groups, in as few calls as it can.
func (inv *Inventory) DescribeTypes(ctx context.Context, groups []blueprint.Group) error {
	var names []string
	for _, group := range groups {
		names = append(names, group.TypeNames...)
	}
	slices.Sort(names)
	// If a saved folder lacks one type, each group finds out below whether that is one of its own.
	if _, err := gapOf(inv.loadTypes(ctx, slices.Compact(names))); err != nil {
		return err
	}
	for i := range groups {
		if err := inv.addTypes(ctx, &groups[i]); err != nil {
			return err
		}
	}
	return nil
}

func (inv *Inventory) addTypes(ctx context.Context, group *blueprint.Group) (err error) {
	group.Types, err = inv.instanceTypes(ctx, group.TypeNames)
	group.TypesGap, err = gapOf(err)
	return err
}

// machinesOf reads a node group's own template, and not EKS's copy, which keeps labels that were since removed.
func (inv *Inventory) machinesOf(ctx context.Context, group blueprint.Group) ([]blueprint.Machine, error) {
	refs := group.ASG.Templates
	switch {
	case group.Managed() && group.NodeGroup.Template.IsZero():
		return []blueprint.Machine{{}}, nil
	case group.Managed():
		refs = []fleet.TemplateRef{group.NodeGroup.Template}
	case group.ASG.LaunchConfiguration != "":
		launch, err := inv.cloud.LaunchConfiguration(ctx, group.ASG.LaunchConfiguration)
		machine, err := inv.complete(ctx, group, machineOf(launch), err)
		return []blueprint.Machine{machine}, err
	}
	var machines []blueprint.Machine
	for _, ref := range refs {
		machine, err := inv.template(ctx, ref)
		if machine, err = inv.complete(ctx, group, machine, err); err != nil {
			return nil, err
		}
		machines = append(machines, machine)
	}
	return machines, nil
}

// complete marks the gap, if reading the machine left one, and adds its image.
func (inv *Inventory) complete(
	ctx context.Context, group blueprint.Group, machine blueprint.Machine, readErr error,
) (_ blueprint.Machine, err error) {
	if machine.TemplateGap, err = gapOf(readErr); err != nil {
		return machine, err
	}
	id := machine.Launch.ImageID
	if group.NodeGroup.ChoosesImage() || !strings.HasPrefix(id, "ami-") { // such as resolve:ssm:
		return machine, nil
	}
	machine.Image, err = inv.image(ctx, id)
	machine.ImageGap, err = gapOf(err)
	return machine, err
}

// typeNames is empty where the group picks its types by attributes, or where a template that would name one is missing.
func typeNames(group blueprint.Group) []string {
	switch {
	case group.ASG.ByAttributes:
		return nil
	case len(group.NodeGroup.InstanceTypes) > 0:
		return group.NodeGroup.InstanceTypes
	case len(group.ASG.InstanceTypes) > 0:
		return group.ASG.InstanceTypes
	}
	var names []string
	for _, machine := range group.Machines {
		if machine.Launch.InstanceType == "" {
			return nil
		}
		names = append(names, machine.Launch.InstanceType)
	}
	return names
}
