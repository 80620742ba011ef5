package why

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"nodemeta/internal/why/fit"
)

// trial is one pod on the nodes of one group.
type trial struct {
	*candidate
	pod        *fit.Pod
	onImagined fit.Misses
	onReal     []fit.Misses // as candidate.real
	best       int          // the real node that comes nearest
}

func (t trial) node() *fit.Node { return t.real[t.best].Node }

// causes sorts each miss by where it shows:
//
//	on every real node          the pod and the group do not match
//	in doubt on a real node     only a real node can tell
//	on some real nodes          it depends on the instance type or the zone
//	only on the imagined node   the autoscaler is wrong about the group
func (t trial) causes() (causes []Cause) {
	var told fit.Misses
	tell := func(misses fit.Misses, explain func(fit.Miss) Cause) {
		for _, miss := range misses {
			if _, again := told.Like(miss); again {
				continue
			}
			told = append(told, miss)
			cause := explain(miss)
			if cause.Reason == "" {
				cause.Reason = Reason(miss.Kind)
			}
			if miss.Key != "" {
				cause.Keys = []string{miss.Key}
			}
			causes = append(causes, cause)
		}
	}
	nearest := t.onReal[t.best]
	tell(slices.DeleteFunc(slices.Clone(nearest), func(m fit.Miss) bool { return m.Doubt != "" }), t.mismatch)
	tell(nearest, t.inDoubt)
	if !nearest.Certain() {
		for _, misses := range t.onReal {
			tell(misses, t.onSomeNodes)
		}
	}
	tell(slices.DeleteFunc(slices.Clone(t.onImagined), func(m fit.Miss) bool { return m.Doubt != "" }), t.misjudged)
	return causes
}

// mismatch explains what keeps the pod off every node of the group.
func (t trial) mismatch(miss fit.Miss) (cause Cause) {
	switch miss.Kind {
	case fit.Label:
		cause = t.labelMismatch(miss)
	case fit.Volume:
		cause = Cause{
			Message: fmt.Sprintf("The volume of the claim %s needs %s, and the group's nodes %s.",
				miss.Claim, wanted(miss), t.have(miss.Key)),
			Fix:   "Use a group in the volume's zone, or move the data to a volume that this group can attach.",
			Brief: "cannot attach " + miss.Claim,
		}
	case fit.Taint:
		cause = Cause{
			Message: fmt.Sprintf("The pod does not tolerate the taint %s, %s.", taintText(miss), t.origin(miss)),
			Fix:     "If the pod is meant to run there, give it the toleration " + toleration(miss.Taint) + ".",
			Brief:   "has taint " + miss.Key,
		}
	case fit.Resource:
		cause = t.resourceMismatch(miss)
	}
	if !t.onImagined.Certain() {
		cause.Message += "\nThe autoscaler does not know that."
		cause.Fix += "\nTo stop the needless nodes: " + t.stopWaking(miss)
	}
	return cause
}

func (t trial) labelMismatch(miss fit.Miss) Cause {
	cause := Cause{
		Message: fmt.Sprintf("The pod needs %s, and the group's nodes %s.", wanted(miss), t.have(miss.Key)),
		Fix:     "Change the pod's selector or affinity, or give the group the label.",
		Brief:   "needs " + wanted(miss),
	}
	_, has := t.node().Labels[miss.Key]
	switch {
	case miss.Key == "":
		cause.Message, cause.Brief = "The pod's required node affinity is empty, so no node meets it.", "empty affinity"
		cause.Fix = "Give the affinity an expression, or take it out."
	case miss.Key == corev1.LabelHostname || miss.Key == "metadata.name":
		cause.Message = fmt.Sprintf("The pod needs %s, and a new node gets a new name.", wanted(miss))
		cause.Fix = "Make room on that node, or select nodes by another label."
	case strings.HasPrefix(miss.Key, "karpenter."):
		cause.Fix = "Only Karpenter's nodes have this label. Look at its NodePools, or change the pod's selector."
	case has && t.hints.Node.Labels[miss.Key].Source == "":
		cause.Fix = "Change the pod's selector or affinity, or use another group."
	case has:
		cause.Fix = "Change the pod's selector or affinity, or the group's label."
	case t.hints.Node.IgnoredBootstrap:
		cause.Message += "\nThe group's user data configures bootstrap.sh, which its system does not run."
		cause.Fix = "Move the labels from bootstrap.sh to the node group, or to the system's own settings."
	}
	return cause
}

// have completes "the group's nodes ..." with their values of a label.
func (t trial) have(key string) string {
	var values []string
	for _, node := range t.real {
		if value, has := node.Labels[key]; has && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return "have no such label"
	}
	return "have " + key + "=" + strings.Join(values, " or ")
}

func (t trial) resourceMismatch(miss fit.Miss) Cause {
	node, name := t.node(), miss.Key
	cause := Cause{
		Message: fmt.Sprintf("The pod requests %s, and the group's nodes have at most %s free%s.",
			requested(miss), amountText(name, node.Free(name).Most), afterDaemonSets(node, name)),
		Fix:   "Lower the pod's request, or use a group with larger nodes.",
		Brief: "too little " + name,
	}
	switch {
	case name == string(corev1.ResourcePods):
		cause.Message, cause.Brief = "DaemonSets take every pod slot of the group's nodes.", "no pod slot"
		cause.Fix = "Raise the kubelet's pod limit, or use a group with larger nodes."
	case name == string(corev1.ResourceEphemeralStorage):
		cause.Fix = "Lower the pod's request, or give the group a larger disk."
	case node.Allocatable(name).Most == 0:
		cause.Message = fmt.Sprintf("The pod requests %s, and the group's nodes have none.", requested(miss))
		cause.Fix, cause.Brief = "Use a group whose nodes have it.", "no "+name
		if slices.Contains(t.hints.Node.NoDriver, name) {
			cause.Message += "\nThe instance type has the device, but the AMI has no driver for it."
			cause.Fix = "Give the group an accelerated AMI."
		} else if _, expected := t.hints.Node.Resources[name]; t.copied != nil && (expected || t.imagines(name)) {
			cause.Fix = "Check that the device plugin runs on the Node " + t.copied.Name + "."
		}
	}
	return cause
}

func (t trial) imagines(resource string) bool { return t.imagined.Allocatable(resource).Most > 0 }

// inDoubt explains what only a real node can tell.
func (t trial) inDoubt(miss fit.Miss) Cause {
	cause := Cause{Brief: "unsure of " + miss.Key, Fix: t.learn()}
	switch {
	case miss.Kind == fit.Resource:
		cause.Message = "The group's nodes may not have the " + requested(miss) + " that the pod requests."
	case miss.Kind != fit.Taint:
		cause.Message = "The pod needs " + wanted(miss) + ", and only a real node can tell whether it has that."
	case miss.Key == "*":
		cause.Message, cause.Brief = "The group's nodes may have taints that cannot be foreseen.", "unsure of taints"
	default:
		cause.Message = "The group's nodes may have the taint " + miss.Key + ", which the pod does not tolerate."
		cause.Brief = "unsure of taint " + miss.Key
	}
	cause.Message += "\n" + miss.Doubt

	imagined, missed := t.onImagined.Like(miss)
	switch {
	case missed && imagined.Doubt == "":
		misjudged := t.misjudged(imagined)
		if t.copied != nil || t.applyCures(imagined) || t.blamedTag(imagined) != "" {
			cause.Fix = misjudged.Fix
		}
		cause.Message += "\n" + t.belief(imagined)
	case miss.Doubt == sourceMissing || miss.Doubt == typesUnknown:
		cause.Fix = "nodemeta plan names what is missing. A live Node of the group would settle it too."
	case t.copied != nil:
		cause.Fix = "Compare the Node " + t.copied.Name + " with the group's configuration."
	}
	return cause
}

// onSomeNodes explains what keeps the pod off the nodes of some instance types, or of some zones.
func (t trial) onSomeNodes(miss fit.Miss) Cause {
	best := t.real[t.best]
	var types, zones []string
	verb := "may not fit"
	for i, node := range t.real {
		own, missed := t.onReal[i].Like(miss)
		if missed && own.Doubt == "" {
			verb = "does not fit"
		}
		switch {
		case missed && node.zone == best.zone:
			types = append(types, node.instanceType)
		case missed && node.instanceType == best.instanceType:
			zones = append(zones, node.zone)
		}
	}
	_, unimagined := t.onImagined.Like(miss)
	if len(types) > 0 {
		cause := Cause{
			Reason: InstanceTypes,
			Message: fmt.Sprintf("The pod fits %s, but %s %s, because of %s. The group may launch any of them.",
				best.instanceType, verb, list(types), miss.Key),
			Fix:   "Give the group only instance types of one size and kind.",
			Brief: verb + " " + list(types),
		}
		if unimagined {
			cause.Reason = Reason(miss.Kind)
			cause.Message += "\nThe autoscaler tries only " + t.imagined.Labels[corev1.LabelInstanceTypeStable] + "."
		}
		return cause
	}
	who := "The pod"
	if miss.Kind == fit.Volume {
		who = "The volume of the claim " + miss.Claim
	}
	cause := Cause{
		Message: fmt.Sprintf("%s needs %s, and the group may also launch in %s.", who, wanted(miss), list(zones)),
		Fix:     "Use one group for each zone. No hint can cure this.",
		Brief:   "spans zones",
	}
	if unimagined {
		cause.Message += "\nThe autoscaler tries only " + t.imagined.Labels[corev1.LabelTopologyZone] + "."
	}
	return cause
}

// misjudged explains what keeps the pod off the imagined node, and not off the real one.
func (t trial) misjudged(miss fit.Miss) Cause {
	cause := Cause{Message: t.belief(miss), Fix: t.correct(miss), Brief: "no hint for " + miss.Key}
	switch {
	case t.copied != nil:
		cause.Brief = "its Node differs in " + miss.Key
	case miss.Kind == fit.Taint:
		cause.Brief = "imagined taint " + miss.Key
	case t.hinted(miss):
		cause.Brief = "wrong hint for " + miss.Key
	}
	return cause
}

// belief says what the autoscaler has wrong.
func (t trial) belief(miss fit.Miss) string {
	key := miss.Key
	value, imagined := t.imagined.Labels[key]
	actual, known := t.node().Labels[key]
	switch {
	case t.copied != nil && miss.Kind == fit.Taint:
		return fmt.Sprintf("The autoscaler copies the Node %s, which has the taint %s.", t.copied.Name, taintText(miss))
	case t.copied != nil:
		return fmt.Sprintf("The autoscaler copies the Node %s, which does not meet the pod's need for %s.",
			t.copied.Name, key)
	case miss.Kind == fit.Taint && t.bootTaint(key):
		return fmt.Sprintf("The autoscaler expects the taint %s to stay, though it goes once a node is ready.",
			taintText(miss))
	case miss.Kind == fit.Taint:
		if _, may := t.onReal[t.best].Like(miss); may {
			return "The autoscaler expects " + taintText(miss) + "."
		}
		return fmt.Sprintf("The autoscaler expects the taint %s, which the group's nodes do not have.", taintText(miss))
	case miss.Kind == fit.Resource:
		return t.resourceBelief(miss)
	case imagined && known:
		return fmt.Sprintf("The autoscaler expects the label %s=%s, but the nodes have %s, %s.",
			key, value, actual, t.origin(miss))
	case imagined:
		return fmt.Sprintf("The autoscaler expects the label %s=%s.", key, value)
	case known:
		return fmt.Sprintf("The autoscaler cannot see the label %s=%s, %s.", key, actual, t.origin(miss))
	}
	return "The autoscaler expects no such label."
}

func (t trial) resourceBelief(miss fit.Miss) string {
	name := miss.Key
	expected := "none"
	if t.imagines(name) {
		expected = amountText(name, t.imagined.Free(name).Most) + " free"
	}
	actual := t.node().Free(name)
	if actual.Least < miss.Request {
		return "The autoscaler expects " + expected + "."
	}
	return fmt.Sprintf("The autoscaler expects %s of %s, but the nodes have %s%s.",
		expected, name, amountText(name, actual.Least), t.learnedMark(name))
}
