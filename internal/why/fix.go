package why

import (
	"fmt"
	"slices"
	"strings"

	"nodemeta/internal/autoscaler"
	"nodemeta/internal/forecast"
	"nodemeta/internal/hintset"
	"nodemeta/internal/hinttag"
	"nodemeta/internal/why/fit"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
)

func familyOf(miss fit.Miss) hinttag.Family {
	switch miss.Kind {
	case fit.Taint:
		return hinttag.Taint
	case fit.Resource:
		return hinttag.Resource
	}
	return hinttag.Label
}

func hintKey(miss fit.Miss) string { return familyOf(miss).Key(miss.Key) }

// hinted reports whether the group has anyone's hint about a miss.
func (t trial) hinted(miss fit.Miss) bool {
	_, has := t.ASG.Tags.Get(hintKey(miss))
	return has
}

// blamedTag is the key of someone else's tag that tells the autoscaler about a miss, or empty.
func (t trial) blamedTag(miss fit.Miss) string {
	for _, tag := range t.others {
		if strings.HasSuffix(tag.Key, hintKey(miss)) { // the autoscaler takes a hint with any prefix
			return tag.Key
		}
	}
	return ""
}

// applyCures reports whether a miss on the imagined node would be gone with the tags that apply writes.
func (t trial) applyCures(miss fit.Miss) bool {
	_, stays := t.pod.TryLike(t.applied, t.node()).Like(miss)
	return !stays
}

// correct says how to get the autoscaler to see that the pod fits.
func (t trial) correct(miss fit.Miss) string {
	inAPI := slices.ContainsFunc(t.NodeGroup.Taints, func(taint fleet.Taint) bool { return taint.Key == miss.Key })
	stays := slices.ContainsFunc(t.hints.Node.Taints, func(taint forecast.Taint) bool { return taint.Key == miss.Key })
	switch {
	case t.copied != nil && miss.Kind == fit.Taint:
		return fmt.Sprintf("If the taint is left over, take it off: kubectl taint node %s %s",
			finding.Shell(t.copied.Name), finding.Shell(miss.Key+"-"))
	case t.copied != nil:
		return "Replace the Node " + t.copied.Name + ". While the group has a Node, hints count for nothing."
	case t.applyCures(miss):
		return t.apply()
	case miss.Kind == fit.Taint && inAPI && (t.bootTaint(miss.Key) || !stays):
		flag := "--startup-taint"
		if !t.setup.Version.Has(autoscaler.KnowsStartupTaints) {
			flag = "--ignore-taint"
		}
		return fmt.Sprintf("Start the autoscaler with %s=%s. No hint can take a taint away.", flag, miss.Key)
	}
	return t.withoutApply(miss)
}

// stopWaking says how to get the autoscaler to see that the pod does not fit.
func (t trial) stopWaking(miss fit.Miss) string {
	switch {
	case t.pod.Try(t.applied).Certain():
		return t.apply()
	case t.copied != nil && t.blamedTag(miss) == "":
		return "No hint helps while the autoscaler copies the Node " + t.copied.Name + "."
	case slices.Contains(t.hints.SeveralEffects, hintKey(miss)):
		return "Give the taint one effect, since a hint holds only one."
	case slices.Contains(t.hints.MissingDevices, miss.Key) && !t.hinted(miss):
		return "Mend the device plugin. A hint of 0 would keep the group asleep even once the plugin runs."
	}
	return t.withoutApply(miss)
}

// withoutApply says what keeps apply from writing the right hint.
func (t trial) withoutApply(miss fit.Miss) string {
	key, s := hintKey(miss), t.question.Settings
	_, conflicts := t.plan.Conflicts.Get(key)
	_, noRoom := t.plan.NoRoom.Get(key)
	_, tooLong := t.plan.TooLong.Get(key)
	_, stated := t.NodeGroup.Tags[key]
	skipped := hintset.Policy{SkipLabels: s.SkipLabels, SkipTaints: s.SkipTaints, SkipResources: s.SkipResources}
	switch blamed := t.blamedTag(miss); {
	case conflicts && !s.Adopt:
		return fmt.Sprintf("Correct the tag %s, which is someone else's, or let nodemeta take it over with Adopt.", key)
	case blamed != "":
		return fmt.Sprintf("Correct or delete the tag %s where it is managed. It is not nodemeta's.", blamed)
	case stated:
		return fmt.Sprintf("Correct or delete the node group's tag %s. Then: %s", key, t.apply())
	case noRoom:
		return "The group has no room for the hint. Delete some of its other tags. Then: " + t.apply()
	case tooLong:
		return "Use a shorter key or value. This one does not fit in a tag."
	case skipped.Skips(familyOf(miss), miss.Key):
		return "Take " + miss.Key + " off nodemeta's skip list, so that it gets a hint."
	}
	return t.learn()
}

// apply is the command, after whatever the group needs before it gets hints.
func (c *candidate) apply() string { return c.prepare() + c.question.Apply }

func (c *candidate) prepare() string {
	switch {
	case !c.question.Settings.Clusters.Match(c.question.Cluster):
		return "Add " + c.question.Cluster + " to nodemeta's Clusters setting. Then: "
	case c.Ignored():
		return "Take the tag " + fleet.IgnoreTag + " off the group. Then: "
	case !c.Managed() && !fleet.IsTrue(c.ASG.Tags.Value(fleet.EnableTag)):
		return "Opt the group in with the tag " + fleet.EnableTag + "=true. Then: "
	}
	return ""
}

func (c *candidate) learn() string {
	return "Let nodemeta learn from a real node. Add the cluster to the stack's LearnClusters or, " +
		"while the group has a node:\n" + c.prepare() + c.question.Learn
}

var origins = map[forecast.Source]string{
	forecast.FromTag:         "which a hint tag on the node group states",
	forecast.FromNode:        "which was learned from a Node",
	forecast.FromAPI:         "which the node group sets",
	forecast.FromDeclaration: "which nodelabel sets",
	forecast.FromUserData:    "which the group's user data sets",
	forecast.FromAMI:         "which comes with the group's AMI",
}

// origin completes a sentence about a label or a taint of the real node.
func (t trial) origin(miss fit.Miss) string {
	source := t.hints.Node.Labels[miss.Key].Source
	if miss.Kind == fit.Taint {
		source = ""
		for _, taint := range slices.Backward(t.hints.Node.Taints) {
			if taint.Key == miss.Key {
				source = taint.Source
			}
		}
	}
	if origin, known := origins[source]; known {
		return origin
	}
	if t.copied != nil {
		return "which the Node " + t.copied.Name + " has"
	}
	return "which Kubernetes sets"
}

func (t trial) learnedMark(resource string) string {
	if t.hints.Node.Resources[resource].Source == forecast.FromNode {
		return ", as was learned from a Node"
	}
	return ""
}
