package nodelabel

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"nodemeta/internal/rules"
	"nodemeta/shared/declared"
	"nodemeta/shared/finding"
	"nodemeta/shared/fleet"
)

func (p *pass) checkDeclarations(t target) {
	scope := finding.ScopeOf("cluster", p.cluster, "group", t.Name)
	p.outcome.Coverage.Read = append(p.outcome.Coverage.Read, scope)
	var keys, reasons []string
	for _, invalid := range t.declared.Invalid {
		keys, reasons = append(keys, invalid.Tag), append(reasons, fmt.Sprintf("%q (%v)", invalid.Tag, invalid.Reason))
	}
	if len(keys) > 0 {
		p.outcome.Report.Findings = append(p.outcome.Report.Findings, finding.Finding{
			Rule:     rules.DeclarationInvalid.Name,
			Severity: rules.DeclarationInvalid.Severity,
			Resource: t.Name,
			Keys:     keys,
			Muted:    t.Muted(),
			Scope:    scope,
			Message: "These declarations are not applied, though the valid ones are: " + strings.Join(reasons,
				"; ") + ".",
			Fix: "Correct or remove the tags. Until then, a node that registers with the taint " + declared.StartupTaint + " keeps it.",
		})
	}
}

func (p *pass) nodeScope(node *corev1.Node) finding.Scope {
	return finding.ScopeOf("cluster", p.cluster, "node", node.Name)
}

func (p *pass) mismatch(t target, node *corev1.Node, but string) {
	p.outcome.Report.Findings = append(p.outcome.Report.Findings, finding.Finding{
		Rule:     rules.ProviderIDMismatch.Name,
		Severity: rules.ProviderIDMismatch.Severity,
		Resource: p.cluster + "/" + node.Name,
		Muted:    t.Muted(),
		Scope:    p.nodeScope(node),
		Message: fmt.Sprintf("Node %q gets no labels or taints: it claims the providerID %q, %s.", node.Name,
			node.Spec.ProviderID, but),
		Fix: "If the Node is left over from an instance that had the same address, delete it. Otherwise treat the node as compromised.\n" +
			"kubectl describe node " + finding.Shell(
			node.Name,
		),
	})
}

// noAccess is a cluster that cannot be reached, or that refuses us. A step of the set-up is missing.
type noAccess struct {
	error
	endpoint fleet.Endpoint
}

// explain names the action, and marks the errors that more tries will not mend.
func (p *pass) explain(action, name string, err error) error {
	_, network := errors.AsType[*url.Error](err)
	wrapped := fmt.Errorf("%s %q: %w", action, name, err)
	if network || apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err) {
		return &noAccess{wrapped, p.endpoint}
	}
	return wrapped
}

func (n *noAccess) finding(region string) finding.Finding {
	cluster := n.endpoint.Cluster
	f := finding.Finding{
		Rule:     rules.ClusterForbidden.Name,
		Severity: rules.ClusterForbidden.Severity,
		Resource: cluster,
		Scope:    finding.ScopeOf("cluster", cluster, "access"),
		Message: fmt.Sprintf("Cluster %q refuses nodelabel, so its nodes get no declared labels or taints: %v.",
			cluster, n.error),
	}
	switch {
	case apierrors.IsUnauthorized(n.error):
		f.Fix = "Give the role in the stack's NodeLabelRoleArn output an access entry. The cluster's authentication mode must be API or API_AND_CONFIG_MAP.\n" +
			fmt.Sprintf(
				`aws eks create-access-entry --cluster-name %s --principal-arn "$ROLE_ARN" --kubernetes-groups nodemeta --region %s`,
				finding.Shell(cluster), finding.Shell(region))
	case apierrors.IsForbidden(n.error):
		f.Fix = "Check that the role's access entry has the Kubernetes group nodemeta, and apply the ClusterRole and its binding:\nkubectl apply -f deploy/nodelabel-rbac.yaml"
	default:
		f.Rule = rules.ClusterUnreachable.Name
		f.Message = fmt.Sprintf("Cluster %q cannot be reached, so its nodes get no declared labels or taints: %v.",
			cluster, n.error)
		f.Fix = "Its public endpoint may admit only some addresses. "
		if n.endpoint.Private {
			f.Fix = "Its endpoint is private. "
		}
		f.Fix += "Set NodeLabelSubnetIds and NodeLabelSecurityGroupIds so that the function runs in a network that reaches it on port 443."
	}
	return f
}
