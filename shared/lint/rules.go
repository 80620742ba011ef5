package lint

import "nodemeta/shared/keyrules"

// Rule names are a contract: users write them in comments, and tools read them from reports.
const (
	ruleKeySyntax      = "key-syntax"
	ruleValueSyntax    = "value-syntax"
	ruleUnquoted       = "unquoted-value"
	ruleEmptyValue     = "empty-value"
	ruleEffect         = "effect-spelling"
	ruleDuplicateTaint = "taint-duplicate"
	ruleMalformed      = "malformed-field"
	ruleEKSReserved    = "eks-reserved"
	ruleEKSLimit       = "eks-limit"
	ruleKubelet        = keyrules.KubeletRule
	ruleKarpenterLabel = "karpenter-label"
	ruleInjected       = "injected-label"
	ruleKarpenterTag   = "karpenter-tag"
	ruleKarpenterLimit = "karpenter-limit"
	ruleMetadataTags   = "imds-tag-conflict"
	ruleOnInstances    = "tag-on-instances"
	ruleUnusable       = "tag-unusable"
	ruleTagKey         = "tag-key"
	ruleTagTooLong     = "tag-too-long"
	ruleTagLimit       = "tag-limit"
)

// ruleSummaries describes every rule, for SARIF.
var ruleSummaries = map[string]string{
	ruleKeySyntax:      "A label or taint key breaks Kubernetes syntax",
	ruleValueSyntax:    "A label or taint value breaks Kubernetes syntax",
	ruleUnquoted:       "YAML reads a value as a boolean or a number",
	ruleEmptyValue:     "An empty value is refused here",
	ruleEffect:         "A taint's effect is missing or misspelt",
	ruleDuplicateTaint: "Two taints share a key and an effect",
	ruleMalformed:      "A field has a form that its tool does not take",
	ruleEKSReserved:    "A key starts with a prefix that EKS reserves",
	ruleEKSLimit:       "A node group exceeds a limit of the EKS API",
	ruleKubelet:        "The kubelet refuses a reserved label",
	ruleKarpenterLabel: "Karpenter or Auto Mode restricts a label or requirement",
	ruleInjected:       "A deploy tool's label is in a NodePool's template",
	ruleKarpenterTag:   "Karpenter restricts an EC2NodeClass tag",
	ruleKarpenterLimit: "A NodePool has too many labels or requirements",
	ruleMetadataTags:   "Instance metadata tags are on, and a tag key is illegal there",
	ruleOnInstances:    "A hint or nodemeta: tag would reach instances",
	ruleUnusable:       "Cluster Autoscaler would drop or misread a hint",
	ruleTagKey:         "A tag key is empty or reserved by AWS",
	ruleTagTooLong:     "A tag, or the hint for a label or taint, is too long",
	ruleTagLimit:       "There are too many tags, or no room for every hint",
}
