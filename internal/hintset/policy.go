package hintset

import (
	"nodemeta/internal/blueprint"
	"nodemeta/internal/hinttag"
	"nodemeta/shared/declared"
	"nodemeta/shared/glob"
	"nodemeta/shared/settings"
)

// BootTaints match the taints that a node loses once it is ready. They get no hint, because a hint for one
// would block scale-ups that work without it. No such list can be complete.
var BootTaints = glob.List{
	"*not-ready*", "*notready*", "*startup*", "*uninitialized", "*unregistered", "ignore-taint.*", "readiness.k8s.io/*",
	"skyhook.nvidia.com", "nodewright.nvidia.com", "nidhogg.uswitch.com/*",
}

// Policy is the settings that bear on hints.
type Policy struct {
	SkipLabels, SkipTaints, SkipResources glob.List
	Adopt                                 bool
}

func policyOf(s settings.Settings) Policy {
	return Policy{SkipLabels: s.SkipLabels, SkipTaints: s.SkipTaints, SkipResources: s.SkipResources, Adopt: s.Adopt}
}

// Skips reports whether a label, taint or resource with this name never gets a hint.
func (p Policy) Skips(family hinttag.Family, name string) bool {
	switch family {
	case hinttag.Label:
		return p.SkipLabels.Match(name)
	case hinttag.Taint:
		return BootTaints.Match(name) || p.SkipTaints.Match(name)
	case hinttag.Resource:
		return p.SkipResources.Match(name)
	}
	return false
}

// declarations are the labels and taints that nodelabel will give the group's nodes. Where it does not act, no node
// would get them.
func declarations(group blueprint.Group, s settings.Settings) declared.Set {
	if !s.LabelsNodesIn(group.Cluster()) {
		return declared.Set{}
	}
	return declared.Read(group.OwnerTags(), s.NodeLabelKeys)
}
