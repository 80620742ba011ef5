// Package declared reads the reserved labels and taints that an admin declares as tags on a group.
// nodelabel puts them on nodes, and propagate hints them.
package declared

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	kubelet "k8s.io/kubelet/pkg/apis"

	"nodemeta/shared/fleet"
	"nodemeta/shared/glob"
	"nodemeta/shared/keyrules"
)

// OwnerPrefix starts the labels in which nodelabel records what it set. NodeRestriction keeps a node from editing them.
const OwnerPrefix = "nodemeta.node-restriction.kubernetes.io/"

// StartupTaint keeps pods off a node until everything declared is in place. Cluster Autoscaler ignores its prefix.
const StartupTaint = "startup-taint.cluster-autoscaler.kubernetes.io/nodemeta"

// Set is what one group declares.
type Set struct {
	Labels  map[string]string
	Taints  []fleet.Taint
	Invalid []Invalid
}

// Invalid is a declaration that is not applied.
type Invalid struct {
	Tag    string
	Reason error
}

var errNotAllowed = errors.New("the NodeLabelKeys setting does not allow that key")

// Mistyped reports whether the tag is there but malformed. That is no wish to take its label or taint off the nodes.
func (s Set) Mistyped(tag string) bool {
	return slices.ContainsFunc(s.Invalid, func(i Invalid) bool { return i.Tag == tag && !errors.Is(i.Reason, errNotAllowed) })
}

// conditionTaints belong to Kubernetes's controllers, which add and remove them as a node's state changes.
var conditionTaints = []string{
	"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable", "node.kubernetes.io/unschedulable",
	"node.kubernetes.io/memory-pressure", "node.kubernetes.io/disk-pressure", "node.kubernetes.io/pid-pressure",
	"node.kubernetes.io/network-unavailable", "node.kubernetes.io/out-of-service", "node.cloudprovider.kubernetes.io/uninitialized",
}

// Read finds the declarations among a group's tags. Only keys that allowed matches may be declared.
func Read(tags map[string]string, allowed glob.List) Set {
	set := Set{Labels: map[string]string{}}
	for _, tag := range slices.Sorted(maps.Keys(tags)) {
		var err error
		if key, ok := strings.CutPrefix(tag, fleet.DeclaredLabel); ok {
			if err = cmp.Or(check(key, tags[tag], allowed), checkLabel(key)); err == nil {
				set.Labels[key] = tags[tag]
			}
		} else if key, ok := strings.CutPrefix(tag, fleet.DeclaredTaint); ok {
			taint, wellFormed := fleet.TaintFromTag(key, tags[tag])
			if err = cmp.Or(check(key, taint.Value, allowed), checkTaint(key, wellFormed)); err == nil {
				set.Taints = append(set.Taints, taint)
			}
		}
		if err != nil {
			set.Invalid = append(set.Invalid, Invalid{tag, err})
		}
	}
	return set
}

func check(key, value string, allowed glob.List) error {
	switch {
	case strings.HasPrefix(key, OwnerPrefix) || key == StartupTaint:
		return errors.New("nodemeta keeps that key for itself")
	case !allowed.Match(key):
		return errNotAllowed
	}
	return cmp.Or(keyrules.KeySyntax(key), keyrules.ValueSyntax(value))
}

func checkLabel(key string) error {
	if slices.Contains(kubelet.KubeletLabels(), key) {
		return errors.New("the kubelet sets that label to describe the machine")
	}
	return nil
}

func checkTaint(key string, wellFormed bool) error {
	switch {
	case !wellFormed:
		return errors.New("a taint is value:Effect or :Effect, with NoSchedule, NoExecute or PreferNoSchedule")
	case slices.Contains(conditionTaints, key):
		return errors.New("that taint belongs to the node controller")
	}
	return nil
}
