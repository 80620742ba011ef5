package judge

import (
	"maps"
	"slices"

	"nodemeta/internal/autoscaler"
	"nodemeta/internal/blueprint"
	"nodemeta/internal/forecast"
	"nodemeta/internal/hintset"
	"nodemeta/internal/hinttag"
	"nodemeta/shared/glob"
	"nodemeta/shared/userdata"
)

// Match says how the two nodes compare in one fact.
type Match string

// Only Wrong and Unknown put a group at risk.
const (
	Same    Match = "same"
	Wrong   Match = "wrong"
	Unknown Match = "unknown" // the real value cannot be known, and nothing answers for it
	// Minor is a difference in storage or pod count, or in a label that a tool sets by itself.
	Minor Match = "minor"
	// Unjudged is what the configuration can neither confirm nor refute, such as a label that a controller adds.
	Unjudged Match = "unjudged"
)

// Fact is one label, taint or resource, on the real node and on the imagined one.
type Fact struct {
	Kind string `json:"kind"` // label, taint or resource
	Key  string `json:"key"`  // forecast.AnyKey where even the key is unknown
	// Real and Imagined are nil where that node lacks the key, and Real also where its value is not known.
	Real     *string         `json:"real"`
	Source   forecast.Source `json:"source,omitempty"` // of the real value
	Imagined *string         `json:"imagined"`
	Match    Match           `json:"match"`

	family hinttag.Family
}

const osLabel = "kubernetes.io/os"

var kindNames = map[hinttag.Family]string{hinttag.Label: "label", hinttag.Taint: "taint", hinttag.Resource: "resource"}

func newFact(family hinttag.Family, key string) Fact {
	return Fact{Kind: kindNames[family], Key: key, family: family}
}

func (f Fact) hintKey() string { return f.family.Key(f.Key) }

// compare lists labels, taints and resources, each by key. It leaves out what both nodes take from the instance type
// and the zone.
func (h *hearing) compare() []Fact {
	imagined := autoscaler.Imagine(h.Group, autoscaler.Setup{Version: h.Autoscaler})
	return slices.Concat(h.compareLabels(imagined), h.compareTaints(imagined), h.compareResources(imagined))
}

// keysOf sorts the keys, together with those of the family that are unknown or that a tag hints.
func (h *hearing) keysOf(family hinttag.Family, keys []string) []string {
	for _, unknown := range h.hints.Node.Unknown {
		if unknown.Family == family {
			keys = append(keys, unknown.Key)
		}
	}
	for _, tag := range h.ASG.Tags {
		if own, name := hinttag.Split(tag.Key); own == family && autoscaler.Unusable(tag.Key, tag.Value) == "" {
			keys = append(keys, name)
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// unsettled reports whether the fact is unknown, and no tag or skip list answers for it.
func (h *hearing) unsettled(f Fact) bool {
	return slices.ContainsFunc(h.hints.Unknown, func(u forecast.Unknown) bool {
		return u.Family == f.family && u.Key == f.Key
	})
}

// outdated reports whether we wrote the fact's hint, and apply would take it off.
func (h *hearing) outdated(f Fact) bool {
	_, ours := h.tags.Ours.Get(f.hintKey())
	_, wanted := h.hints.Tags().Get(f.hintKey())
	return ours && !wanted
}

func (h *hearing) skips(f Fact) bool {
	s := h.settings
	policy := hintset.Policy{SkipLabels: s.SkipLabels, SkipTaints: s.SkipTaints, SkipResources: s.SkipResources}
	return policy.Skips(f.family, f.Key)
}

func (h *hearing) compareLabels(imagined autoscaler.Node) (facts []Fact) {
	labels := maps.Clone(h.hints.Node.Labels)
	if _, stated := labels[osLabel]; !stated && h.runsLinux() {
		labels[osLabel] = forecast.Fact{Value: "linux", Source: forecast.FromAMI}
	}
	for _, key := range h.keysOf(hinttag.Label, slices.Collect(maps.Keys(labels))) {
		f := newFact(hinttag.Label, key)
		if label, has := labels[key]; has {
			f.Real, f.Source = &label.Value, label.Source
		}
		if value, has := imagined.Labels[key]; has {
			f.Imagined = &value
		}
		f.Match = h.matchLabel(f)
		facts = append(facts, f)
	}
	return facts
}

// runsLinux reports whether every machine is known not to run Windows.
func (h *hearing) runsLinux() bool {
	mayBeWindows := func(m blueprint.Machine) bool {
		unknown := h.OS(m) == "" && m.Image.Name == ""
		return unknown || h.OS(m) == userdata.Windows
	}
	return len(h.Machines) > 0 && !slices.ContainsFunc(h.Machines, mayBeWindows) &&
		!h.hints.Node.MayHave(hinttag.Label, osLabel)
}

// These labels are on nodes whether or not anyone asked for them.
var (
	setByEKS    = glob.List{"eks.amazonaws.com/*"}
	setByEksctl = glob.List{"alpha.eksctl.io/*"}
)

// eksctlLifecycle is computed by eksctl's own script, which also computes eksctlInstance.
const (
	eksctlLifecycle = "node-lifecycle"
	eksctlInstance  = "alpha.eksctl.io/instance-id"
)

func (h *hearing) setByATool(f Fact) bool {
	if f.Key == eksctlLifecycle {
		return slices.Contains(forecast.Keys(h.hints.Node.Unknown), eksctlInstance)
	}
	return setByEksctl.Match(f.Key) || h.Managed() && setByEKS.Match(f.Key)
}

func (h *hearing) matchLabel(f Fact) Match {
	unimportant := h.setByATool(f) || h.skips(f)
	switch {
	case f.Real != nil && f.Imagined != nil && *f.Real == *f.Imagined:
		return Same
	case f.Real == nil && h.unsettled(f) && !unimportant:
		return Unknown
	case f.Real == nil && !h.outdated(f):
		return Unjudged
	case unimportant:
		return Minor
	}
	return Wrong
}
