package userdata

import (
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

const dropInDirectory = "/etc/eks/nodeadm.d"

type nodeConfig struct {
	Kind string `yaml:"kind"`
	Spec struct {
		Kubelet struct {
			Config kubeletConfig `yaml:"config"`
			Flags  flagList      `yaml:"flags"`
		} `yaml:"kubelet"`
		Instance struct {
			LocalStorage struct {
				Strategy string `yaml:"strategy"`
			} `yaml:"localStorage"`
		} `yaml:"instance"`
	} `yaml:"spec"`
}

// kubeletConfig is the kubelet's config file, which has no field for labels.
type kubeletConfig struct {
	MaxPods string `yaml:"maxPods"`
	Taints  []struct {
		Key    string `yaml:"key"`
		Value  string `yaml:"value"`
		Effect string `yaml:"effect"`
	} `yaml:"registerWithTaints"`
}

// flagList may be a template variable as a whole.
type flagList []string

func (f *flagList) UnmarshalYAML(node *yaml.Node) error {
	if !known(node.Value) {
		*f = flagList{unknown}
		return nil
	}
	return node.Decode((*[]string)(f))
}

// applyConfig merges one config over those before it: a list is replaced, not extended.
func (k *kubelet) applyConfig(config kubeletConfig) {
	if config.MaxPods != "" {
		k.maxPods = config.MaxPods
	}
	if config.Taints != nil {
		clear(k.taints)
	}
	for _, taint := range config.Taints {
		k.taint(taint.Key, taint.Value, taint.Effect)
	}
}

// mergeNodeConfigs applies every source's config before any flag, since flags beat the config.
func (b *boot) mergeNodeConfigs(sources []string) *kubelet {
	k := newKubelet()
	var flags, doubtful []string
	strategy := ""
	for _, source := range sources {
		if !b.spend(stepCost + len(source)) {
			break
		}
		source = mask(templateVariable, source)
		if strings.TrimSpace(source) == unknown {
			flags = append(flags, unknown)
			continue
		}
		configs, err := decodeYAML[nodeConfig](&b.budget, "NodeConfig", source)
		if err != nil {
			b.fail(err)
		}
		configs = slices.DeleteFunc(configs, func(c nodeConfig) bool { return c.Kind != "NodeConfig" })
		for i, config := range configs {
			// nodeadm takes one document from a source.
			if i > 0 {
				doubtful = append(doubtful, config.Spec.Kubelet.Flags...)
				continue
			}
			k.applyConfig(config.Spec.Kubelet.Config)
			flags = append(flags, config.Spec.Kubelet.Flags...)
			if next := config.Spec.Instance.LocalStorage.Strategy; next != "" {
				strategy = next
			}
		}
	}
	b.useLocalDisks(strategy)
	k.applyFlags(strings.Join(flags, " "))
	k.doubt(strings.Join(doubtful, " "))
	return k
}

// useLocalDisks takes a strategy of setup-local-disks. Only the RAID ones move the kubelet's
// directory; "mount" leaves it on the root volume.
func (b *boot) useLocalDisks(strategy string) {
	if !known(strategy) || strings.HasPrefix(strings.ToLower(strategy), "raid") {
		b.localStorage = true
	}
}

// defaultNodeConfigs gives what nodeadm reads unless told otherwise: the user data, then drop-ins.
func (b *boot) defaultNodeConfigs(t *trial) []string {
	return append(slices.Clone(b.nodeConfigs), nodeConfigsIn(t, dropInDirectory)...)
}

func nodeConfigsIn(t *trial, directory string) []string {
	var sources []string
	for _, name := range t.filesIn(directory) {
		if !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) {
			continue
		}
		if file := t.get(fileSlot(name)); file.isSet() {
			sources = append(sources, file.text())
		}
	}
	return sources
}

// nodeadm records the sources of "nodeadm init", which take the place of the default ones.
func (s *shell) nodeadm(t *trial, args []string) {
	if !slices.Contains(args, "init") {
		return
	}
	var sources []string
	for i, arg := range args {
		name, uri, joined := strings.Cut(arg, "=")
		if name != "-c" && name != "--config-source" {
			continue
		}
		if !joined && i+1 < len(args) {
			uri = args[i+1]
		}
		if !s.spend(len(s.nodeConfigs) * itemCost) {
			return
		}
		location := t.absolute(strings.TrimPrefix(uri, "file://"))
		switch {
		case strings.HasPrefix(uri, "imds://"):
			sources = append(sources, s.nodeConfigs...)
		case location == dropInDirectory || len(t.filesIn(location)) > 0:
			sources = append(sources, nodeConfigsIn(t, location)...)
		default:
			sources = append(sources, s.readFile(t, location))
		}
	}
	if sources != nil {
		t.set(nodeadmSources, list(sources))
	}
}
