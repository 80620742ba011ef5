package forecast

import (
	"slices"

	"nodemeta/internal/blueprint"
	"nodemeta/internal/hinttag"
	"nodemeta/shared/fleet"
)

// NvidiaGPU is the one device that the autoscaler expects by itself.
const NvidiaGPU = "nvidia.com/gpu"

const (
	neuronDevice = "aws.amazon.com/neuron"
	neuronCore   = "aws.amazon.com/neuroncore"

	// efaHugePages is the 5,128 pages of 2 MiB that an accelerated image sets aside where there is an EFA interface.
	efaHugePages = "10256Mi"
)

// addDevices assumes that each device's plugin runs, unless the image has no driver for it.
func (n *Node) addDevices(group blueprint.Group) {
	n.addEFA(group)
	n.addNeuron(group)
	amdGPUs := least(group.Types, func(t fleet.InstanceType) int { return t.AMDGPUs })
	n.addCount(FromInstanceType, "amd.com/gpu", amdGPUs)
	gaudis := least(group.Types, func(t fleet.InstanceType) int { return t.Gaudis })
	n.addCount(FromInstanceType, "habana.ai/gaudi", gaudis)

	// The autoscaler takes every GPU for one of NVIDIA's, so a type with another maker's needs an explicit zero.
	onlyOtherGPUs := func(t fleet.InstanceType) bool { return t.GPUs > 0 && t.NvidiaGPUs == 0 }
	if len(group.Types) > 0 && all(group.Types, onlyOtherGPUs) {
		n.Resources[NvidiaGPU] = Fact{"0", FromInstanceType}
	}
}

func (n *Node) addEFA(group blueprint.Group) {
	interfaces := least(group.Machines, func(m blueprint.Machine) int { return m.Launch.EFAInterfaces })
	n.addCount(FromInterfaces, "vpc.amazonaws.com/efa", interfaces)
	accelerated := all(group.Machines, func(m blueprint.Machine) bool {
		drivers, known := group.Drivers(m)
		return known && (drivers.Nvidia || drivers.Neuron)
	})
	if interfaces > 0 && accelerated {
		n.Resources["hugepages-2Mi"] = Fact{efaHugePages, FromInterfaces}
	}
}

// addNeuron adds Neuron devices only if the image may have their driver. The autoscaler copies a hinted device onto
// a live node that lacks it, and then adds nodes without end for one pod.
func (n *Node) addNeuron(group blueprint.Group) {
	devices := least(group.Types, func(t fleet.InstanceType) int { return t.NeuronDevices })
	lacksDriver := func(m blueprint.Machine) bool {
		drivers, known := group.Drivers(m)
		return known && !drivers.Neuron
	}
	switch {
	case devices == 0:
	case slices.ContainsFunc(group.Machines, lacksDriver):
		n.NoDriver = []string{neuronDevice, neuronCore}
	case !n.MayHave(hinttag.Resource, neuronDevice): // with the image missing, its drivers are unknown
		n.addCount(FromInstanceType, neuronDevice, devices)
		cores := least(group.Types, func(t fleet.InstanceType) int { return t.NeuronCores })
		n.addCount(FromInstanceType, neuronCore, cores)
	}
}
