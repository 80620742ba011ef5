// Package hintset decides a group's hints: the tags that make the node that Cluster Autoscaler imagines match
// the node that is forecast. What is unknown gets no hint, because a wrong hint is worse than none.
package hintset

import (
	"cmp"
	"maps"
	"slices"

	"nodemeta/internal/autoscaler"
	"nodemeta/internal/forecast"
	"nodemeta/internal/hinttag"
	"nodemeta/shared/fleet"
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
	Hints []Hint // those that the autoscaler cannot learn from EKS come first, for when not all fit

	Unusable       fleet.Tags // anyone's hints that the autoscaler would drop or misread
	SeveralEffects []string   // the keys of taint hints that stand for more than one effect
	// Unknown is what the forecast cannot know and nothing else settles. A hint tag or a skip list shortens it.
	Unknown []forecast.Unknown
}

// For decides a group's hints. The node group is zero for a self-managed group, and others are the tags on the
// Auto Scaling group that are not ours.
func For(node forecast.Node, nodeGroup fleet.NodeGroup, others fleet.Tags, policy Policy) Set {
	b := builder{policy: policy, others: others, hints: map[string]Hint{}}
	b.addStated(nodeGroup)
	for key, label := range node.Labels {
		b.addFact(hinttag.Label.Key(key), label)
	}
	for _, taint := range node.Taints {
		b.addTaint(taint)
	}
	for name, amount := range node.Resources {
		if value, needed := autoscaler.ResourceHint(name, amount.Value); needed {
			b.addFact(hinttag.Resource.Key(name), forecast.Fact{Value: value, Source: amount.Source})
		}
	}
	b.findUnusable()
	b.set.Unknown = slices.DeleteFunc(slices.Clone(node.Unknown), b.settles)
	b.set.Hints = slices.SortedFunc(maps.Values(b.hints), func(x, y Hint) int {
		return cmp.Or(cmp.Compare(x.rank(), y.rank()), cmp.Compare(x.Key, y.Key))
	})
	return b.set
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
