package judge

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"nodemeta/internal/autoscaler"
	"nodemeta/internal/forecast"
	"nodemeta/internal/hinttag"
	"nodemeta/shared/fleet"
)

// accelerators are the devices that a node cannot have unless its instance type does.
var accelerators = map[string]func(fleet.InstanceType) int{
	forecast.NvidiaGPU:          func(t fleet.InstanceType) int { return t.NvidiaGPUs },
	"amd.com/gpu":               func(t fleet.InstanceType) int { return t.AMDGPUs },
	"habana.ai/gaudi":           func(t fleet.InstanceType) int { return t.Gaudis },
	"aws.amazon.com/neuron":     func(t fleet.InstanceType) int { return t.NeuronDevices },
	"aws.amazon.com/neuroncore": func(t fleet.InstanceType) int { return t.NeuronCores },
}

// isDevice tells an extended resource, whose name has a domain, from those that every node has.
func isDevice(name string) bool { return strings.Contains(name, "/") || name == forecast.AnyKey }

// fewest is how many of an accelerator the group's poorest instance type has.
func (h *hearing) fewest(count func(fleet.InstanceType) int) (least int, known bool) {
	if len(h.Types) == 0 {
		// Types that need no describing include one with no accelerator.
		return 0, len(h.TypeNames) > 0 && !h.HintsNeedTypes()
	}
	least = count(h.Types[0])
	for _, t := range h.Types {
		least = min(least, count(t))
	}
	return least, true
}

// realResources adds what the forecast leaves to the instance type: NVIDIA's GPUs, and the lack of an accelerator
// that the autoscaler expects.
func (h *hearing) realResources(imagined autoscaler.Node) map[string]forecast.Fact {
	resources := maps.Clone(h.hints.Node.Resources)
	for name, count := range accelerators {
		_, stated := resources[name]
		least, known := h.fewest(count)
		expected := imagined.Resources[name]
		lacking := least == 0 && !expected.IsZero()
		if !stated && known && (lacking || least > 0 && name == forecast.NvidiaGPU) {
			resources[name] = forecast.Fact{Value: strconv.Itoa(least), Source: forecast.FromInstanceType}
		}
	}
	return resources
}

func (h *hearing) compareResources(imagined autoscaler.Node) (facts []Fact) {
	resources := h.realResources(imagined)
	for _, name := range h.keysOf(hinttag.Resource, slices.Collect(maps.Keys(resources))) {
		f := newFact(hinttag.Resource, name)
		var onReal, onImagined resource.Quantity
		if amount, has := resources[name]; has {
			f.Real, f.Source = &amount.Value, amount.Source
			onReal, _ = resource.ParseQuantity(amount.Value) // a forecast holds only quantities
		}
		if amount, has := imagined.Resources[name]; has {
			onImagined = autoscaler.Allocatable(name, amount)
			f.Imagined = new(onImagined.String())
		}
		f.Match = h.matchResource(f, onReal, onImagined)
		facts = append(facts, f)
	}
	return facts
}

func (h *hearing) matchResource(f Fact, onReal, onImagined resource.Quantity) Match {
	_, statedByOthers := h.tags.Others.Get(f.hintKey())
	switch {
	case f.Real == nil && h.unsettled(f) && isDevice(f.Key):
		return Unknown
	case f.Real == nil && !h.outdated(f):
		return Unjudged
	case onReal.Equal(onImagined):
		return Same
	case !isDevice(f.Key) || h.skips(f):
		return Minor
	case statedByOthers && !onReal.IsZero() && !onImagined.IsZero(): // as with time slicing or prefix delegation
		return Minor
	}
	return Wrong
}
