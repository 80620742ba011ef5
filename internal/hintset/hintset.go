// Package hintset decides a group's hints: the tags that make the node that Cluster Autoscaler imagines match
// the node that is forecast. What is unknown gets no hint, because a wrong hint is worse than none.
package hintset

import (
	"cmp"
	"maps"
	"slices"

	"nodemeta/internal/autoscaler"
	"nodemeta/internal/blueprint"
	"nodemeta/internal/forecast"
	"nodemeta/internal/hinttag"
	"nodemeta/internal/observation"
	"nodemeta/shared/fleet"
	"nodemeta/shared/ledger"
	"nodemeta/shared/settings"
)

// Hint is a wanted tag. Hints never propagate at launch: their keys hold a slash, which metadata tags forbid.
type Hint struct {
	fleet.Tag
	Source forecast.Source
	// Unseen marks a taint that the autoscaler cannot learn from EKS.
	Unseen bool
}

// Set is the hints for a group, and what got in their way.
type Set struct {
	Hints []Hint     // those that the autoscaler cannot learn from EKS come first, for when not all fit
	Notes fleet.Tags // what we record about them

	// Node is the forecast, corrected by what was learned from Nodes and by the hint tags on the node group.
	Node forecast.Node
	// Sightings explain what an observation has confirmed or changed, by the key of the hint.
	Sightings map[string]Sighting
	// Learned lists the keys of the hints whose value, or whose absence, was learned from Nodes.
	Learned []string
	// MissingDevices are those that the machines have, and that their Nodes did not advertise.
	MissingDevices []string

	Unusable       fleet.Tags // anyone's hints that the autoscaler would drop or misread
	Stale          fleet.Tags // others' hints for taints that the node lacks
	SeveralEffects []string   // the keys of taint hints that stand for more than one effect
	// Unknown is what the forecast cannot know and nothing else settles. A hint tag or a skip list shortens it.
	Unknown []forecast.Unknown
	// NoDriver lists the devices that get no hint for lack of a driver, unless something else settles them.
	NoDriver []string
}

// Of forecasts a group's node and decides its hints. If its ledger cannot be read, no tag counts as ours.
func Of(group blueprint.Group, s settings.Settings) Set { return Observing(group, s, nil) }

// Observing is Of with an observation of the group's Nodes to learn from. The observation may be nil.
func Observing(group blueprint.Group, s settings.Settings, observed *observation.Observation) Set {
	tags, err := ledger.Read(group.ASG.Tags)
	if err != nil {
		tags = ledger.State{Others: group.ASG.Tags}
	}
	b := builder{
		node: forecast.Of(group, declarations(group, s)), group: group, tags: tags, policy: policyOf(s),
		observed: observed, copies: len(Copies(group.NodeGroup, s.CopyTags)),
	}
	return b.build()
}

// For decides the hints for a node, given the tags that its group has now.
func For(node forecast.Node, group blueprint.Group, tags ledger.State, policy Policy) Set {
	b := builder{node: node, group: group, tags: tags, policy: policy}
	return b.build()
}

func (b *builder) build() Set {
	node := b.node
	b.hints, b.corrections, b.withdrawn = map[string]Hint{}, map[string]correction{}, map[string]bool{}
	b.set.Sightings = map[string]Sighting{}
	b.addStated()
	for key, label := range node.Labels {
		b.addFact(hinttag.Label.Key(key), label)
	}
	for _, taint := range node.Taints {
		b.addTaint(taint)
	}
	for name, amount := range node.Resources {
		amount.Value = autoscaler.ResourceHint(name, amount.Value)
		b.addFact(hinttag.Resource.Key(name), amount)
	}
	b.applyLearned()
	b.set.MissingDevices = b.missingDevices()
	b.set.Unknown = slices.DeleteFunc(slices.Clone(node.Unknown), b.settles)
	b.set.NoDriver = slices.DeleteFunc(slices.Clone(node.NoDriver), func(name string) bool {
		return b.settles(forecast.Unknown{Family: hinttag.Resource, Key: name})
	})
	b.keepUnknown()
	b.judgeOthers()
	b.set.Node = b.corrected()
	b.set.Hints = slices.SortedFunc(maps.Values(b.hints), func(x, y Hint) int {
		return cmp.Or(cmp.Compare(x.rank(), y.rank()), cmp.Compare(x.Key, y.Key))
	})
	return b.set
}

// Tags are the notes and the hints.
func (s Set) Tags() fleet.Tags {
	tags := slices.Clone(s.Notes)
	for _, hint := range s.Hints {
		tags = append(tags, hint.Tag)
	}
	return tags
}

// rank orders hints by how much the autoscaler needs them.
func (h Hint) rank() int {
	switch {
	case h.Source == forecast.FromAMI: // without its OS label, a Windows group wakes for Linux pods
		return 0
	case h.Source != forecast.FromAPI || h.Unseen:
		return 1
	}
	return 2
}
