package forecast

import (
	"cmp"
	"fmt"

	"nodemeta/internal/blueprint"
	"nodemeta/shared/userdata"
)

// Storage is the resource that pods request for their scratch space.
const Storage = "ephemeral-storage"

func (n *Node) addStorage(group blueprint.Group) {
	disk := least(group.Machines, func(m blueprint.Machine) int { return volumeGiB(group, m) })
	if quantity, ok := allocatableStorage(disk); ok {
		n.Resources[Storage] = Fact{quantity, FromDisk}
	}
}

// volumeGiB is the size of the volume that holds the kubelet's directory, or 0 if that is not known.
func volumeGiB(group blueprint.Group, m blueprint.Machine) int {
	if m.TemplateGap.Open() || group.ASG.OwnImages || m.Boot.LocalStorage {
		return 0
	}
	eksImage := group.NodeGroup.ChoosesImage()
	device, usual := "/dev/xvda", 20
	switch os := group.OS(m); {
	case os == userdata.Bottlerocket:
		device = "/dev/xvdb" // its root volume is read-only
	case !eksImage:
		device = m.Image.RootDevice
	case os == userdata.Windows:
		device, usual = "/dev/sda1", 50
	}
	if !eksImage {
		usual = m.Image.Disks[device]
	}
	return cmp.Or(group.NodeGroup.DiskGiB, m.Launch.Disks[device], usual)
}

// allocatableStorage is what pods can have of a disk. The kubelet keeps back 10% and 1 GiB, of a file system
// that is itself a little smaller than its volume, for which 3% is allowed.
func allocatableStorage(diskGiB int) (quantity string, ok bool) {
	mib := diskGiB*1024*97/100*90/100 - 1024
	if mib >= 16*1024 {
		return fmt.Sprintf("%dGi", mib/1024), true
	}
	return fmt.Sprintf("%dMi", mib), mib > 0
}
