package manifest

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

func (f *File) readEksctl(config node) {
	for _, group := range config.get("nodeGroups").items() {
		r := f.addEksctlGroup(Group, "nodeGroups", group)
		if group.get("taints").is(yaml.MappingNode) {
			r.readTaintMap(group)
		} else {
			r.readTaints(group, "taints", "key", "value", "effect")
		}
	}
	for _, group := range config.get("managedNodeGroups").items() {
		f.addEksctlGroup(ManagedGroup, "managedNodeGroups", group).readTaints(group, "taints", "key", "value", "effect")
	}
}

func (f *File) addEksctlGroup(kind Kind, list string, group node) reader {
	r := f.add(kind, list+"/"+group.get("name").str())
	r.Eksctl = true
	r.OwnTemplate = !group.get("launchTemplate").absent()
	r.EksctlHints = r.text(group.get("propagateASGTags"))
	r.Labels = r.entries(group, "labels")
	// eksctl copies a group's tags into the launch template that it generates.
	r.readTagMap(group, "tags", !r.OwnTemplate)
	r.readUserData(group.field("preBootstrapCommands"))
	r.readUserData(group.field("overrideBootstrapCommand"))

	settings := group.get("bottlerocket", "settings", "kubernetes")
	for _, field := range []string{"labels", "taints"} {
		setting := settings.field("node-" + field)
		if setting.key == nil {
			continue
		}
		var keys []string
		for _, p := range setting.value.pairs() {
			keys = append(keys, p.key.Value)
		}
		r.flaw(node{Node: setting.key}, "eksctl refuses Bottlerocket's own node-"+field+" setting.", "Move them to the group's "+field+".", keys...)
	}
	return r
}

// readTaintMap reads the form that only self-managed groups have: a key to value:Effect, :Effect or Effect.
func (r reader) readTaintMap(group node) {
	for _, entry := range r.entries(group, "taints") {
		entry.Value.Bare = ""
		taint := Taint{entry, entry.Value}
		if value, effect, both := strings.Cut(entry.Value.Value, ":"); both && !strings.Contains(effect, "}") {
			taint.Value.Value, taint.Effect.Value = value, effect
			taint.Effect.Unresolved = r.substituted(effect)
		} else {
			taint.Value = Text{}
		}
		r.Taints = append(r.Taints, taint)
	}
}
