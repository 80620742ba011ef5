package function_test

import (
	"context"
	"io"
	"testing"

	"github.com/aws/aws-lambda-go/events"

	"nodemeta/internal/testbed"
	"nodemeta/shared/function"
	"nodemeta/shared/imdsguard"
	"nodemeta/shared/nodelabel"
	"nodemeta/shared/propagate"
	"nodemeta/shared/sandbox/kube"
	"nodemeta/shared/settings"
)

// A program written against the first release wires each use case through its Event and Message.
func TestTheDeprecatedWiringStillWorks(t *testing.T) {
	builds := map[string]function.Build{
		"propagate": func(s settings.Settings, env function.Environment) function.Handler {
			return propagate.New(s, env.Cloud(s), env.Queue(s))
		},
		"imdsguard": func(s settings.Settings, env function.Environment) function.Handler {
			return imdsguard.New(env.Cloud(s))
		},
		"nodelabel": func(s settings.Settings, env function.Environment) function.Handler {
			return nodelabel.New(s, env.Cloud(s), env.Queue(s), kube.New(env.Sandbox.Nodes).Connect)
		},
	}
	bodies := map[string]string{
		"propagate": `{"v":1,"kind":"cluster","cluster":"prod"}`,
		"imdsguard": string(testbed.Schedule()),
		"nodelabel": `{"v":1,"kind":"cluster","cluster":"prod"}`,
	}
	s := settings.Settings{CallsPerSecond: 1e9, NodeLabelClusters: []string{"prod"}}
	s.Clusters, s.NodeLabelKeys = []string{"*"}, []string{"*"}
	for name, build := range builds {
		for _, payload := range [][]byte{testbed.Schedule(), testbed.Batch(events.SQSMessage{Body: bodies[name]})} {
			old := function.New(name, s, function.Sandboxed(testbed.Sample().Account), io.Discard, build)
			reply, err := old.Invoke(context.Background(), payload)
			if err != nil || len(reply.BatchItemFailures) > 0 || len(reply.Changes)+len(reply.Findings) == 0 {
				t.Errorf("%s replied %+v; error %v", name, reply, err)
			}
		}
	}
}
