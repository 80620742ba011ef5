package hintset

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"nodemeta/internal/autoscaler"
	"nodemeta/internal/blueprint"
	"nodemeta/internal/forecast"
	"nodemeta/internal/hinttag"
	"nodemeta/internal/observation"
	"nodemeta/shared/fleet"
	"nodemeta/shared/keyrules"
)

// describes reports whether the observed Nodes were made by the group as it is configured now.
// An observation may have waited on the queue while that changed.
func describes(o *observation.Observation, group blueprint.Group) bool {
	if o == nil || o.Version != observation.Version || o.Group != group.ASG.Name {
		return false
	}
	if group.NodeGroup.Changing() || o.Basis != observation.BasisOf(group.ASG, group.NodeGroup) {
		return false
	}
	if group.Managed() || group.ASG.LaunchConfiguration != "" { // there is no alias, so the basis is enough
		return true
	}
	var templates []string
	for _, machine := range group.Machines {
		version := strconv.Itoa(machine.Launch.Number)
		templates = append(templates, observation.TemplateID(machine.Launch.TemplateID, version))
	}
	slices.Sort(templates)
	return slices.Equal(slices.Compact(templates), o.Templates)
}

// observe turns the observation into corrections. Where the Nodes do not agree, what the group has stays as it is.
func (b *builder) observe() {
	keys := b.learnableKeys()
	for _, name := range b.observed.Selected {
		keys = append(keys, hinttag.Label.Key(name))
	}
	for name := range b.observed.Resources {
		keys = append(keys, hinttag.Resource.Key(name))
	}
	slices.Sort(keys)
	imagined := autoscaler.Imagine(b.withoutHints(), autoscaler.Setup{NoDescribeNodegroup: true})
	for _, key := range slices.Compact(keys) {
		// nodelabel may not have reached the Nodes yet, and will give them what is declared.
		if !b.mayLearn(key) || b.hints[key].Source == forecast.FromDeclaration {
			continue
		}
		switch family, name := hinttag.Split(key); family {
		case hinttag.Label:
			b.observeLabel(key, name, imagined)
		case hinttag.Taint:
			b.observeTaint(key, name)
		default:
			b.observeResource(key, name, imagined)
		}
	}
}

func (b *builder) withoutHints() blueprint.Group {
	group := b.group
	group.ASG.Tags = nil
	return group
}

// learn notes what the Nodes have. Where that is what the forecast says, there is nothing to remember.
func (b *builder) learn(key, value, node string) {
	b.corrections[key] = correction{value: value}
	if hint, hinted := b.hints[key]; hinted && hint.Value == value {
		delete(b.corrections, key)
	}
	b.noteSighting(key, node)
}

// withdraw notes that no Node has the key. That is remembered only where the key would otherwise come back,
// or stay unknown.
func (b *builder) withdraw(key string) {
	if b.observed.Partial {
		return
	}
	family, name := hinttag.Split(key)
	_, hinted := b.hints[key]
	delete(b.corrections, key)
	isMissingDevice := family == hinttag.Resource && b.expectsDevice(name)
	if hinted || b.computedAtBoot(family, name) || isMissingDevice {
		b.corrections[key] = correction{absent: true}
	}
	b.withdrawn[key] = true
	b.noteSighting(key, "")
}

// noteSighting records on which Node a key was seen, and what the forecast was, for the plan to show.
func (b *builder) noteSighting(key, node string) {
	sighting := Sighting{Node: cmp.Or(node, b.observed.Node)}
	if hint, hinted := b.hints[key]; hinted {
		sighting.Forecast = &hint.Value
	}
	b.set.Sightings[key] = sighting
}

func (b *builder) observeLabel(key, name string, imagined autoscaler.Node) {
	seen, present := b.observed.Labels[name]
	_, assumed := imagined.Labels[name]
	_, hinted := b.hints[key]
	_, learned := b.corrections[key]
	matters := hinted || learned || b.node.MayHave(hinttag.Label, name) || slices.Contains(b.observed.Selected, name)
	wellFormed := keyrules.KeySyntax(name) == nil && keyrules.ValueSyntax(seen.Value) == nil
	switch {
	case !matters: // its source has just dropped it
	case !present:
		b.withdraw(key)
	case seen.Agreement == observation.Varied:
		delete(b.corrections, key)
		b.withdrawn[key] = true
	case seen.Agreement != observation.Agreed || !wellFormed:
	case assumed && !hinted && imagined.Labels[name] == seen.Value: // the autoscaler knows it already
	default:
		b.learn(key, seen.Value, "")
	}
}

// observeTaint never adds a taint that the configuration does not name, since a live node's taints may be passing.
func (b *builder) observeTaint(key, name string) {
	seen, present := b.observed.Taints[name]
	_, hinted := b.hints[key]
	switch {
	case !present:
		b.withdraw(key)
	case seen.Agreement != observation.Agreed || autoscaler.Unusable(key, seen.Value) != "":
	case hinted: // it is there after all
		delete(b.corrections, key)
		b.noteSighting(key, "")
	case b.node.MayHave(hinttag.Taint, name):
		b.learn(key, seen.Value, "")
	}
}

func (b *builder) observeResource(key, name string, imagined autoscaler.Node) {
	seen, present := b.observed.Resources[name]
	sized := slices.Contains(observation.Sized, name)
	if sized && (len(b.group.TypeNames) == 0 || b.observed.SizedType != b.group.TypeNames[0]) {
		return
	}
	if !present {
		// Every node has a size and some storage, and a hint of 0 is true of a Node that lacks the resource.
		if !sized && name != forecast.Storage && b.hints[key].Value != "0" {
			b.withdraw(key)
		}
		return
	}
	value := autoscaler.ResourceHint(name, seen.Value)
	amount, err := resource.ParseQuantity(value)
	if err != nil || amount.Sign() <= 0 || len(value) > fleet.MaxValueLength || keyrules.KeySyntax(name) != nil {
		return
	}
	current, learned, hinted := b.currentAmount(key)
	assumed, isAssumed := imagined.Resources[name]
	// Of several instance types, the one that is running may be larger than the next.
	mayRise := sized || len(b.group.TypeNames) == 1
	// The smaller of two Nodes may be the odd one. Its amount is better than no hint, but replaces none.
	trusted := seen.Agreement == observation.Agreed || seen.Agreement == observation.Contested && !hinted
	countsItself := name == forecast.NvidiaGPU && isAssumed // the autoscaler takes it from the instance type
	switch {
	case !trusted:
	case countsItself && amount.Equal(assumed) && (mayRise || !hinted): // no hint is needed
		delete(b.corrections, key)
		b.noteSighting(key, seen.Node)
	case !mayRise && hinted && amount.Cmp(current) >= 0:
	case !mayRise && !hinted && countsItself && amount.Cmp(assumed) > 0:
	case learned && !differsEnough(name, current, amount):
	default:
		b.learn(key, value, seen.Node)
	}
}

// currentAmount is the resource's hint before the observation: the one that was learned, or else the forecast's.
func (b *builder) currentAmount(key string) (amount resource.Quantity, learned, hinted bool) {
	c, learned := b.corrections[key]
	value := c.value
	if !learned || c.absent {
		value, learned = b.hints[key].Value, false
	}
	amount, err := resource.ParseQuantity(value)
	return amount, learned, err == nil && !c.absent
}

// differsEnough keeps a learned amount from following the small differences between the nodes of one type.
// A count is exact. An amount of bytes goes down more readily than up, so that it settles on the smaller nodes.
func differsEnough(name string, current, seen resource.Quantity) bool {
	if name != "memory" && name != forecast.Storage {
		return !seen.Equal(current)
	}
	const leastStep = 32 << 20
	now, next := current.AsApproximateFloat64(), seen.AsApproximateFloat64()
	return now-next > max(now*0.01, leastStep) || next-now > max(now*0.05, 4*leastStep)
}
