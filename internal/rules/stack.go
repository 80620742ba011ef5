package rules

import "nodemeta/shared/finding"

// The rules about a deployed stack.
var (
	NoTrail = define(Rule{
		Name: "no-trail", From: Doctor, Severity: finding.Error,
		Summary: "No trail logs write management events",
	})
	RuleDisabled = define(Rule{
		Name: "rule-disabled", From: Doctor, Severity: finding.Error,
		Summary: "One of the stack's EventBridge rules is disabled or deleted",
	})
	DeadLetters = define(Rule{
		Name: "dead-letters", From: Doctor, Severity: finding.Error,
		Summary: "A dead-letter queue holds messages",
	})
	NoSweep = define(Rule{
		Name: "no-sweep", From: Doctor, Severity: finding.Error,
		Exception: "a warning in a new stack",
		Summary:   "A function has completed no sweep in three hours",
	})
	RecentFailures = define(Rule{
		Name: "recent-failures", From: Doctor, Severity: finding.Error,
		Summary: "A function has counted a failure in the last three hours",
	})
	DryRun = define(Rule{
		Name: "dry-run", From: Doctor, Severity: finding.Warning,
		Summary: "The stack is in a dry run",
	})
)
