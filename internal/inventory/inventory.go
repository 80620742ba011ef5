// Package inventory reads groups and all that describes them: node groups, launch templates, images, instance types
// and the account's default for metadata tags. It batches and caches, because Cluster Autoscaler shares the quota.
//
// What never changes is cached in the Inventory, for the life of the process. What can change is cached in
// a Reading, which lasts for one run. Neither is safe for concurrent use.
package inventory

import (
	"context"
	"slices"

	"nodemeta/internal/blueprint"
	"nodemeta/shared/cloud"
	"nodemeta/shared/fleet"
	"nodemeta/shared/userdata"
)

// maxMachines bounds the memory of a function that stays warm for long.
const maxMachines = 10_000

// Inventory reads one region.
type Inventory struct {
	cloud    *cloud.Client
	machines map[fleet.TemplateRef]blueprint.Machine // of numbered template versions
	images   map[string]fleet.Image
	types    map[string]*fleet.InstanceType // nil for one that the region lacks
}

// New starts with empty caches.
func New(client *cloud.Client) *Inventory {
	return &Inventory{
		cloud:    client,
		machines: map[fleet.TemplateRef]blueprint.Machine{},
		images:   map[string]fleet.Image{},
		types:    map[string]*fleet.InstanceType{},
	}
}

// machineOf keeps user data only in its parsed form.
func machineOf(launch fleet.Launch) blueprint.Machine {
	boot, err := userdata.Parse([]byte(launch.UserData))
	launch.UserData = ""
	return blueprint.Machine{Launch: launch, Boot: boot, BootError: err}
}

func (inv *Inventory) template(ctx context.Context, ref fleet.TemplateRef) (blueprint.Machine, error) {
	if machine, ok := inv.machines[ref]; ok {
		return machine, nil
	}
	launch, err := inv.cloud.TemplateVersion(ctx, ref)
	if err != nil {
		return blueprint.Machine{}, err
	}
	machine := machineOf(launch)
	if ref.Pinned() && ref.ID != "" { // a name can be reused
		if len(inv.machines) >= maxMachines {
			clear(inv.machines)
		}
		inv.machines[ref] = machine
	}
	return machine, nil
}

func (inv *Inventory) image(ctx context.Context, id string) (fleet.Image, error) {
	if image, ok := inv.images[id]; ok {
		return image, nil
	}
	image, err := inv.cloud.Image(ctx, id)
	if err == nil {
		inv.images[id] = image
	}
	return image, err
}

// instanceTypes describes the types in their order. It gives none if the region lacks one of them.
func (inv *Inventory) instanceTypes(ctx context.Context, names []string) ([]fleet.InstanceType, error) {
	if err := inv.loadTypes(ctx, names); err != nil {
		return nil, err
	}
	var types []fleet.InstanceType
	for _, name := range names {
		if inv.types[name] == nil {
			return nil, nil
		}
		types = append(types, *inv.types[name])
	}
	return types, nil
}

// maxFilterValues is the most values that one of EC2's filters takes.
const maxFilterValues = 200

func (inv *Inventory) loadTypes(ctx context.Context, names []string) error {
	unread := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, read := inv.types[name]
		return read
	})
	for batch := range slices.Chunk(unread, maxFilterValues) {
		found, err := inv.cloud.InstanceTypes(ctx, batch)
		if err != nil {
			return err
		}
		for _, name := range batch {
			inv.types[name] = nil
			if described, ok := found[name]; ok {
				inv.types[name] = &described
			}
		}
	}
	return nil
}
