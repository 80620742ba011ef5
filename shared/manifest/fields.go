package manifest

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"nodemeta/shared/fleet"
)

// variable finds what envsubst, Flux, kustomize, a template engine or CloudFormation would replace.
var variable = regexp.MustCompile(`\$[{(A-Z_]|[{&]\{`)

// The booleans that YAML 1.1 has besides true and false.
var oldBooleans = strings.Fields("y Y yes Yes YES n N no No NO on On ON off Off OFF")

func (t Text) isTrue() bool {
	return fleet.IsTrue(t.Value) || t.Bare == "boolean" && slices.Contains([]string{"y", "yes", "on"}, strings.ToLower(t.Value))
}

// reader fills in one resource.
type reader struct {
	*Resource
	file    *File
	literal bool // nothing will be substituted in its text, as in a Terraform plan
}

func (f *File) add(kind Kind, name string) reader {
	r := &Resource{Kind: kind, Name: name}
	f.Resources = append(f.Resources, r)
	return reader{Resource: r, file: f}
}

func (r reader) flaw(n node, problem, fix string, keys ...string) {
	r.Flaws = append(r.Flaws, Flaw{n.Line, keys, problem, fix})
}

// text reads a scalar. The keys are those to name if it is something else.
func (r reader) text(n node, keys ...string) Text {
	if n.absent() {
		return Text{}
	}
	t := Text{Value: n.Value, Line: n.Line, Set: true}
	switch {
	case n.computed():
		t.Value = render(n, asWritten)
	case n.Kind != yaml.ScalarNode:
		r.flaw(n, "A list or a map stands where text is needed.", "Write one value, in quotes if it holds brackets or a colon.", keys...)
		t.Unresolved = true
	case n.Tag == "!!int" || n.Tag == "!!float":
		t.Bare = "number"
	case n.Tag == "!!bool" || n.Style == 0 && slices.Contains(oldBooleans, n.Value):
		t.Bare = "boolean"
	}
	if r.substituted(t.Value) || n.Tag == unknownTag {
		t.Unresolved = true
		r.Unresolved++
		r.file.templated = r.file.templated || helmAction.MatchString(t.Value)
	}
	return t
}

func (r reader) substituted(text string) bool { return !r.literal && variable.MatchString(text) }

// holds reports whether a field is there to be read as a mapping or a sequence, and records why not.
func (r reader) holds(n node, kind yaml.Kind, field string) bool {
	switch {
	case n.absent():
	case n.computed() || r.substituted(n.Value):
		r.Unresolved++
	case n.Kind == kind:
		return true
	case kind == yaml.MappingNode:
		r.flaw(n, field+" is not a map, so it cannot be deployed or checked.", "Write it as key: value lines, with a space after each colon.")
	default:
		r.flaw(n, field+" is not a list, so it cannot be deployed or checked.", "Write it as a list, each item starting with a dash.", n.keys()...)
	}
	return false
}

// entries reads a field that maps keys to values.
func (r reader) entries(parent node, field string) []Entry {
	n := parent.get(field)
	if !r.holds(n, yaml.MappingNode, field) {
		return nil
	}
	var entries []Entry
	for _, p := range n.pairs() {
		if strings.HasPrefix(p.key.Value, "Fn::") {
			r.Unresolved++
			continue
		}
		if name, argument := p.value.call(); name == "Ref" && argument.str() == "AWS::NoValue" {
			continue
		}
		key := r.text(node{Node: p.key})
		key.Line = p.key.Line
		entries = append(entries, Entry{Key: key, Value: r.text(p.value, key.Value), pair: p})
	}
	return entries
}

// records reads a field that lists mappings.
func (r reader) records(parent node, field string) []node {
	n := parent.get(field)
	if !r.holds(n, yaml.SequenceNode, field) {
		return nil
	}
	return slices.DeleteFunc(n.items(), func(item node) bool { return !r.holds(item, yaml.MappingNode, "An item of "+field) })
}

// entry reads a record that has its key and value in fields.
func (r reader) entry(record node, keyField, valueField string) Entry {
	key := r.text(record.get(keyField))
	key.Line = cmp.Or(key.Line, record.Line)
	return Entry{Key: key, Value: r.text(record.get(valueField), key.Value)}
}

func (r reader) readTaints(parent node, field, keyField, valueField, effectField string) {
	for _, record := range r.records(parent, field) {
		entry := r.entry(record, keyField, valueField)
		r.Taints = append(r.Taints, Taint{entry, r.text(record.get(effectField), entry.Key.Value)})
	}
}

func (r reader) readTagMap(parent node, field string, onInstances bool) {
	for _, entry := range r.entries(parent, field) {
		r.Tags = append(r.Tags, Tag{entry, onInstances})
	}
}

func (r reader) readMetadataTags(n node) {
	t := r.text(n)
	r.MetadataTags = t
	if !t.Unresolved && !slices.Contains([]fleet.Setting{"", fleet.Enabled, fleet.Disabled}, fleet.Setting(t.Value)) {
		r.file.note(t.Line, "the metadata tags setting %q is neither enabled nor disabled, so instance tags are not checked against it", t.Value)
	}
}

// reference matches one whole variable.
var reference = regexp.MustCompile(`[$&]\{[^}]*\}|\$\([^)]*\)|\$\w+|\{\{.*\}\}`)

// Known is the text with a letter in place of each part that is unresolved. A character that is illegal in it
// is illegal whatever those parts turn out to be, as the slashes of kubernetes.io/cluster/${Name} are.
func (t Text) Known() string {
	if !t.Unresolved {
		return t.Value
	}
	return cmp.Or(reference.ReplaceAllString(t.Value, "x"), "x")
}
