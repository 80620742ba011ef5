package stacktemplate

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"go.yaml.in/yaml/v3"

	"nodemeta/internal/hinttag"
	"nodemeta/internal/testbed"
	"nodemeta/shared/fleet"
	"nodemeta/shared/glob"
	"nodemeta/shared/ledger"
	"nodemeta/shared/sandbox/kube"
)

// forLambda is what the Lambda service itself does with a role, by the Sid of the statement.
var forLambda = map[string][]string{
	"LambdaPolls":             {"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"},
	"LambdaKeepsFailedEvents": {"sqs:SendMessage"},
	"LambdaLogs":              {"logs:CreateLogStream", "logs:PutLogEvents"},
	"LambdaJoinsSubnets": {
		"ec2:CreateNetworkInterface",
		"ec2:DescribeNetworkInterfaces",
		"ec2:DescribeSubnets",
		"ec2:DeleteNetworkInterface",
		"ec2:AssignPrivateIpAddresses",
		"ec2:UnassignPrivateIpAddresses",
	},
}

// withEffect lists a role's statements that allow, or that deny, whatever parameter they depend on.
func withEffect(t *testing.T, effect string, n *yaml.Node) (statements []fields) {
	if n.Kind == yaml.MappingNode {
		if statement := decoded[fields](t, *n); statement["Effect"].Value == effect {
			return []fields{statement}
		}
	}
	for _, child := range n.Content {
		statements = append(statements, withEffect(t, effect, child)...)
	}
	return statements
}

// exercise takes a function through its samples, a finding that opens and resolves, and a message that comes back.
func exercise(t *testing.T, function string) testbed.Account {
	a := testbed.Sample()
	l := map[string]*testbed.Lambda{
		"propagate": a.Propagate("SECURITY_HUB=true", "COPY_TAGS=*", "COPY_TAGS_AT_LAUNCH=true"),
		"imdsguard": a.ImdsGuard("SECURITY_HUB=true"),
		"nodelabel": a.NodeLabel(kube.New(a.Nodes), "SECURITY_HUB=true"),
	}[function]
	web := a.Clusters["prod"].NodeGroups["web"]
	web.Labels["node-role.kubernetes.io/x"], web.Tags["nodemeta:taint/bad"], web.Tags["team/name"] = "x", "x", "x"
	old := a.AddGroup("old", "", "")
	old.LaunchTemplate, old.LaunchConfigurationName = nil, new("old")
	a.Tag("old", fleet.Tag{Key: fleet.EnableTag, Value: "true"})
	for _, name := range testbed.SampleNames(function) {
		l.Must(t, testbed.SampleEvent(name))
	}
	web.Labels, web.Tags = nil, nil
	delete(a.Groups, "workers")
	time.Sleep(time.Hour)
	l.Must(t, testbed.Schedule())
	if _, err := l.Send(testbed.Batch(events.SQSMessage{Body: "unreadable"})); err != nil {
		t.Fatal(err)
	}
	return a
}

func TestEachRoleAllowsExactlyTheCallsOfItsFunction(t *testing.T) {
	parsed, _ := load(t)
	for function, logical := range logicalNames {
		testbed.Run(t, function, func(t *testing.T) {
			granted := map[string]bool{}
			for _, statement := range withEffect(t, "Allow", new(parsed.Resources[logical+"Role"].Properties["Policies"])) {
				sid, actions := statement["Sid"].Value, decoded[[]string](t, statement["Action"])
				if strings.HasPrefix(sid, "Lambda") {
					testbed.Equal(t, sid, forLambda[sid], actions)
					continue
				}
				if sid == "KeepFindings" {
					keys := decoded[fields](t, decoded[fields](t, statement["Condition"])["ForAllValues:StringEquals"])["dynamodb:LeadingKeys"]
					testbed.Equal(t, "its part of the table", []string{function}, decoded[[]string](t, keys))
				}
				for _, action := range actions {
					granted[action] = true
					if _, verb, _ := strings.Cut(
						action,
						":",
					); statement["Resource"].Value == "*" && !strings.HasPrefix(verb, "Describe") && !strings.HasPrefix(verb, "List") &&
						!strings.HasPrefix(verb, "Get") {
						t.Errorf("%s is allowed on everything", action)
					}
				}
			}
			testbed.Equal(
				t,
				"actions",
				slices.Sorted(maps.Keys(exercise(t, function).Calls)),
				slices.Sorted(maps.Keys(granted)),
			)
		})
	}
}

// holds evaluates a statement's conditions for a call with these tag keys, on a group with this tag, as IAM documents
// them.
func holds(t *testing.T, statement fields, groupTag string, keys []string) bool {
	for operator, tests := range decoded[fields](t, statement["Condition"]) {
		for name, operand := range decoded[fields](t, tests) {
			if operand.Tag == "!If" { // with the default, empty CopyTags
				operand = *operand.Content[2]
			}
			like := func(key string) bool { return glob.List(decoded[[]string](t, operand)).Match(key) }
			unlike := func(key string) bool { return !like(key) }
			var met bool
			switch operator {
			case "Null":
				met = (name == "aws:TagKeys" || name == "aws:ResourceTag/"+groupTag) == (operand.Value == "false")
			case "ForAllValues:StringLike":
				met = !slices.ContainsFunc(keys, unlike)
			case "ForAnyValue:StringLike":
				met = slices.ContainsFunc(keys, like)
			case "ForAnyValue:StringNotLike":
				met = slices.ContainsFunc(keys, unlike)
			default:
				t.Fatalf("the test does not know the operator %s", operator)
			}
			if !met {
				return false
			}
		}
	}
	return true
}

func TestWhichTagsTheRoleMayWrite(t *testing.T) {
	parsed, _ := load(t)
	policies := parsed.Resources["PropagateRole"].Properties["Policies"]
	const hint, discovery = hinttag.LabelPrefix + "a", "k8s.io/cluster-autoscaler/prod"
	for keys, want := range map[string][2]bool{ // to set, and to delete
		hint + " " + hinttag.TaintPrefix + "b": {true, true}, ledger.Key: {true, true}, "once-copied": {false, true},
		fleet.NodeGroupTag: {}, testbed.ClusterKey: {}, discovery: {}, hint + " " + discovery: {}, fleet.EnableTag: {}, fleet.DeclaredLabel + "a": {},
	} {
		for i, action := range []string{"autoscaling:CreateOrUpdateTags", "autoscaling:DeleteTags"} {
			for groupTag, ours := range map[string]bool{fleet.NodeGroupTag: true, fleet.EnableTag: true, "other": false} {
				applies := func(statement fields) bool {
					return slices.Contains(decoded[[]string](t, statement["Action"]), action) &&
						holds(t, statement, groupTag, strings.Fields(keys))
				}
				got := slices.ContainsFunc(withEffect(t, "Allow", &policies), applies) &&
					!slices.ContainsFunc(withEffect(t, "Deny", &policies), applies)
				testbed.Equal(t, action+" of "+keys+" on a group tagged "+groupTag, want[i] && ours, got)
			}
		}
	}
}
