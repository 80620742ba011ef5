package stacktemplate

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	"go.yaml.in/yaml/v3"

	"nodemeta/internal/testbed"
	"nodemeta/shared/fleet"
	"nodemeta/shared/sandbox/kube"
)

// forLambda is what the Lambda service itself does with a role, by the Sid of the statement.
var forLambda = map[string][]string{
	"LambdaPolls":             {"sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"},
	"LambdaKeepsFailedEvents": {"sqs:SendMessage"},
	"LambdaLogs":              {"logs:CreateLogStream", "logs:PutLogEvents"},
	"LambdaJoinsSubnets": {
		"ec2:CreateNetworkInterface", "ec2:DescribeNetworkInterfaces", "ec2:DescribeSubnets", "ec2:DeleteNetworkInterface",
		"ec2:AssignPrivateIpAddresses", "ec2:UnassignPrivateIpAddresses",
	},
}

// allowed lists every statement that allows something, whatever condition it is under.
func allowed(t *testing.T, n *yaml.Node) (statements []fields) {
	if n.Kind == yaml.MappingNode {
		if statement := decoded[fields](t, *n); statement["Effect"].Value == "Allow" {
			return []fields{statement}
		}
	}
	for _, child := range n.Content {
		statements = append(statements, allowed(t, child)...)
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
			for _, statement := range allowed(t, new(parsed.Resources[logical+"Role"].Properties["Policies"])) {
				sid, actions := statement["Sid"].Value, decoded[[]string](t, statement["Action"])
				if strings.HasPrefix(sid, "Lambda") {
					testbed.Equal(t, sid, forLambda[sid], actions)
					continue
				}
				for _, action := range actions {
					granted[action] = true
					if _, verb, _ := strings.Cut(action, ":"); statement["Resource"].Value == "*" && !strings.HasPrefix(verb, "Describe") && !strings.HasPrefix(verb, "List") && !strings.HasPrefix(verb, "Get") {
						t.Errorf("%s is allowed on everything", action)
					}
					if strings.HasSuffix(action, "Tags") && statement["Condition"].Kind == 0 {
						t.Errorf("%s allows %s with no condition", sid, action)
					}
				}
			}
			testbed.Equal(t, "actions", slices.Sorted(maps.Keys(exercise(t, function).Calls)), slices.Sorted(maps.Keys(granted)))
		})
	}
}
