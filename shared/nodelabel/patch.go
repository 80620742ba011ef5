package nodelabel

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"nodemeta/shared/declared"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
)

const (
	kindLabel = "label"
	kindTaint = "taint"
)

// claimPrefix carries the version of the record of ownership. Claims of another version are left as they are.
const claimPrefix = declared.OwnerPrefix + "v1-"

// claim is the key of the label that says we set this label or taint. The value is part of it, so whoever edits one
// takes it over.
func claim(kind, key, value string) string {
	sum := sha256.Sum256([]byte(kind + "\x00" + key + "\x00" + value))
	return claimPrefix + hex.EncodeToString(sum[:16])
}

// patch is a JSON merge patch. The uid and resourceVersion make the server refuse it if the Node has been replaced
// or changed since we read it, which matters because the list of taints is replaced whole.
type patch struct {
	Metadata struct {
		UID             types.UID          `json:"uid"`
		ResourceVersion string             `json:"resourceVersion"`
		Labels          map[string]*string `json:"labels,omitempty"` // nil removes
	} `json:"metadata"`
	Spec struct {
		Taints []corev1.Taint `json:"taints,omitzero"`
	} `json:"spec,omitzero"`

	changes []finding.Change
}

func (p *patch) empty() bool { return len(p.Metadata.Labels) == 0 && p.Spec.Taints == nil }

// planPatch makes a Node match its group's declarations:
//
//	the Node has                       then
//	the declared value                 it stays; if we did not set it, it stays someone else's
//	another value, or none             the declared one is set and claimed, since the other may be the node's own word
//	a claimed one, no longer declared  it is removed; while its declaration is only mistyped, it stays
//
// Anything else is untouched. The startup taint goes once everything declared is in place, which an invalid declaration
// never is.
func planPatch(node *corev1.Node, set declared.Set) patch {
	var p patch
	p.Metadata.UID, p.Metadata.ResourceVersion, p.Metadata.Labels = node.UID, node.ResourceVersion, map[string]*string{}
	claims := map[string]string{} // wanted, with their kinds
	claimed := func(kind, key, value string) bool {
		_, ok := node.Labels[claim(kind, key, value)]
		return ok
	}
	change := func(kind string, action finding.Action, key, value string) {
		p.changes = append(p.changes,
			finding.Change{Node: node.Name, Kind: kind, Action: action, Key: key, Value: value})
	}

	for _, key := range slices.Sorted(maps.Keys(node.Labels)) {
		switch _, wanted := set.Labels[key]; {
		case wanted || !claimed(kindLabel, key, node.Labels[key]):
		case set.Mistyped(fleet.DeclaredLabel + key):
			claims[claim(kindLabel, key, node.Labels[key])] = kindLabel
		default:
			p.Metadata.Labels[key] = nil
			change(kindLabel, finding.Delete, key, node.Labels[key])
		}
	}
	for key, value := range set.Labels {
		if has, ok := node.Labels[key]; !ok || has != value {
			p.Metadata.Labels[key] = &value
			change(kindLabel, finding.Set, key, value)
		} else if !claimed(kindLabel, key, value) {
			continue
		}
		claims[claim(kindLabel, key, value)] = kindLabel
	}

	labelChanges, taints := len(p.changes), []corev1.Taint{}
	var present []fleet.Taint
	for _, has := range node.Spec.Taints {
		t := fleet.Taint{Key: has.Key, Value: has.Value, Effect: fleet.Effect(has.Effect)}
		at := slices.IndexFunc(set.Taints,
			func(want fleet.Taint) bool { return want.Key == t.Key && want.Effect == t.Effect })
		switch {
		case at >= 0 && set.Taints[at] != t: // a Node holds one taint for a key and effect, so this gives way
		case claimed(kindTaint, t.Key, t.TagValue()) && set.Mistyped(fleet.DeclaredTaint+t.Key):
			taints, claims[claim(kindTaint, t.Key, t.TagValue())] = append(taints, has), kindTaint
		case at < 0 && claimed(kindTaint, t.Key, t.TagValue()), t.Key == declared.StartupTaint && len(set.Invalid) == 0:
			change(kindTaint, finding.Delete, t.Key, t.TagValue())
		default:
			taints, present = append(taints, has), append(present, t)
		}
	}
	for _, t := range set.Taints {
		if !slices.Contains(present, t) {
			taints = append(taints, corev1.Taint{Key: t.Key, Value: t.Value, Effect: corev1.TaintEffect(t.Effect)})
			change(kindTaint, finding.Set, t.Key, t.TagValue())
		} else if !claimed(kindTaint, t.Key, t.TagValue()) {
			continue
		}
		claims[claim(kindTaint, t.Key, t.TagValue())] = kindTaint
	}
	if len(p.changes) > labelChanges {
		p.Spec.Taints = taints
	}

	for key := range node.Labels {
		if _, wanted := claims[key]; !wanted && strings.HasPrefix(key, claimPrefix) {
			p.Metadata.Labels[key] = nil
		}
	}
	for key, kind := range claims {
		if _, has := node.Labels[key]; !has {
			p.Metadata.Labels[key] = &kind
		}
	}
	return p
}
