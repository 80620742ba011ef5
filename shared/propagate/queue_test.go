package propagate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/events"
	ekstypes "github.com/aws/aws-sdk-go-v2/service/eks/types"

	. "nodemeta/internal/testbed"
)

func send(t *testing.T, l *Lambda, payload []byte, drain time.Duration) {
	t.Helper()
	if _, err := l.Send(payload); err != nil {
		t.Fatal(err)
	}
	if _, err := l.Drain(drain); err != nil {
		t.Fatal(err)
	}
}

func TestAMessageWaitsForItsGroup(t *testing.T) {
	for name, unfinished := range map[string]func(Account, *ekstypes.Nodegroup) (finish func()){
		"no Auto Scaling group yet": func(_ Account, n *ekstypes.Nodegroup) func() {
			resources := n.Resources
			n.Resources = nil
			return func() { n.Resources = resources }
		},
		"updating": func(_ Account, n *ekstypes.Nodegroup) func() {
			n.Status = ekstypes.NodegroupStatusUpdating
			return func() { n.Status = ekstypes.NodegroupStatusActive }
		},
		"active before its update starts": func(a Account, _ *ekstypes.Nodegroup) func() {
			a.Updates["update-g"] = ekstypes.UpdateStatusInProgress
			return func() { clear(a.Updates) }
		},
	} {
		Run(t, name, func(t *testing.T) {
			a := New()
			n := a.AddNodeGroup("prod", "g", values{"a": "old"})
			finish, l := unfinished(a, n), a.Propagate()
			send(t, l, NodeGroupUpdated("prod", "g"), 5*time.Minute)
			if tries := a.Calls["eks:DescribeNodegroup"]; tries < 10 || tries > 16 {
				t.Errorf("%d tries in five minutes", tries)
			}
			n.Labels["a"] = "new"
			finish()
			_, err := l.Drain(30 * time.Second)
			Equal(t, "error", nil, err)
			Equal(t, "hints", values{"label/a": "new"}, a.Hints("g"))
			Equal(t, "failures", 0, l.Metric("Failures"))
		})
	}
}

func TestAFailedReadChangesNothingAndIsLeftToTheSweep(t *testing.T) {
	for _, action := range []string{"eks:DescribeUpdate", "eks:DescribeNodegroup", "autoscaling:DescribeAutoScalingGroups", "ec2:DescribeLaunchTemplateVersions", "ec2:DescribeInstanceTypes"} {
		Run(t, action, func(t *testing.T) {
			a := New()
			n := a.AddNodeGroup("prod", "g", values{"a": "1"})
			n.InstanceTypes = []string{"inf2.xlarge"}
			a.UseTemplate(n, Launch{})
			a.FailNth(action, 0, "Throttling")
			l, start := a.Propagate(), time.Now()
			l.Must(t, NodeGroupUpdated("prod", "g"))
			Equal(t, "writes", 0, a.Writes())
			Equal(t, "time until the queue is empty", 31*time.Minute, time.Since(start))
			Equal(t, "failures", 32, l.Metric("Failures"))
			Contains(t, l.Log.String(), "prod/g", action)
		})
	}
}

func TestAMessageOfANewerReleaseIsKept(t *testing.T) {
	reply, err := New().Propagate().Send(Batch(events.SQSMessage{MessageId: "m", Body: `{"v":2}`}))
	Equal(t, "error", nil, err)
	Equal(t, "kept", []events.SQSBatchItemFailure{{ItemIdentifier: "m"}}, reply.BatchItemFailures)
}

func TestEveryTriggerOfAGroupTakesOneLock(t *testing.T) {
	a := New()
	a.AddNodeGroup("prod", "g", nil)
	l := a.Propagate()
	for _, payload := range [][]byte{NodeGroupUpdated("prod", "g"), GroupTagged("DeleteTags", "g", "x")} {
		_, err := l.Send(payload)
		Equal(t, "error", nil, err)
	}
	first, _ := l.Receive()
	if second, _ := l.Receive(); first == nil || second != nil || a.Writes() > 0 {
		t.Errorf("in flight: %v and %v, after %d writes", first, second, a.Writes())
	}
}

func estate(clusters, each int) Account {
	a := New()
	for i := range clusters * each {
		a.AddNodeGroup(fmt.Sprint("c", i/each), fmt.Sprint("g", i), values{"a": "1"})
	}
	return a
}

func unhinted(a Account) (n int) {
	for group := range a.Groups {
		if len(a.Hints(group)) == 0 {
			n++
		}
	}
	return n
}

func TestSweep(t *testing.T) {
	Run(t, "pages, and one fault stops nothing else", func(t *testing.T) {
		a := estate(3, 5)
		a.PageSize = 2
		a.FailNth("eks:DescribeNodegroup", 2, "ServerException")
		l := a.Propagate("QUEUE_URL=")
		if _, err := l.Handle(Schedule()); err == nil || unhinted(a) != 1 || l.Metric("SweepsCompleted") != 0 {
			t.Errorf("error %v, and %d groups without hints", err, unhinted(a))
		}
	})
	Run(t, "a cluster too large for one invocation is handed on", func(t *testing.T) {
		a := estate(1, 150)
		a.Latency = time.Second
		l := a.Propagate()
		l.Must(t, Schedule())
		Equal(t, "groups without hints, failures and sweeps", []int{0, 0, 1}, []int{unhinted(a), l.Metric("Failures"), l.Metric("SweepsCompleted")})
	})
	Run(t, "a live event passes a first sweep's backlog", func(t *testing.T) {
		a := estate(30, 20)
		a.Latency = 20 * time.Millisecond
		l := a.Propagate("CALLS_PER_SECOND=")
		_, err := l.Send(Schedule())
		Equal(t, "error", nil, err)
		a.AddNodeGroup("late", "late", values{"a": "1"})
		sent := time.Now()
		_, err = l.Send(NodeGroupUpdated("late", "late"))
		for err == nil && len(a.Hints("late")) == 0 {
			message, _ := l.Receive()
			_, err = l.Deliver(message)
		}
		if waited := time.Since(sent); err != nil || waited > 10*time.Second { // simulated time
			t.Errorf("it waited %v; error %v", waited, err)
		}
	})
}
