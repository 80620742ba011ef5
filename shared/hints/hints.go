// Package hints works out what a group's nodes will look like, and from that the node-template tags that let
// Cluster Autoscaler scale the group up from zero. What cannot be known is left out and reported: a wrong hint is worse than none.
package hints

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"nodemeta/shared/declared"
	"nodemeta/shared/fleet"
	"nodemeta/shared/glob"
	"nodemeta/shared/keyrules"
)

// Source is where a tag comes from.
type Source string

// The sources, strongest first.
const (
	fromTag          Source = "node group tag"
	fromAPI          Source = "API"
	fromDeclaration  Source = "declaration"
	fromUserData     Source = "user data"
	fromDisk         Source = "disk"
	fromAMI          Source = "AMI"
	fromInstanceType Source = "instance type"
	fromInterfaces   Source = "network interfaces"
)

// Hint is a wanted tag. Hints never propagate at launch: their keys hold a slash, which is the very outage that imdsguard reports.
type Hint struct {
	fleet.Tag
	Source Source
	// Unseen marks a taint that the autoscaler cannot learn from EKS.
	Unseen bool
}

// Facts is all that is known about one Auto Scaling group.
type Facts struct {
	NodeGroup fleet.NodeGroup // zero for a self-managed group
	Declared  declared.Set
	Machines  []Machine            // one for each template that the group launches
	Types     []fleet.InstanceType // empty unless all of the group's types are known
	Others    fleet.Tags           // the tags on the group that are not ours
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
	b := builder{Policy: policy, others: facts.Others, hints: map[string]Hint{}}
	b.fromNodeGroup(facts.NodeGroup)
	b.labels(fromDeclaration, facts.Declared.Labels)
	b.taints(fromDeclaration, facts.Declared.Taints)
	b.fromUserData(facts.Machines)
	for _, hint := range derive(facts) {
		if !b.givenByOthers(hint.Key) { // a derived hint gives way to anyone's usable tag
			b.add(hint)
		}
	}
	for _, tag := range facts.Others {
		_, replaced := b.hints[tag.Key]
		if Unusable(tag.Key, tag.Value) != "" && (!replaced || !policy.Adopt) {
			b.Unusable = append(b.Unusable, tag)
		}
	}
	b.Hints = slices.SortedFunc(maps.Values(b.hints), func(x, y Hint) int {
		return cmp.Or(cmp.Compare(x.rank(), y.rank()), cmp.Compare(x.Key, y.Key))
	})
	return b.Wanted
}

func (h Hint) rank() int {
	switch {
	case h.Source == fromAMI: // without its OS label, a Windows group wakes for Linux pods
		return 0
	case h.Source != fromAPI || h.Unseen:
		return 1
	}
	return 2
}

// builder takes the sources strongest first, and the first to name a key has it.
type builder struct {
	Wanted
	Policy
	others fleet.Tags
	hints  map[string]Hint
}

func (b *builder) skipped(key string) bool {
	if name, ok := strings.CutPrefix(key, LabelPrefix); ok {
		return b.SkipLabels.Match(name)
	}
	name, ok := strings.CutPrefix(key, TaintPrefix)
	return ok && (BootTaints.Match(name) || b.SkipTaints.Match(name))
}

// givenByOthers reports whether someone else's tag on the group already tells the autoscaler about the key.
func (b *builder) givenByOthers(key string) bool {
	theirs, ok := b.others.Get(key)
	return ok && Unusable(key, theirs.Value) == ""
}

func (b *builder) add(hint Hint) (added bool) {
	if _, taken := b.hints[hint.Key]; taken || b.skipped(hint.Key) {
		return false
	}
	b.hints[hint.Key] = hint
	return true
}

func (b *builder) labels(source Source, labels map[string]string) {
	for key, value := range labels {
		b.add(Hint{Tag: fleet.Tag{Key: LabelPrefix + key, Value: value}, Source: source})
	}
}

// taints hints the strictest effect of each key, whichever source has it: a node gets them all, and a tag holds one.
// Only a hint tag on the node group overrules that.
func (b *builder) taints(source Source, taints []fleet.Taint) {
	byValue := func(x, y fleet.Taint) int { return cmp.Compare(x.Value, y.Value) }
	for _, taint := range slices.SortedFunc(slices.Values(taints), byValue) {
		hint := Hint{Tag: fleet.Tag{Key: TaintPrefix + taint.Key, Value: taint.TagValue()}, Source: source}
		hint.Unseen = source != fromAPI || taint.Value == "" // the autoscaler skips an API taint that has no value
		if taint.Effect.Strictness() == 0 || b.add(hint) {
			continue
		}
		held, hinted := b.hints[hint.Key]
		earlier, _ := fleet.TaintFromTag(taint.Key, held.Value)
		if !hinted || held.Source == fromTag || earlier.Effect == taint.Effect {
			continue
		}
		if taint.Effect.Strictness() > earlier.Effect.Strictness() {
			b.hints[hint.Key] = hint
		}
		if !slices.Contains(b.SeveralEffect, hint.Key) {
			b.SeveralEffect = append(b.SeveralEffect, hint.Key)
		}
	}
}

func (b *builder) fromNodeGroup(n fleet.NodeGroup) {
	if n.Name == "" {
		return
	}
	for _, key := range slices.Sorted(maps.Keys(n.Tags)) {
		tag := fleet.Tag{Key: key, Value: n.Tags[key]}
		switch family := FamilyOf(key); {
		case Unusable(key, tag.Value) != "":
			b.Unusable = append(b.Unusable, tag)
		case family != Copied:
			inAPI := slices.ContainsFunc(n.Taints, func(t fleet.Taint) bool { return TaintPrefix+t.Key == key && t.Value != "" })
			b.add(Hint{Tag: tag, Source: fromTag, Unseen: family == Taint && !inAPI})
		}
	}
	b.labels(fromAPI, map[string]string{
		"eks.amazonaws.com/nodegroup":    n.Name,
		"eks.amazonaws.com/capacityType": cmp.Or(n.CapacityType, "ON_DEMAND"),
	})
	b.labels(fromAPI, n.Labels)
	b.taints(fromAPI, n.Taints)
	for key := range n.Labels {
		if keyrules.KubeletRefuses(key) {
			b.Refused = append(b.Refused, key)
		}
	}
}

// copiesNever are keys that mean something to AWS, EKS, the autoscaler or nodemeta.
var copiesNever = glob.List{"aws:*", "nodemeta:*", fleet.ClusterKeyPrefix + "*", "k8s.io/cluster-autoscaler/*",
	"*eks:*", "*" + Prefix + "*"} // the autoscaler makes a label of these two wherever in a key they stand

// Copies picks the node group's tags that go to its Auto Scaling group as they are.
func Copies(n fleet.NodeGroup, keys glob.List) (copies []Hint) {
	for _, key := range slices.Sorted(maps.Keys(n.Tags)) {
		if keys.Match(key) && !copiesNever.Match(strings.ToLower(key)) {
			copies = append(copies, Hint{Tag: fleet.Tag{Key: key, Value: n.Tags[key]}, Source: fromTag})
		}
	}
	return copies
}
