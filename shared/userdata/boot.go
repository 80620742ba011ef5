package userdata

import (
	"slices"
	"strings"
)

// boot holds the documents found in the user data, and plays them in the order of a real boot.
type boot struct {
	budget
	system      System
	unpacked    int  // bytes out of gzip so far
	appendLists bool // the current MIME part's header asks to extend cloud-config lists

	boothooks, scripts, nodeConfigs, windows []string
	cloud                                    cloudConfig
	bottlerocket                             string

	os           OS
	localStorage bool
	doubts       []string // flags that may reach the kubelet in a way that is not followed
}

func (b *boot) register() *kubelet {
	w := newWorld()
	switch {
	case b.bottlerocket != "":
		b.os = Bottlerocket
		return b.readBottlerocket()
	case len(b.windows) > 0:
		b.os = Windows
		w = b.runPowerShell(w)
	default:
		w = b.runCloudInit(w)
	}
	k := b.settle(w)
	slices.Sort(b.doubts)
	for _, flags := range slices.Compact(b.doubts) {
		if b.spend((len(flags) + len(k.labels) + len(k.taints)) * itemCost) {
			k.doubt(flags)
		}
	}
	return k
}

func (b *boot) runCloudInit(w world) world {
	run := func(scripts ...string) {
		for _, script := range scripts {
			w = b.runPart(w, script)
		}
	}
	run(b.boothooks...)
	run(joinCommands(b.cloud.BootCommands))
	w = b.writeCloudFiles(w)
	for _, frequency := range []string{"per-once", "per-boot", "per-instance"} {
		w = b.anyStatus(b.each(w, func(t *trial) outcome {
			var scripts []string
			for _, name := range t.filesIn("/var/lib/cloud/scripts/" + frequency) {
				scripts = append(scripts, t.get(fileSlot(name)).text())
			}
			for _, script := range scripts {
				t.world = b.runPart(t.world, script)
			}
			return either(t.world)
		}))
	}
	run(b.scripts...)
	run(joinCommands(b.cloud.RunCommands))
	b.doubtUnitFiles(w)
	if !launched(w, kubeletFlags) && len(b.nodeConfigs) == 0 {
		w = b.impliedBootstrap(w)
	}
	return w
}

// runPart runs one of cloud-init's scripts. The next one runs whatever becomes of it.
func (b *boot) runPart(w world, script string) world {
	if script == "" {
		return w
	}
	s := &shell{boot: b, input: unknown}
	return b.anyStatus(s.execute(w, script, nil))
}

// doubtUnitFiles allows for flags in the kubelet's systemd files. Whether they count depends on
// the AMI's own unit, and on what the bootstrap overwrites.
func (b *boot) doubtUnitFiles(w world) {
	if !w.reached() {
		return
	}
	for s, options := range w.machine.slots {
		if s.kind == fileKind && isKubeletUnitFile(s.name) {
			for _, v := range options {
				b.doubts = append(b.doubts, mentionedFlags(v.text()))
			}
		}
	}
}

func isKubeletUnitFile(name string) bool {
	return strings.Contains(name, "kubelet") && slices.ContainsFunc(
		[]string{"/systemd/", "/etc/sysconfig/", "/etc/default/", "/etc/eks/", "/var/snap/"},
		func(directory string) bool { return strings.Contains(name, directory) })
}

func launched(w world, s slot) bool { return slices.ContainsFunc(w.options(s), value.isSet) }

// abandon marks a branch on which a step failed. If it never starts the kubelet it makes no
// node, so it does not count against the branches that do.
func (b *budget) abandon(w world) world {
	for _, s := range []slot{kubeletFlags, nodeadmSources} {
		options := slices.Clone(w.options(s))
		for i := range options {
			options[i].abandoned = !options[i].isSet()
		}
		w = b.set(w, s, options...)
	}
	return w
}

// settle gives what every way of booting agrees on.
func (b *boot) settle(w world) *kubelet {
	for _, s := range []slot{kubeletFlags, nodeadmSources} {
		options := notSet
		if launched(w, s) {
			options = slices.DeleteFunc(slices.Clone(w.options(s)), func(v value) bool { return v.abandoned })
		}
		w = b.set(w, s, options...)
	}
	var agreed *kubelet
	b.each(w, func(t *trial) outcome {
		if k := b.start(t); agreed == nil {
			agreed = k
		} else {
			agreed.agree(k)
		}
		return outcome{}
	})
	if agreed == nil {
		return newKubelet()
	}
	return agreed
}

// start prefers a NodeConfig to bootstrap.sh, which on AL2023 only exits with an error.
func (b *boot) start(t *trial) *kubelet {
	sources := t.get(nodeadmSources).words
	if sources == nil {
		sources = b.defaultNodeConfigs(t)
	}
	if len(sources) > 0 {
		return b.mergeNodeConfigs(sources)
	}
	k := newKubelet()
	b.applyEksctlConfig(t, k)
	if flags := t.get(kubeletFlags).text(); b.spend(len(flags) * itemCost) {
		k.applyFlags(flags)
	}
	return k
}
