package forecast

import (
	"strconv"

	"nodemeta/internal/blueprint"
	"nodemeta/shared/fleet"
)

// Pods is the resource that limits how many pods a node runs.
const Pods = "pods"

// least is the smallest amount among the items, or 0 if there are none. Only that much is sure on every node.
func least[T any](items []T, amount func(T) int) (smallest int) {
	for i, item := range items {
		if i == 0 || amount(item) < smallest {
			smallest = amount(item)
		}
	}
	return smallest
}

func (n *Node) addCount(source Source, resource string, count int) {
	if count > 0 {
		n.Resources[resource] = Fact{strconv.Itoa(count), source}
	}
}

func (n *Node) addPods(machines []blueprint.Machine) {
	n.addCount(FromUserData, Pods, least(machines, func(m blueprint.Machine) int { return m.Boot.MaxPods }))
}

func (n *Node) addDevices(group blueprint.Group) {
	efa := least(group.Machines, func(m blueprint.Machine) int { return m.Launch.EFAInterfaces })
	n.addCount(FromInterfaces, "vpc.amazonaws.com/efa", efa)
	add := func(resource string, count func(fleet.InstanceType) int) {
		n.addCount(FromInstanceType, resource, least(group.Types, count))
	}
	add("aws.amazon.com/neuron", func(t fleet.InstanceType) int { return t.NeuronDevices })
	add("aws.amazon.com/neuroncore", func(t fleet.InstanceType) int { return t.NeuronCores })
	add("amd.com/gpu", func(t fleet.InstanceType) int { return t.AMDGPUs })
	add("habana.ai/gaudi", func(t fleet.InstanceType) int { return t.Gaudis })
}
