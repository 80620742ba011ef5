package lint

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"nodemeta/internal/autoscaler"
	"nodemeta/internal/declaration"
	"nodemeta/internal/hinttag"
	"nodemeta/internal/rules"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
	"nodemeta/shared/imds"
	"nodemeta/shared/keyrules"
	"nodemeta/shared/manifest"
)

const tagRefused = "the deployment or the launch fails"

func (c *checker) tags() {
	for _, tag := range c.resource.Tags {
		if c.resource.Kind == manifest.NodeClass {
			c.nodeClassTag(tag.Entry)
		}
		if tag.Key.Unresolved {
			continue
		}
		c.awsTag(tag.Entry)
		c.unquoted("tag", tag.Entry)
		if c.resource.Kind == manifest.Group || c.resource.Kind == manifest.ManagedGroup {
			c.hint(tag.Entry)
			c.declaration(tag.Entry)
		}
	}
	c.atMost(rules.TagLimit.As(finding.Error), fleet.MaxTags, c.countedTags(), "AWS", "tags", tagRefused)
}

// countedTags are those that count against AWS's limit.
func (c *checker) countedTags() []manifest.Entry {
	var counted []manifest.Entry
	for _, tag := range c.resource.Tags {
		if !strings.HasPrefix(tag.Key.Value, "aws:") {
			counted = append(counted, tag.Entry)
		}
	}
	return counted
}

func (c *checker) awsTag(tag manifest.Entry) {
	rule, fix, verdict := rules.TagKey, "Choose another key.", keyrules.Tag(tag.Key.Value)
	if utf8.RuneCountInString(tag.Key.Value) > fleet.MaxKeyLength {
		rule, fix = rules.TagTooLong, "Shorten the key."
	} else if length := utf8.RuneCountInString(tag.Value.Value); length > fleet.MaxValueLength && !tag.Value.Unresolved {
		rule, fix = rules.TagTooLong, "Shorten the value."
		verdict = keyrules.Verdict{Outcome: keyrules.Refused, Reason: fmt.Sprintf("a value has at most %d characters, and this has %d", fleet.MaxValueLength, length)}
	}
	if !verdict.Passes() {
		severity, message := refusal("AWS", "tag", tag.Key.Value, verdict, tagRefused)
		c.report(rule.As(severity), tag, message, fix)
	}
}

// unusable is autoscaler.Unusable for a tag whose value may be unresolved. A reason that
// holds for two different values lies in the key.
func unusable(tag manifest.Entry) string {
	reason := autoscaler.Unusable(tag.Key.Value, tag.Value.Value)
	if tag.Value.Unresolved && reason != autoscaler.Unusable(tag.Key.Value, tag.Value.Value+"?") {
		return ""
	}
	return reason
}

func (c *checker) hint(tag manifest.Entry) {
	if reason := unusable(tag); reason != "" {
		c.report(rules.TagUnusable, tag,
			fmt.Sprintf("Cluster Autoscaler drops or misreads the hint %s because %s, so the group may not scale from zero.", finding.Quote(tag.Key.Value), reason),
			"Correct the tag, or remove it and let nodemeta write the hints.")
	}
}

// declaration checks a tag that asks nodelabel for a label or a taint, as nodelabel will.
func (c *checker) declaration(tag manifest.Entry) {
	for _, fault := range declaration.Check(tag.Key.Value, tag.Value.Value) {
		if tag.Value.Unresolved && (fault.Part == declaration.Value || fault.Part == declaration.Effect) {
			continue
		}
		rule, fix := rules.DeclarationInvalid, "Remove the tag, or declare another key."
		switch fault.Part {
		case declaration.Key:
			rule, fix = rules.KeySyntax, "After the prefix, write the key as name or example.com/name."
		case declaration.Value:
			rule, fix = rules.ValueSyntax, valueFix
		case declaration.Effect:
			_, effect, _ := strings.Cut(tag.Value.Value, ":")
			rule = rules.EffectSpelling
			fix = "Write value:Effect or :Effect, with " + respell(effect, kubernetesEffects) + "."
		}
		message := fmt.Sprintf("nodelabel cannot apply the tag %s because %v.", finding.Quote(tag.Key.Value), fault.Reason)
		c.report(rule, tag, message, fix)
	}
}

// instanceTags judges the tags that reach instances. An unset InstanceMetadataTags follows the account's default,
// which no file shows.
func (c *checker) instanceTags() {
	r := c.resource
	tags, source := r.Tags, ""
	if r.MetadataTagsOn() {
		source = "this resource enables"
	}
	for _, template := range r.Templates {
		switch {
		case template.MetadataTagsOn() && !r.MetadataTags.Set:
			source = "its launch template " + finding.Quote(template.Name) + " enables"
		case r.MetadataTagsOn() && !template.MetadataTagsOn():
			tags = slices.Concat(tags, template.Tags)
		}
	}
	var illegal, misplaced []manifest.Entry
	for _, tag := range tags {
		key := tag.Key.Value
		switch {
		case !tag.OnInstances:
		case source != "" && !imds.LegalKey(tag.Key.Known()):
			illegal = append(illegal, tag.Entry)
		case strings.Contains(key, hinttag.Prefix) || strings.HasPrefix(key, "nodemeta:"):
			misplaced = append(misplaced, tag.Entry)
		}
	}
	c.reportAll(rules.MetadataTagConflict, illegal, func(keys string) string {
		return fmt.Sprintf("EC2 refuses an instance tagged with %s because %s instance metadata tags, where %s, so every launch fails.", keys, source, keyrules.MetadataKeys)
	}, "Set InstanceMetadataTags to disabled, or keep such keys off instances. Kubernetes needs "+fleet.ClusterKeyPrefix+"* there, so never remove that one.")
	c.reportAll(rules.TagOnInstances, misplaced, func(keys string) string {
		return "Instances would be tagged with " + keys + ", though only a group's tag has any effect. If metadata tags are ever on, EC2 refuses an instance that has a key with a slash."
	}, c.keepOffInstances())
}

func (c *checker) keepOffInstances() string {
	switch {
	case c.resource.Eksctl:
		return "eksctl copies a group's tags to its instances. Tag the group itself afterwards, with aws eks tag-resource or aws autoscaling create-or-update-tags."
	case c.resource.Kind == manifest.Group:
		return "Set PropagateAtLaunch to false."
	case c.resource.Kind == manifest.NodeClass:
		return "Remove it: Karpenter takes labels and taints from the NodePool."
	}
	return "Put it on the node group or the Auto Scaling group alone, and not among the instance tags."
}
