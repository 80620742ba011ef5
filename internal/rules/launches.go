package rules

import "nodemeta/shared/finding"

// The rules about launches that fail.
var (
	MetadataTagConflict = define(Rule{
		Name: "imds-tag-conflict", From: ImdsGuard | Lint, Severity: finding.Error,
		Exception: "a warning for a live template that no broken group uses",
		Summary:   "Instance metadata tags are on, and a tag key is illegal there",
	})
	MetadataSettingUnknown = define(Rule{
		Name: "imds-setting-unknown", From: ImdsGuard, Severity: finding.Warning,
		Summary: "A tag key is illegal under metadata tags, and the account default cannot be read",
	})
	TagPolicyViolation = define(Rule{
		Name: "tag-policy-violation", From: ImdsGuard, Severity: finding.Error,
		Summary: "A tag policy stopped a launch",
	})
)

// PermissionDenied is reported by the runtime of every function.
var PermissionDenied = define(Rule{
	Name: "permission-denied", From: Propagate | ImdsGuard | NodeLabel | Learn, Severity: finding.Error,
	Summary: "The function's role lacks a permission, or a policy denies it",
})

// MuteUnreadable is reported by every function that reads the mute tag.
var MuteUnreadable = define(Rule{
	Name: "mute-unreadable", From: Propagate | ImdsGuard | NodeLabel, Severity: finding.Warning,
	Summary: "The value of nodemeta:mute cannot be read, so it mutes nothing",
})
