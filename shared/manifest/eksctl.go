package manifest

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

func (f *File) readEksctl(config node) {
	for _, group := range f.eksctlGroups(config, "nodeGroups") {
		r := f.addEksctlGroup(Group, "nodeGroups", group)
		if group.get("taints").is(yaml.MappingNode) {
			r.readTaintMap(group)
		} else {
			r.readTaints(group, "taints", "key", "value", "effect")
		}
	}
	for _, group := range f.eksctlGroups(config, "managedNodeGroups") {
		f.addEksctlGroup(ManagedGroup, "managedNodeGroups", group).readTaints(group, "taints", "key", "value", "effect")
	}
}

// eksctlGroups lists groups. A list that is malformed or unresolved counts as a resource, so that it is reported.
func (f *File) eksctlGroups(config node, list string) []node {
	r := reader{Resource: &Resource{Kind: Group, Name: list}, file: f}
	groups := r.records(config, list)
	if len(r.Flaws)+r.Unresolved > 0 {
		f.Resources = append(f.Resources, r.Resource)
	}
	return groups
}

func (f *File) addEksctlGroup(kind Kind, list string, group node) reader {
	r := f.add(kind, list+"/"+group.get("name").str())
	r.Eksctl = true
	r.OwnTemplate = !group.get("launchTemplate").absent()
	r.EksctlHints = r.text(group.get("propagateASGTags")).isTrue()
	r.Labels = r.entries(group, "labels")
	// eksctl copies a group's tags into the launch template that it generates.
	r.readTagMap(group, "tags", !r.OwnTemplate)
	r.readUserData(group.field("preBootstrapCommands"))
	r.readUserData(group.field("overrideBootstrapCommand"))

	settings := group.get("bottlerocket", "settings", "kubernetes")
	for _, field := range []string{"labels", "taints"} {
		if setting := settings.field("node-" + field); setting.key != nil {
			r.flaw(node{Node: setting.key}, "eksctl refuses Bottlerocket's own node-"+field+" setting.", "Move them to the group's "+field+".", setting.value.keys()...)
		}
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
