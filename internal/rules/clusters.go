package rules

import "nodemeta/shared/finding"

// The rules about Nodes, and about reaching a cluster's API.
var (
	DeclarationInvalid = define(Rule{
		Name: "declaration-invalid", From: NodeLabel | Lint, Severity: finding.Error,
		Summary: "A declared label or taint is malformed or not allowed",
	})
	ProviderIDMismatch = define(Rule{
		Name: "provider-id-mismatch", From: NodeLabel, Severity: finding.Error,
		Summary: "A Node's name and its providerID point to different instances",
	})
	NodeRefused = define(Rule{
		Name: "node-refused", From: NodeLabel, Severity: finding.Error,
		Summary: "The cluster's admission control refuses the labels or taints of one Node",
	})
	ClusterForbidden = define(Rule{
		Name: "cluster-forbidden", From: NodeLabel | Learn, Severity: finding.Error,
		Summary: "The access entry or the ClusterRole is missing",
	})
	ClusterUnreachable = define(Rule{
		Name: "cluster-unreachable", From: NodeLabel | Learn, Severity: finding.Error,
		Summary: "The cluster's API cannot be reached",
	})
)
