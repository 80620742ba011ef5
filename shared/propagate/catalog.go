package propagate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"nodemeta/shared/cloud"
	"nodemeta/shared/fleet"
	"nodemeta/shared/hints"
	"nodemeta/shared/userdata"
)

// maxTemplates bounds the memory of an instance that stays warm for long.
const maxTemplates = 10_000

// catalog reads what a group's machines are made of. Numbered template versions, images and instance types
// never change, so each is read once in the life of the process. User data is kept only in its parsed form.
type catalog struct {
	cloud     *cloud.Client
	templates map[fleet.TemplateRef]hints.Machine
	images    map[string]fleet.Image
	types     map[string]*fleet.InstanceType // nil for one that the region lacks
}

func newCatalog(client *cloud.Client) *catalog {
	return &catalog{client, map[fleet.TemplateRef]hints.Machine{}, map[string]fleet.Image{}, map[string]*fleet.InstanceType{}}
}

// describe fills in the machines and instance types. unsaved says what a saved folder lacks; the rest is still described.
func (c *catalog) describe(ctx context.Context, facts *hints.Facts, group fleet.Group) (unsaved []error, err error) {
	// tolerate lets the work go on without something that is gone or was not saved.
	tolerate := func(fault error) {
		if errors.Is(fault, cloud.ErrNotSaved) {
			unsaved = append(unsaved, fault)
		} else if !errors.Is(fault, cloud.ErrGone) {
			err = errors.Join(err, fault)
		}
	}
	n := facts.NodeGroup
	var typeNames []string
	for _, read := range c.sources(n, group) {
		machine, fault := read(ctx)
		tolerate(fault)
		if errors.Is(fault, cloud.ErrGone) {
			machine.Unreadable = fault
		}
		machine.DiskUnknown = fault != nil || group.OwnImages
		if id := machine.Launch.ImageID; !n.ChoosesImage() && strings.HasPrefix(id, "ami-") { // and not resolve:ssm:
			machine.Image, fault = c.image(ctx, id)
			tolerate(fault)
		}
		facts.Machines, typeNames = append(facts.Machines, machine), append(typeNames, machine.Launch.InstanceType)
	}
	switch {
	case len(n.InstanceTypes) > 0:
		typeNames = n.InstanceTypes
	case len(group.InstanceTypes) > 0:
		typeNames = group.InstanceTypes
	}
	if err == nil && !group.ByAttributes && !slices.Contains(typeNames, "") && facts.NeedsTypes(typeNames) {
		var fault error
		facts.Types, fault = c.instanceTypes(ctx, typeNames)
		tolerate(fault)
	}
	return unsaved, err
}

type source func(context.Context) (hints.Machine, error)

// sources lists where the group's machines are described. For a node group that is the user's own template:
// EKS's copy keeps labels that were since removed.
func (c *catalog) sources(n fleet.NodeGroup, group fleet.Group) (sources []source) {
	refs := group.Templates
	switch {
	case n.Name != "" && n.Template.IsZero():
		return []source{func(context.Context) (hints.Machine, error) { return hints.Machine{}, nil }}
	case n.Name != "":
		refs = []fleet.TemplateRef{n.Template}
	case group.LaunchConfiguration != "":
		return []source{func(ctx context.Context) (hints.Machine, error) {
			launch, err := c.cloud.LaunchConfiguration(ctx, group.LaunchConfiguration)
			return machineOf(launch), err
		}}
	}
	for _, ref := range refs {
		sources = append(sources, func(ctx context.Context) (hints.Machine, error) { return c.template(ctx, ref) })
	}
	return sources
}

func machineOf(launch fleet.Launch) hints.Machine {
	boot, err := userdata.Parse([]byte(launch.UserData))
	launch.UserData = ""
	return hints.Machine{Launch: launch, Boot: boot, Unreadable: err}
}

func (c *catalog) template(ctx context.Context, ref fleet.TemplateRef) (hints.Machine, error) {
	if machine, ok := c.templates[ref]; ok {
		return machine, nil
	}
	launch, err := c.cloud.TemplateVersion(ctx, ref)
	machine := machineOf(launch)
	if err == nil && ref.Pinned() && ref.ID != "" { // a name can be reused
		if len(c.templates) >= maxTemplates {
			clear(c.templates)
		}
		c.templates[ref] = machine
	}
	return machine, err
}

func (c *catalog) image(ctx context.Context, id string) (fleet.Image, error) {
	if image, ok := c.images[id]; ok {
		return image, nil
	}
	image, err := c.cloud.Image(ctx, id)
	if err == nil {
		c.images[id] = image
	}
	return image, err
}

// instanceTypes is empty unless all are known, since a hint is the smallest amount among them.
func (c *catalog) instanceTypes(ctx context.Context, names []string) (types []fleet.InstanceType, err error) {
	unread := slices.DeleteFunc(slices.Clone(names), func(name string) bool { _, read := c.types[name]; return read })
	if len(unread) > 0 {
		found, err := c.cloud.InstanceTypes(ctx, unread)
		if err != nil {
			return nil, err
		}
		for _, name := range unread {
			c.types[name] = nil
			if t, ok := found[name]; ok {
				c.types[name] = &t
			}
		}
	}
	for _, name := range names {
		if c.types[name] == nil {
			return nil, nil
		}
		types = append(types, *c.types[name])
	}
	return types, nil
}
