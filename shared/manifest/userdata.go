package manifest

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"nodemeta/shared/userdata"
)

// readUserData reads a field that holds user data, or a list of shell commands.
func (r reader) readUserData(field pair) {
	if field.value.absent() {
		return
	}
	pieces := scalars(field.value, nil)
	r.file.private[field.key.Line] = true
	for _, piece := range pieces {
		r.file.private[piece.Line] = true
		if piece.Style&quoted != 0 && !r.file.json {
			r.file.private[r.file.lineAt(r.file.valueEnd(piece)-1)] = true
		}
	}
	commands := []string{render(field.value, asUnset)}
	for _, item := range field.value.items() {
		commands = append(commands, render(item, asUnset))
	}
	data := strings.TrimPrefix(strings.Join(commands, "\n"), "\n")
	boot, err := userdata.Parse([]byte(data))
	if err != nil {
		r.file.note(field.key.Line, "the user data of %q is not checked: %v", r.Name, err)
	}
	if err != nil || data == asUnset("") {
		r.Unresolved++
		return
	}

	entry := func(key, value string, unknown bool) Entry {
		line := locate(pieces, key, field.key.Line)
		r.file.private[line] = true
		e := Entry{
			Key:       Text{Value: key, Line: line, Set: true, Unresolved: key == userdata.AnyKey || variable.MatchString(key)},
			Value:     Text{Value: value, Line: line, Set: true, Unresolved: unknown || variable.MatchString(value)},
			FieldLine: field.key.Line,
		}
		if e.Key.Unresolved || e.Value.Unresolved {
			r.Unresolved++
		}
		return e
	}
	for _, key := range slices.Sorted(maps.Keys(boot.Labels)) {
		r.BootLabels = append(r.BootLabels, entry(key, boot.Labels[key], false))
	}
	for _, key := range boot.UnknownLabels {
		r.BootLabels = append(r.BootLabels, entry(key, "", true))
	}
	for _, taint := range boot.Taints {
		r.BootTaints = append(r.BootTaints, Taint{entry(taint.Key, taint.Value, false), Text{Value: string(taint.Effect), Set: true}})
	}
	for _, key := range boot.UnknownTaints {
		r.BootTaints = append(r.BootTaints, Taint{entry(key, "", true), Text{Unresolved: true}})
	}
}

// scalars appends the pieces of text that make up a value.
func scalars(n node, pieces []node) []node {
	if n.is(yaml.ScalarNode) {
		return append(pieces, n)
	}
	for _, child := range n.Content {
		pieces = scalars(n.child(child), pieces)
	}
	return pieces
}

// locate finds the line on which user data sets a key. Encoded data shows none, and gets its field's line.
func locate(pieces []node, key string, fieldLine int) int {
	for _, needle := range []string{key + "=", key} {
		for _, piece := range pieces {
			before, _, found := strings.Cut(piece.Value, needle)
			if found && piece.Style&yaml.LiteralStyle != 0 {
				return piece.Line + 1 + strings.Count(before, "\n")
			} else if found {
				return piece.Line
			}
		}
	}
	return fieldLine
}
