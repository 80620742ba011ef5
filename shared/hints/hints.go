// Package hints gives the node-template tags that let Cluster Autoscaler scale a group up from zero.
//
// Deprecated: nodemeta now forecasts a group's node first, and derives the hints from that. This package passes
// its input on to that code, and stays for programs that import it.
package hints

import (
	"slices"

	"nodemeta/internal/blueprint"
	"nodemeta/internal/forecast"
	"nodemeta/internal/hintset"
	"nodemeta/internal/hinttag"
	"nodemeta/shared/declared"
	"nodemeta/shared/fleet"
	"nodemeta/shared/glob"
	"nodemeta/shared/ledger"
	"nodemeta/shared/userdata"
)

// BootTaints match the taints that a node loses once it is ready. They get no hint.
var BootTaints = hintset.BootTaints

// Source is where a tag comes from.
type Source string

// Hint is a wanted tag.
type Hint struct {
	fleet.Tag
	Source Source
	// Unseen marks a taint that the autoscaler cannot learn from EKS.
	Unseen bool
}

// Machine is what one template or launch configuration makes. A node group with no template has a zero one.
type Machine struct {
	Launch     fleet.Launch
	Boot       userdata.Node
	Unreadable error       // of the user data, or of the whole template
	Image      fleet.Image // zero where EKS chooses the AMI
	// DiskUnknown is set when the template, or the AMI that really boots, could not be read.
	DiskUnknown bool
}

// Facts is all that is known about one Auto Scaling group.
type Facts struct {
	NodeGroup fleet.NodeGroup // zero for a self-managed group
	Declared  declared.Set
	Machines  []Machine            // one for each template that the group launches
	Types     []fleet.InstanceType // empty unless all of the group's types are known
	Others    fleet.Tags           // the tags on the group that are not ours
}

func (f Facts) blueprint() blueprint.Group {
	group := blueprint.Group{NodeGroup: f.NodeGroup, Types: f.Types}
	for _, m := range f.Machines {
		machine := blueprint.Machine{Launch: m.Launch, Boot: m.Boot, BootError: m.Unreadable, Image: m.Image}
		group.Machines = append(group.Machines, machine)
		group.ASG.OwnImages = group.ASG.OwnImages || m.DiskUnknown
	}
	return group
}

// NeedsTypes reports whether describing these instance types could add a hint.
func (f Facts) NeedsTypes(names []string) bool {
	group := f.blueprint()
	group.TypeNames = names
	return group.HintsNeedTypes()
}

// Policy is the settings that bear on hints.
type Policy struct {
	SkipLabels, SkipTaints glob.List
	Adopt                  bool
}

// Wanted is the hints for a group, and what got in their way.
type Wanted struct {
	Hints []Hint // those that the autoscaler cannot learn from EKS come first, for when not all fit

	Unusable      fleet.Tags // anyone's hints that the autoscaler would drop or misread
	SeveralEffect []string   // hint keys of taints that have more than one effect
	Unknown       []string   // label and taint keys that user data decides at boot; "*" where even the key is unknown
	Unreadable    error      // why user data could not be read at all
	Refused       []string   // label keys that make the kubelet exit
}

// For decides a group's hints.
func For(facts Facts, policy Policy) Wanted {
	group := facts.blueprint()
	node := forecast.Of(group, facts.Declared)
	set := hintset.For(node, group, ledger.State{Others: facts.Others},
		hintset.Policy{SkipLabels: policy.SkipLabels, SkipTaints: policy.SkipTaints, Adopt: policy.Adopt})
	unknown := slices.DeleteFunc(set.Unknown, func(u forecast.Unknown) bool { return u.Family == hinttag.Resource })
	refused := node.Refused
	for _, fatal := range node.Fatal {
		refused = append(refused, fatal.Keys...)
	}
	return Wanted{
		Hints: convert(set.Hints), Unusable: set.Unusable, SeveralEffect: set.SeveralEffects,
		Unknown: forecast.Keys(unknown), Unreadable: node.Unreadable, Refused: refused,
	}
}

// Copies picks the node group's tags that go to its Auto Scaling group as they are.
func Copies(n fleet.NodeGroup, keys glob.List) []Hint { return convert(hintset.Copies(n, keys)) }

func convert(hints []hintset.Hint) (converted []Hint) {
	for _, hint := range hints {
		converted = append(converted, Hint{hint.Tag, Source(hint.Source), hint.Unseen})
	}
	return converted
}
