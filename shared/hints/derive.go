package hints

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"nodemeta/shared/fleet"
	"nodemeta/shared/userdata"
)

// Machine is what one template or launch configuration makes. A node group with no template of its own has a zero one.
type Machine struct {
	Launch     fleet.Launch
	Boot       userdata.Node
	Unreadable error       // of the user data, or of the whole template
	Image      fleet.Image // zero where EKS chooses the AMI
	// DiskUnknown is set when the template, or the AMI that really boots, could not be read.
	DiskUnknown bool
}

// autoscalerPods is what the autoscaler assumes with no hint.
const autoscalerPods = 110

func (m Machine) os(n fleet.NodeGroup) userdata.OS {
	switch {
	case strings.HasPrefix(n.AMIType, "WINDOWS") || m.Image.Windows:
		return userdata.Windows
	case strings.HasPrefix(n.AMIType, "BOTTLEROCKET") || strings.HasPrefix(m.Image.Name, "bottlerocket-"):
		return userdata.Bottlerocket
	case n.ChoosesImage():
		return userdata.Linux
	}
	return m.Boot.OS
}

// diskGiB is the size of the volume that holds the kubelet's directory, or 0 if that is not known.
func (m Machine) diskGiB(n fleet.NodeGroup) int {
	if m.DiskUnknown || m.Boot.LocalStorage {
		return 0
	}
	device, usual := "/dev/xvda", 20
	switch os := m.os(n); {
	case os == userdata.Bottlerocket:
		device = "/dev/xvdb" // its root volume is read-only
	case !n.ChoosesImage():
		device = m.Image.RootDevice
	case os == userdata.Windows:
		device, usual = "/dev/sda1", 50
	}
	if !n.ChoosesImage() {
		usual = m.Image.Disks[device]
	}
	return cmp.Or(n.DiskGiB, m.Launch.Disks[device], usual)
}

// storage is what pods can have of a disk. The kubelet keeps back 10% and 1 GiB, of a file system that is itself
// a little smaller than its volume, for which 3% is allowed.
func storage(diskGiB int) (quantity string, ok bool) {
	mib := diskGiB*1024*97/100*90/100 - 1024
	if mib >= 16*1024 {
		return fmt.Sprintf("%dGi", mib/1024), true
	}
	return fmt.Sprintf("%dMi", mib), mib > 0
}

func (f Facts) windows() bool {
	return len(f.Machines) > 0 && !slices.ContainsFunc(f.Machines, func(m Machine) bool { return m.os(f.NodeGroup) != userdata.Windows })
}

var windowsBuilds = map[string]string{"2019": "10.0.17763", "2022": "10.0.20348", "2025": "10.0.26100"}

// windowsBuild reads the release from the AMI type (WINDOWS_CORE_2022_x86_64) or the AMI's name (Windows_Server-2022-English-...).
func (m Machine) windowsBuild(n fleet.NodeGroup) string {
	for year, build := range windowsBuilds {
		if strings.Contains(n.AMIType, "_"+year+"_") || strings.HasPrefix(m.Image.Name, "Windows_Server-"+year+"-") {
			return build
		}
	}
	return ""
}

// plainFamilies are the letters that start the names of types with no accelerator.
var plainFamilies = []string{"a", "c", "d", "h", "hpc", "i", "im", "is", "m", "r", "t", "u", "x", "z"}

// NeedsTypes reports whether describing these instance types could add a hint. One plain type settles that it could not,
// because a hint is the smallest amount among them.
func (f Facts) NeedsTypes(names []string) bool {
	plain := func(name string) bool {
		digit := strings.IndexAny(name, "0123456789")
		return digit > 0 && slices.Contains(plainFamilies, name[:digit])
	}
	return len(names) > 0 && (f.windows() || !slices.ContainsFunc(names, plain))
}

// least is the smallest amount among the items, or 0 if there are none.
func least[T any](items []T, amount func(T) int) (smallest int) {
	for i, item := range items {
		if i == 0 || amount(item) < smallest {
			smallest = amount(item)
		}
	}
	return smallest
}

// derive gives the hints that follow from the machine and that the autoscaler does not work out by itself.
// None is a label that differs between sibling groups, which would break --balance-similar-node-groups.
func derive(f Facts) (hints []Hint) {
	add := func(source Source, key, value string) {
		hints = append(hints, Hint{Tag: fleet.Tag{Key: key, Value: value}, Source: source})
	}
	count := func(source Source, resource string, n int) {
		if n > 0 {
			add(source, ResourcePrefix+resource, strconv.Itoa(n))
		}
	}
	if quantity, ok := storage(least(f.Machines, func(m Machine) int { return m.diskGiB(f.NodeGroup) })); ok {
		add(fromDisk, ResourcePrefix+"ephemeral-storage", quantity)
	}
	if pods := least(f.Machines, func(m Machine) int { return m.Boot.MaxPods }); pods != autoscalerPods {
		count(fromUserData, "pods", pods)
	}
	count(fromInterfaces, "vpc.amazonaws.com/efa", least(f.Machines, func(m Machine) int { return m.Launch.EFAInterfaces }))
	count(fromInstanceType, "aws.amazon.com/neuron", least(f.Types, func(t fleet.InstanceType) int { return t.NeuronDevices }))
	count(fromInstanceType, "aws.amazon.com/neuroncore", least(f.Types, func(t fleet.InstanceType) int { return t.NeuronCores }))
	count(fromInstanceType, "amd.com/gpu", least(f.Types, func(t fleet.InstanceType) int { return t.AMDGPUs }))
	count(fromInstanceType, "habana.ai/gaudi", least(f.Types, func(t fleet.InstanceType) int { return t.Gaudis }))
	if !f.windows() {
		return hints
	}
	add(fromAMI, LabelPrefix+"kubernetes.io/os", "windows")
	// A Windows node has one interface, and keeps its first address for itself.
	count(fromInstanceType, "vpc.amazonaws.com/PrivateIPv4Address", least(f.Types, func(t fleet.InstanceType) int { return t.AddressesPerInterface - 1 }))
	build := f.Machines[0].windowsBuild(f.NodeGroup)
	if build != "" && !slices.ContainsFunc(f.Machines, func(m Machine) bool { return m.windowsBuild(f.NodeGroup) != build }) {
		add(fromAMI, LabelPrefix+"node.kubernetes.io/windows-build", build)
	}
	return hints
}
