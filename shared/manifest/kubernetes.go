package manifest

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// readDocument passes over whatever is not one of the four formats.
// The items of a typed list may leave out their kind and API version, and then take the list's.
func (f *File) readDocument(doc node, listKind, listVersion string) {
	for _, item := range doc.items() {
		f.readDocument(item, listKind, listVersion)
	}
	if !doc.is(yaml.MappingNode) {
		return
	}
	kind, apiVersion := cmp.Or(doc.get("kind").str(), listKind), cmp.Or(doc.get("apiVersion").str(), listVersion)
	group, version, _ := strings.Cut(apiVersion, "/")
	switch {
	case strings.HasSuffix(kind, "List"):
		f.readDocument(doc.get("items"), strings.TrimSuffix(kind, "List"), apiVersion)
	case group == "karpenter.sh" && kind == "NodePool":
		f.addObject(NodePool, kind, version, doc).readNodePool(doc.get("spec", "template"))
	case group == "karpenter.k8s.aws" && kind == "EC2NodeClass":
		r := f.addObject(NodeClass, kind, version, doc)
		r.readTagMap(doc.get("spec"), "tags", true)
		r.readUserData(doc.get("spec").field("userData"))
	case group == "eksctl.io" && kind == "ClusterConfig":
		f.readEksctl(doc)
	case slices.Contains([]string{"karpenter.sh", "karpenter.k8s.aws", "eksctl.io"}, group) && kind != "NodeClaim":
		f.note(doc.Line, "the kind %q of %q is not checked; NodePool, EC2NodeClass and ClusterConfig are", kind, apiVersion)
	case !doc.get("format_version").absent():
		f.readPlan(doc)
	case doc.get("type").str() == "version" && strings.HasSuffix(doc.get("@module").str(), ".ui"):
		f.note(0, "this is the log of a run, so "+planAdvice)
	default:
		f.readStack(doc)
	}
}

func (f *File) addObject(kind Kind, kindName, version string, doc node) reader {
	r := f.add(kind, kindName+"/"+doc.get("metadata", "name").str())
	r.APIVersion = version
	return r
}

func (r reader) readNodePool(template node) {
	spec := template.get("spec")
	if spec.get("nodeClassRef", "group").str() == "eks.amazonaws.com" {
		r.Kind = AutoModePool
	}
	r.Labels = r.entries(template.get("metadata"), "labels")
	for _, record := range r.records(spec, "requirements") {
		requirement := Requirement{Key: r.text(record.get("key"))}
		requirement.Key.Line = cmp.Or(requirement.Key.Line, record.Line)
		if values := record.get("values"); r.holds(values, yaml.SequenceNode, "values") {
			for _, value := range values.items() {
				requirement.Values = append(requirement.Values, r.text(value, requirement.Key.Value))
			}
		}
		r.Requirements = append(r.Requirements, requirement)
	}
	r.readTaints(spec, "taints", "key", "value", "effect")
	r.readTaints(spec, "startupTaints", "key", "value", "effect")
}
