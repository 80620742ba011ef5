package rules

import "nodemeta/shared/finding"

// The rules that only lint reports.
var (
	KeySyntax = define(Rule{
		Name: "key-syntax", From: Lint, Severity: finding.Error,
		Summary: "A label or taint key breaks Kubernetes syntax",
	})
	ValueSyntax = define(Rule{
		Name: "value-syntax", From: Lint, Severity: finding.Error,
		Summary: "A label or taint value breaks Kubernetes syntax",
	})
	UnquotedValue = define(Rule{
		Name: "unquoted-value", From: Lint, Severity: finding.Error,
		Exception: "a warning for eksctl",
		Summary:   "YAML reads a value as a boolean or a number",
	})
	EmptyValue = define(Rule{
		Name: "empty-value", From: Lint, Severity: finding.Error,
		Summary: "A managed group's label, or a NodePool's taint, has an empty value",
	})
	EffectSpelling = define(Rule{
		Name: "effect-spelling", From: Lint, Severity: finding.Error,
		Summary: "A taint's effect is missing or misspelt",
	})
	TaintDuplicate = define(Rule{
		Name: "taint-duplicate", From: Lint, Severity: finding.Error,
		Summary: "Two taints share a key and an effect",
	})
	MalformedField = define(Rule{
		Name: "malformed-field", From: Lint, Severity: finding.Error,
		Summary: "A field has a form that its tool does not take",
	})
	MisplacedField = define(Rule{
		Name: "misplaced-field", From: Lint, Severity: finding.Error,
		Summary: "A NodePool's labels, taints or requirements are one level off",
	})
	IgnoredInput = define(Rule{
		Name: "ignored-input", From: Lint, Severity: finding.Warning,
		Summary: "The EKS module ignores an input that was meant to give labels, taints, tags or user data",
	})
	OverrideDrops = define(Rule{
		Name: "override-drops", From: Lint, Severity: finding.Warning,
		Summary: "An eksctl overrideBootstrapCommand does not pass on the group's labels or taints",
	})
	LastingBootTaint = define(Rule{
		Name: "lasting-boot-taint", From: Lint, Severity: finding.Warning,
		Summary: "A boot-time taint is under a NodePool's taints, and not its startupTaints",
	})
	UnknownRequirement = define(Rule{
		Name: "unknown-requirement", From: Lint, Severity: finding.Warning,
		Summary: "A NodePool requires a label of managed groups or Auto Mode, which Karpenter does not know",
	})
	EKSReserved = define(Rule{
		Name: "eks-reserved", From: Lint, Severity: finding.Error,
		Summary: "A key starts with kubernetes.io/, k8s.io/ or eks.amazonaws.com/, which EKS reserves",
	})
	EKSLimit = define(Rule{
		Name: "eks-limit", From: Lint, Severity: finding.Error,
		Exception: "a warning for a length",
		Summary:   "A node group has over 50 taints, or a key that is too long for the EKS API",
	})
	KarpenterLabel = define(Rule{
		Name: "karpenter-label", From: Lint, Severity: finding.Error,
		Exception: "a warning where the refusal is not certain",
		Summary:   "Karpenter or Auto Mode restricts a label or requirement",
	})
	InjectedLabel = define(Rule{
		Name: "injected-label", From: Lint, Severity: finding.Error,
		Exception: "a warning where the refusal is not certain",
		Summary:   "A deploy tool's app.kubernetes.io label is in a NodePool's template",
	})
	KarpenterTag = define(Rule{
		Name: "karpenter-tag", From: Lint, Severity: finding.Error,
		Exception: "a warning where the refusal is not certain",
		Summary:   "Karpenter restricts an EC2NodeClass tag",
	})
	KarpenterLimit = define(Rule{
		Name: "karpenter-limit", From: Lint, Severity: finding.Error,
		Summary: "A NodePool has over 100 labels or requirements",
	})
	TagOnInstances = define(Rule{
		Name: "tag-on-instances", From: Lint, Severity: finding.Warning,
		Summary: "A hint or a nodemeta: tag would reach instances",
	})
	TagKey = define(Rule{
		Name: "tag-key", From: Lint, Severity: finding.Error,
		Exception: "a warning for the prefix aws:",
		Summary:   "A tag key is empty or reserved by AWS",
	})
)
