package hintset

import (
	"maps"
	"slices"

	"nodemeta/internal/autoscaler"
	"nodemeta/internal/blueprint"
	"nodemeta/internal/forecast"
	"nodemeta/internal/hinttag"
	"nodemeta/internal/observation"
	"nodemeta/shared/fleet"
	"nodemeta/shared/ledger"
)

// builder takes the sources strongest first. The first to name a key has it.
type builder struct {
	node   forecast.Node
	group  blueprint.Group
	tags   ledger.State
	policy Policy

	observed *observation.Observation // or nil
	copies   int                      // how many tags are copied from the node group

	hints       map[string]Hint
	corrections map[string]correction
	withdrawn   map[string]bool // the keys that the observed Nodes lack, or differ in
	set         Set
}

func (b *builder) add(hint Hint) (added bool) {
	if _, taken := b.hints[hint.Key]; taken || b.policy.Skips(hinttag.Split(hint.Key)) {
		return false
	}
	b.hints[hint.Key] = hint
	return true
}

// addStated takes the hint tags on a node group, which the autoscaler does not read there. They beat the forecast.
func (b *builder) addStated() {
	nodeGroup := b.group.NodeGroup
	for _, key := range slices.Sorted(maps.Keys(nodeGroup.Tags)) {
		tag := fleet.Tag{Key: key, Value: nodeGroup.Tags[key]}
		family, name := hinttag.Split(key)
		switch {
		case autoscaler.Unusable(tag.Key, tag.Value) != "":
			b.set.Unusable = append(b.set.Unusable, tag)
		case family.IsHint():
			hasName := func(t fleet.Taint) bool { return t.Key == name }
			inAPI := slices.ContainsFunc(autoscaler.APITaints(nodeGroup), hasName)
			b.add(Hint{Tag: tag, Source: forecast.FromTag, Unseen: family == hinttag.Taint && !inAPI})
		}
	}
}

// addFact hints a label or a resource. One that we only derive from the machine gives way to anyone's usable tag.
func (b *builder) addFact(key string, fact forecast.Fact) {
	derived := fact.Source == forecast.FromAMI || hinttag.FamilyOf(key) == hinttag.Resource
	if !derived || !b.givenByOthers(key) {
		b.add(Hint{Tag: fleet.Tag{Key: key, Value: fact.Value}, Source: fact.Source})
	}
}

// addTaint hints the strictest effect of a key, whichever source has it: a node gets them all, and a tag holds one.
// Only a hint tag on the node group overrules that.
func (b *builder) addTaint(taint forecast.Taint) {
	hint := Hint{
		Tag:    fleet.Tag{Key: hinttag.Taint.Key(taint.Key), Value: taint.TagValue()},
		Source: taint.Source,
		Unseen: !slices.Contains(autoscaler.APITaints(b.group.NodeGroup), taint.Taint),
	}
	if b.add(hint) {
		return
	}
	held, hinted := b.hints[hint.Key]
	earlier, _ := fleet.TaintFromTag(taint.Key, held.Value)
	if !hinted || held.Source == forecast.FromTag || earlier.Effect == taint.Effect {
		return
	}
	if taint.Effect.Strictness() > earlier.Effect.Strictness() {
		b.hints[hint.Key] = hint
	}
	if !slices.Contains(b.set.SeveralEffects, hint.Key) {
		b.set.SeveralEffects = append(b.set.SeveralEffects, hint.Key)
	}
}

// givenByOthers reports whether someone else's tag on the group already tells the autoscaler about the key.
func (b *builder) givenByOthers(key string) bool {
	theirs, ok := b.tags.Others.Get(key)
	return ok && autoscaler.Unusable(key, theirs.Value) == ""
}

// judgeOthers finds others' hints that do harm, apart from those that we are about to adopt.
// Their label hints are left in peace, since controllers add labels that no forecast shows.
func (b *builder) judgeOthers() {
	for _, tag := range b.tags.Others {
		_, wanted := b.hints[tag.Key]
		family, name := hinttag.Split(tag.Key)
		switch {
		case wanted && b.policy.Adopt:
		case autoscaler.Unusable(tag.Key, tag.Value) != "":
			b.set.Unusable = append(b.set.Unusable, tag)
		case family == hinttag.Taint && !wanted && b.lacksTaint(name):
			b.set.Stale = append(b.set.Stale, tag)
		}
	}
}

// lacksTaint is asked of a key that we do not hint. A taint that we skip on the user's word may be real.
// One that the autoscaler ignores does no harm.
func (b *builder) lacksTaint(key string) bool {
	return !b.node.MayHave(hinttag.Taint, key) && !b.policy.SkipTaints.Match(key) &&
		!(autoscaler.Setup{}).IgnoresTaint(key)
}

// settles reports whether a hint, a Node, someone else's tag or a skip list answers for what the forecast cannot know.
func (b *builder) settles(unknown forecast.Unknown) bool {
	if unknown.Key == forecast.AnyKey {
		return false
	}
	key := unknown.Family.Key(unknown.Key)
	_, hinted := b.hints[key]
	_, learned := b.corrections[key]
	return hinted || learned || b.givenByOthers(key) || b.policy.Skips(unknown.Family, unknown.Key)
}
