package rules

import "nodemeta/shared/finding"

// The rules about a group's hints and the tags that hold them.
var (
	TagConflict = define(Rule{
		Name: "tag-conflict", From: Propagate, Severity: finding.Warning,
		Summary: "Someone else's tag has the key of a hint, and another value",
	})
	TagLimit = define(Rule{
		Name: "tag-limit", From: Propagate | Lint, Severity: finding.Warning,
		Exception: "an error if a taint is left out, or if a file has over 50 tags",
		Summary:   "There are too many tags, or no room for every hint",
	})
	TagTooLong = define(Rule{
		Name: "tag-too-long", From: Propagate | Lint, Severity: finding.Warning,
		Exception: "an error for a taint's hint on a live group, and for a tag in a file",
		Summary:   "A tag, or the hint for a label or taint, is too long",
	})
	TagUnusable = define(Rule{
		Name: "tag-unusable", From: Propagate | Lint, Severity: finding.Warning,
		Summary: "Cluster Autoscaler would drop or misread a hint",
	})
	TaintEffects = define(Rule{
		Name: "taint-effects", From: Propagate, Severity: finding.Warning,
		Summary: "One taint key has several effects, and only the strictest is hinted",
	})
	UserDataUnknown = define(Rule{
		Name: "userdata-unknown", From: Propagate, Severity: finding.Warning,
		Summary: "A label or taint is computed at boot, or the user data cannot be read",
	})
	UserDataFatal = define(Rule{
		Name: "userdata-fatal", From: Propagate | Lint, Severity: finding.Error,
		Summary: "The user data certainly stops the node from joining",
	})
	UserDataIgnored = define(Rule{
		Name: "userdata-ignored", From: Propagate | Lint, Severity: finding.Warning,
		Summary: "The user data configures bootstrap.sh on a system where that sets nothing",
	})
	KubeletLabel = define(Rule{
		Name: "kubelet-label", From: Propagate | Lint, Severity: finding.Error,
		Exception: "a warning on a NodePool",
		Summary:   "The kubelet refuses a reserved label",
	})
	HintStale = define(Rule{
		Name: "hint-stale", From: Propagate, Severity: finding.Warning,
		Summary: "Someone else's hint has a taint that the nodes lack",
	})
	ResourceUnknown = define(Rule{
		Name: "resource-unknown", From: Propagate, Severity: finding.Warning,
		Summary: "The amount of a resource, such as storage, is decided at boot",
	})
	ImageMissing = define(Rule{
		Name: "image-missing", From: Propagate, Severity: finding.Warning,
		Summary: "The group's AMI is deleted or no longer shared",
	})
	StartupTaint = define(Rule{
		Name: "startup-taint", From: Propagate, Severity: finding.Warning,
		Summary: "A boot-time taint in the EKS API keeps the group from waking",
	})
	DriverMissing = define(Rule{
		Name: "driver-missing", From: Propagate, Severity: finding.Warning,
		Summary: "The instances have Neuron devices, and the AMI has no driver for them",
	})
	DeviceMissing = define(Rule{
		Name: "device-missing", From: Propagate, Severity: finding.Warning,
		Summary: "The group's Nodes do not advertise a device that their instances have",
	})
	AcceleratorLabel = define(Rule{
		Name: "accelerator-label", From: Propagate, Severity: finding.Warning,
		Summary: "A GPU group lacks the label that makes the autoscaler wait for its GPUs",
	})
	LedgerUnreadable = define(Rule{
		Name: "ledger-unreadable", From: Propagate, Severity: finding.Error,
		Summary: "The ledger tag is damaged or from a newer release, so nothing is written",
	})
	WriteRefused = define(Rule{
		Name: "write-refused", From: Propagate, Severity: finding.Error,
		Summary: "IAM, a service control policy or a tag policy refused a write",
	})
	NotSaved = define(Rule{
		Name: "not-saved", From: Propagate, Severity: finding.Warning,
		Summary: "The folder given with --from lacks something",
	})
)
