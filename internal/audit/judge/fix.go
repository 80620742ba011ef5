package judge

import (
	"encoding/json"
	"slices"
	"strings"

	"nodemeta/internal/hinttag"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
)

// fix gathers advice, and the commands that follow it.
type fix struct{ advice, commands []string }

func (f *fix) add(advice string, commands ...string) {
	f.advice = append(f.advice, advice)
	f.commands = append(f.commands, commands...)
}

func (f *fix) String() string {
	return strings.Join(append([]string{strings.Join(f.advice, " ")}, f.commands...), "\n")
}

// hintsFix is one fix for all the wrong facts of a group, since one apply writes all its hints.
func (a *assessment) hintsFix(wrong []Fact) string {
	var theirs fleet.Tags
	var blocked, unadvertised, unhintable []Fact
	needsApply := false
	for _, f := range wrong {
		key := f.hintKey()
		tag, isTheirs := a.tags.Others.Get(key)
		_, written := slices.Concat(a.plan.Missing(), a.plan.Stale()).Get(key)
		_, leftOut := slices.Concat(a.plan.NoRoom, a.plan.TooLong).Get(key)
		switch {
		case a.ledgerErr != nil || leftOut:
			blocked = append(blocked, f)
		case written:
			needsApply = true
		case isTheirs:
			theirs = append(theirs, tag)
			needsApply = needsApply || f.Real != nil
		case slices.Contains(a.hints.MissingDevices, f.Key):
			unadvertised = append(unadvertised, f)
		default:
			unhintable = append(unhintable, f)
		}
	}

	var steps fix
	if len(theirs) > 0 {
		steps.add("Delete the wrong tags that someone else wrote, also from any code that manages them.",
			a.tagCommand("delete-tags", theirs))
	}
	if len(blocked) > 0 {
		steps.add("The hints for " + finding.Quote(keysIn(blocked)...) + " cannot be written until the finding " +
			"about the group's tags is mended.")
	}
	if needsApply || len(blocked) > 0 {
		a.addOptIn(&steps)
		steps.add("Write the hints, or deploy the stack, which keeps them right.", a.applyCommand())
	}
	if len(unadvertised) > 0 {
		steps.add("The group's Nodes did not advertise " + finding.Quote(keysIn(unadvertised)...) + ". Install the " +
			"driver and the device plugin. Once a Node has the device, let nodemeta learn again.")
	}
	if len(unhintable) > 0 {
		steps.add("No hint can mend " + finding.Quote(keysIn(unhintable)...) + ". Give the group instance types " +
			"that have the same devices, and delete any tag on it or its node group that contradicts its nodes.")
	}
	return steps.String()
}

// addOptIn adds what must come before nodemeta writes to the group.
func (a *assessment) addOptIn(steps *fix) {
	if a.Ignored() {
		steps.add("Remove the tag " + fleet.IgnoreTag + ", which keeps nodemeta away from the group.")
	}
	if _, _, taggedByEKS := a.ASG.NodeGroup(); taggedByEKS && !a.Managed() {
		steps.add("Remove the tag " + fleet.NodeGroupTag + ", since no node group has this group.")
	}
	if !a.Managed() && !fleet.IsTrue(a.ASG.Tags.Value(fleet.EnableTag)) {
		steps.add("Opt the group in with the tag "+fleet.EnableTag+"=true; if Terraform owns it, first have "+
			"Terraform ignore nodemeta's tags.",
			a.tagCommand("create-or-update-tags", fleet.Tags{{Key: fleet.EnableTag, Value: "true"}}))
	}
}

func (a *assessment) unknownFix() string {
	var steps fix
	steps.add("Let nodemeta learn the values from a running node, as below or with the stack's LearnClusters. " +
		"Or state them as " + hinttag.Prefix + " tags.")
	a.addOptIn(&steps)
	steps.commands = append(steps.commands, a.applyCommand()+" --learn")
	return steps.String()
}

func startupFix(keys []string) string {
	var flags []string
	for _, key := range keys {
		flags = append(flags, finding.Shell("--startup-taint="+key))
	}
	return "No tag can hide a taint that the autoscaler reads from EKS. Run it with these flags. " +
		"If it has them already, mute the rule startup-taint on the group.\n" + strings.Join(flags, " ")
}

func (a *assessment) applyCommand() string {
	command := "nodemeta apply"
	for _, word := range append([]string{"--region", a.Region, "--clusters=" + a.Cluster()}, a.ApplyFlags...) {
		command += " " + finding.Shell(word)
	}
	return command
}

// tagCommand gives the tags as JSON, because the AWS CLI's shorthand cannot hold every name.
func (a *assessment) tagCommand(operation string, tags fleet.Tags) string {
	type wireTag struct {
		ResourceID               string `json:"ResourceId"`
		ResourceType, Key, Value string
		PropagateAtLaunch        bool
	}
	var wire []wireTag
	for _, tag := range tags {
		wire = append(wire, wireTag{a.ASG.Name, "auto-scaling-group", tag.Key, tag.Value, tag.AtLaunch})
	}
	encoded, _ := json.Marshal(wire) // strings and a boolean cannot fail
	return "aws autoscaling " + operation + " --region " + finding.Shell(a.Region) +
		" --tags " + finding.Shell(string(encoded))
}
