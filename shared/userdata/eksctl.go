package userdata

import "strings"

var (
	eksctlEnvironment = fileSlot("/etc/eksctl/kubelet.env")
	eksctlExtraConfig = fileSlot("/etc/eksctl/kubelet-extra.json")
)

// applyEksctlConfig reads the files that eksctl's scripts hand to the kubelet with tools that
// are not followed, such as jq and snap.
func (b *boot) applyEksctlConfig(t *trial, k *kubelet) {
	environment := t.get(eksctlEnvironment)
	if !environment.isSet() || !b.spend(environment.size()*itemCost) {
		return
	}
	settings := map[string]string{}
	for line := range strings.Lines(environment.text()) {
		name, text, _ := strings.Cut(strings.TrimSpace(line), "=")
		settings[name] = text
	}
	k.maxPods = settings["MAX_PODS"]
	configs, err := decodeYAML[kubeletConfig](&b.budget, "eksctl kubelet config", t.get(eksctlExtraConfig).text())
	if err != nil {
		b.fail(err)
	}
	for _, config := range configs {
		k.applyConfig(config)
	}
	if t.get(kubeletFlags).isSet() {
		return
	}
	// No script in sight starts the kubelet, so one of eksctl's does. It adds two labels.
	k.applyFlags("--node-labels=" + settings["NODE_LABELS"])
	k.label("node-lifecycle", unknown)
	k.label("alpha.eksctl.io/instance-id", unknown)
	if taints := settings["NODE_TAINTS"]; taints != "" {
		k.applyFlags("--register-with-taints=" + taints)
	}
}
