package lint

import (
	"fmt"
	"strings"
	"testing"

	"nodemeta/internal/rules"

	"github.com/google/go-cmp/cmp"
)

// lintText runs on standard input, and gives what --fix would write too.
func lintText(t testing.TB, input, version string, fix bool) (*Report, string) {
	t.Helper()
	var out strings.Builder
	options := Options{In: strings.NewReader(input), Out: &out, Fix: fix}
	if err := options.Karpenter.UnmarshalText([]byte(version)); err != nil {
		t.Fatal(err)
	}
	return Run([]string{Stdin}, options), out.String()
}

// brief lists findings as "line severity rule keys".
func brief(report *Report) []string {
	var lines []string
	for _, f := range report.Findings {
		severity := string(f.Severity)
		if f.Muted {
			severity = "muted"
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%d %s %s %s", f.Line, severity, f.Rule, strings.Join(f.Keys, " "))))
	}
	return lines
}

type checkCase struct {
	name, version, input string
	want                 []string
}

func runCases(t *testing.T, cases []checkCase) {
	t.Helper()
	for _, test := range cases {
		t.Run(test.name, func(t *testing.T) {
			report, _ := lintText(t, test.input, test.version, false)
			if len(report.Failures) > 0 || report.Summary.Resources == 0 {
				t.Fatalf("checked %d resources: %v", report.Summary.Resources, report.Failures)
			}
			for _, f := range report.Findings {
				if rule, _ := rules.Named(f.Rule); rule.From&rules.Lint == 0 || f.Fix == "" {
					t.Errorf("%s is no rule of lint, or lacks a fix", f.Rule)
				}
			}
			if diff := cmp.Diff(test.want, brief(report)); diff != "" {
				t.Errorf("findings (-want +got):\n%s", diff)
			}
		})
	}
}

// Each opening is one line, so that a case's own text starts on line 2.
const (
	eksctl    = "{apiVersion: eksctl.io/v1alpha5, kind: ClusterConfig,\n"
	pool      = "{apiVersion: karpenter.sh/v1, kind: NodePool, metadata: {name: a}, spec: {template: {\n"
	nodeClass = "{apiVersion: karpenter.k8s.aws/v1, kind: EC2NodeClass, spec: {\n"
	hint      = "k8s.io/cluster-autoscaler/node-template/"
)

// numbered repeats a format for 1 to count, between commas.
func numbered(format string, count int) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i+1)
	}
	return strings.Join(items, ", ")
}

func TestKarpenter(t *testing.T) {
	reserved := pool + `metadata: {labels: {
  app.kubernetes.io/name: a,
  node-role.kubernetes.io/db: b,
  edgenode.kubernetes.io/c: c,
  a.node-restriction.kubernetes.io/d: d}}}}}`
	runCases(t, []checkCase{
		{"before 1.9", "1.8", reserved, []string{
			"3 error injected-label app.kubernetes.io/name", "4 error karpenter-label node-role.kubernetes.io/db", "5 warning kubelet-label edgenode.kubernetes.io/c"}},
		{"from 1.9", "1.9", reserved, nil},
		{"no version", "", reserved, []string{
			"3 warning injected-label app.kubernetes.io/name", "4 warning karpenter-label node-role.kubernetes.io/db", "5 warning kubelet-label edgenode.kubernetes.io/c"}},
		{"values", "", pool + `metadata: {labels: {
  a: true, b: 1.10, c: off,
  d: "true", e: null, f: "", g: 2024-01-01, h: !!str 1, i: "${A}", j: $B, "${K}/l": a,
  m: a b,
  "n o": a,
  p: [a]}}}}}`, []string{
			"3 error unquoted-value a", "3 error unquoted-value b", "3 error unquoted-value c",
			"5 error value-syntax m", "6 error key-syntax n o", "7 error malformed-field p"}},
		{"requirements", "1.9", pool + `spec: {requirements: [
  {key: karpenter.sh/nodepool},
  {key: karpenter.k8s.aws/instance-cpu, values: ["2",
    4]}]}}}}`, []string{"3 error karpenter-label karpenter.sh/nodepool", "5 error unquoted-value karpenter.k8s.aws/instance-cpu"}},
		{"taints", "1.0", pool + `spec: {taints: [
  {key: kubernetes.io/role, effect: NoSchedule}, {key: kubernetes.io/role, effect: NoExecute},
  {key: a, value: "", effect: NoSchedule},
  {key: b, value: x/y, effect: NoSchedule},
  {key: c, effect: NO_EXECUTE},
  {key: d}],
 startupTaints: [{key: kubernetes.io/role, effect: NoExecute}]}}}}`, []string{
			"4 error empty-value a", "5 error value-syntax b", "6 error effect-spelling c", "7 error effect-spelling d", "8 error taint-duplicate kubernetes.io/role"}},
		{"101 labels", "", pool + "metadata: {labels: {" + numbered("l%d: a", 101) + "}}}}}", []string{"2 error karpenter-limit l101"}},
		{"101 requirements", "", pool + "spec: {requirements: [" + numbered("{key: r%d}", 101) + "]}}}}", []string{"2 error karpenter-limit r101"}},
		{"Auto Mode", "1.9", pool + `spec: {nodeClassRef: {group: eks.amazonaws.com}, requirements: [
  {key: eks.amazonaws.com/instance-cpu},
  {key: eks.amazonaws.com/colour},
  {key: ml.eks.amazonaws.com/colour}]}}}}`, []string{
			"4 warning karpenter-label eks.amazonaws.com/colour", "5 error karpenter-label ml.eks.amazonaws.com/colour"}},
		{"node class", "1.9", nodeClass + `tags: {karpenter.sh/discovery: a, Cost Centre: b,
  "kubernetes.io/cluster/${CLUSTER}": owned,
  "": a,
  "aws:a": b,
  size: 3},
 subnetSelectorTerms: [{tags: {karpenter.sh/nodepool: a}}],
 userData: "#!/bin/sh\n/etc/eks/bootstrap.sh a --kubelet-extra-args --node-labels=k8s.io/a=b"}}`, []string{
			"3 error karpenter-tag kubernetes.io/cluster/${CLUSTER}", "4 error tag-key", "5 warning tag-key aws:a", "6 error unquoted-value size", "8 error kubelet-label k8s.io/a"}},
		{"typed list", "", "apiVersion: karpenter.sh/v1beta1\nkind: NodePoolList\nitems:\n- spec: {template: {metadata: {labels: {karpenter.sh/a: b}}}}",
			[]string{"4 error karpenter-label karpenter.sh/a"}},
		{"anchors and merge keys", "", "base: &base {a: 1, b: 2}\nmore: &more {b: x, c: 3}\n---\n" + pool + `metadata: {labels: {a: x, <<: [*more, *base]}}}}}`,
			[]string{"2 error unquoted-value c"}},
	})
}

func TestEksctl(t *testing.T) {
	group := `[{name: a,
  labels: {kubernetes.io/arch: a,
    kubernetes.io/role: a,
    node-role.kubernetes.io/db: a,
    empty: "",
    bare: yes},
  taints: [{key: k8s.io/a, effect: NoSchedule},
    {key: b, effect: NO_SCHEDULE}]}]}`
	long := strings.Repeat("a", 60) + ".example/" + strings.Repeat("b", 14)
	runCases(t, []checkCase{
		{"managed", "", eksctl + "managedNodeGroups: " + group, []string{
			"3 error eks-reserved kubernetes.io/arch", "4 error eks-reserved kubernetes.io/role", "5 error kubelet-label node-role.kubernetes.io/db",
			"6 error empty-value empty", "7 warning unquoted-value bare", "8 error eks-reserved k8s.io/a", "9 error effect-spelling b"}},
		{"self-managed", "", eksctl + "nodeGroups: " + group, []string{
			"4 error kubelet-label kubernetes.io/role", "5 error kubelet-label node-role.kubernetes.io/db", "7 warning unquoted-value bare", "9 error effect-spelling b"}},
		{"taint map", "", eksctl + `nodeGroups: [{taints: {a: "v:NoSchedule", b: ":NoExecute", c: NoSchedule, d: "${V:-x}", e: "${V}:NoExecute",
  f: "v:Never",
  g: "true"}}]}`, []string{"3 error effect-spelling f", "4 error effect-spelling g"}},
		{"taint map on a managed group", "", eksctl + `managedNodeGroups: [{taints: {a: "v:NoSchedule"}}]}`, []string{"2 error malformed-field a"}},
		{"Bottlerocket's settings", "", eksctl + `nodeGroups: [{bottlerocket: {settings: {kubernetes: {node-labels: {a: b}}}}}]}`, []string{"2 error malformed-field a"}},
		{"a group without its dash", "", eksctl + `managedNodeGroups: {name: a}}`, []string{"2 error malformed-field name"}},
		{"groups that are a variable", "", eksctl + `nodeGroups: $GROUPS}`, nil},
		{"other labels", "", eksctl + `nodeGroups: [{name: a}], fargateProfiles: [{selectors: [{labels: {k8s.io/a: b}}]}]}`, nil},
		{"propagateASGTags", "", eksctl + `nodeGroups: [{propagateASGTags: true, taints: [{key: a, effect: NoSchedule}]}]}`, []string{"2 warning tag-unusable a"}},
		{"propagateASGTags as YAML 1.1 spells it", "", eksctl + `nodeGroups: [{propagateASGTags: yes, taints: {a: NoSchedule}},
  {propagateASGTags: no, taints: {b: NoSchedule}}]}`, []string{"2 warning tag-unusable a"}},
		{"tags reach instances", "", eksctl + `managedNodeGroups: [{tags: {team: a, "nodemeta:label/k8s.io/a": b}},
  {launchTemplate: {id: lt-1}, tags: {"nodemeta:label/k8s.io/a": b}}]}`, []string{"2 warning tag-on-instances nodemeta:label/k8s.io/a"}},
		{"user data gets only the kubelet's rule", "", `apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
managedNodeGroups:
- overrideBootstrapCommand: |
    /etc/eks/bootstrap.sh a --kubelet-extra-args \
      "--node-labels=eks.amazonaws.com/nodegroup=a,empty=,k8s.io/id=$(hostname) --register-with-taints=k8s.io/a=b:NoSchedule"
`, []string{"6 error kubelet-label k8s.io/id"}},
		{"a hint's key is too long", "", eksctl + "managedNodeGroups: [{taints: [{effect: NoSchedule, key: " + long + "}, {effect: NoSchedule, key: " + long[1:] + "}]}]}",
			[]string{"2 warning tag-too-long " + long}},
		{"hints just fit", "", eksctl + "managedNodeGroups: [{labels: {" + numbered("l%02d: a", 37) + "}, taints: [{key: not-ready, effect: NoSchedule}]}]}", nil},
		{"a taint takes a label's room", "", eksctl + "managedNodeGroups: [{labels: {" + numbered("l%02d: a", 37) + "}, taints: [{key: z, effect: NoSchedule}]}]}",
			[]string{"2 warning tag-limit l37"}},
		{"a self-managed group gets no hints unasked", "", eksctl + "nodeGroups: [{labels: {" + numbered("l%d: a", 60) + "}}]}", nil},
	})
}

func TestSilencing(t *testing.T) {
	runCases(t, []checkCase{
		{"one finding at a time", "", eksctl + `nodeGroups: [{labels: {
  k8s.io/a: b,  # nodemeta:allow kubelet-label because we patch the kubelet
  k8s.io/b: b,
  # nodemeta:allow unquoted-value, kubelet-label
  k8s.io/c: 1,
  k8s.io/d: b,  # nodemeta:allow key-syntax
 }, tags: {
  "nodemeta:mute": "true",  # nodemeta:allow tag-on-instances
  "nodemeta:ignore": "true"}}]}`, []string{
			"3 muted kubelet-label k8s.io/a", "4 error kubelet-label k8s.io/b", "6 muted kubelet-label k8s.io/c", "6 muted unquoted-value k8s.io/c",
			"7 error kubelet-label k8s.io/d", "9 muted tag-on-instances nodemeta:mute", "10 warning tag-on-instances nodemeta:ignore"}},
		{"user data need not change", "", `apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
spec:
  userData: |  # nodemeta:allow kubelet-label
    [settings.kubernetes.node-labels]
    "k8s.io/a" = "b"
`, []string{"6 muted kubelet-label k8s.io/a"}},
	})
}

func TestIDsAreDistinctAndSurviveEdits(t *testing.T) {
	twice := strings.Repeat("---\n"+pool+"metadata: {labels: {a: 1}}}}}\n", 2)
	before, _ := lintText(t, twice, "", false)
	after, _ := lintText(t, "# a new line\n"+twice, "", false)
	if len(before.Findings) != 2 || len(after.Findings) != 2 || before.Findings[1].ID != after.Findings[1].ID {
		t.Errorf("before %v, after %v", before.Findings, after.Findings)
	}
}

func TestUserDataIsNeverShown(t *testing.T) {
	script := "TOKEN=hunter2 /etc/eks/bootstrap.sh a --kubelet-extra-args --node-labels=k8s.io/a=b"
	for _, input := range []string{
		"apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nspec:\n  userData: |\n    " + script,
		nodeClass + `tags: {size: 1}, userData: "` + script + `"}}`,
		nodeClass + "userData: \"echo\n\n  " + script + "\", tags: {size: 1}}}",
	} {
		report, _ := lintText(t, input, "", false)
		var out strings.Builder
		if err := report.WriteText(&out, false); err != nil || strings.Contains(out.String(), "hunter2") || !strings.Contains(out.String(), "k8s.io/a") {
			t.Errorf("%v\n%s", err, out.String())
		}
	}
}
