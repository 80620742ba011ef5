//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"nodemeta/internal/testbed"
	"nodemeta/shared/fleet"
)

// sweep is one function's sweep of a settled estate, in real time, with 20 ms a call and the default rate limit.
type sweep struct {
	Function         string
	Groups, Clusters int
	OwnTemplates     bool
	Rate             string // in place of the default

	Calls, Writes, Invocations, Queue, Table int
	Elapsed, Longest, Billed                 time.Duration
	PeakMiB                                  int64 // of the process, which also holds the whole account
}

const userData = "#!/bin/bash\n/etc/eks/bootstrap.sh prod --kubelet-extra-args '--node-labels=disk=fast --max-pods=58'\n"

func (s sweep) estate() testbed.Account {
	a := testbed.New()
	for i := range s.Groups {
		name := fmt.Sprint("group-", i)
		n := a.AddNodeGroup(
			fmt.Sprint("cluster-", i%s.Clusters),
			name,
			map[string]string{"pool": name, "team": "a", "tier": "b"},
		)
		if s.OwnTemplates {
			a.UseTemplate(n, testbed.Launch{UserData: userData})
		}
	}
	if s.Function == "propagate" {
		for name := range a.Clusters {
			_, err := a.Propagate("QUEUE_URL=", "TABLE=", "CLUSTERS="+name).Send(testbed.Schedule())
			check(err)
		}
	}
	a.SetDefault(fleet.Disabled)
	clear(a.Calls)
	a.Latency = 20 * time.Millisecond
	return a
}

// run uses two cold instances, as MaximumConcurrency allows. A staggered message is delivered again at once,
// so that the time is that of the work and not of the stagger.
func (s sweep) run() sweep {
	a := s.estate()
	start := map[string]func(...string) *testbed.Lambda{"propagate": a.Propagate, "imdsguard": a.ImdsGuard}[s.Function]
	var mu sync.Mutex
	invoke := func(l *testbed.Lambda, call func() error) {
		began := time.Now()
		check(call())
		if l.Metric("Failures") > 0 {
			log.Fatal(&l.Log)
		}
		l.Log.Reset()
		mu.Lock()
		defer mu.Unlock()
		s.Invocations, s.Longest, s.Billed = s.Invocations+1, max(
			s.Longest,
			time.Since(began),
		), s.Billed+time.Since(
			began,
		)
	}
	began, instances := time.Now(), []*testbed.Lambda{
		start("CALLS_PER_SECOND=" + s.Rate),
		start("CALLS_PER_SECOND=" + s.Rate),
	}
	invoke(instances[0], func() error { _, err := instances[0].Send(testbed.Schedule()); return err })
	var all sync.WaitGroup
	for _, l := range instances {
		all.Go(func() {
			for message, _ := l.Receive(); message != nil; message, _ = l.Receive() {
				for receives, done := 1, false; !done; receives++ {
					message.Attributes["ApproximateReceiveCount"] = fmt.Sprint(receives)
					invoke(l, func() error {
						reply, err := l.Deliver(message)
						done = len(reply.BatchItemFailures) == 0
						return err
					})
				}
			}
		})
	}
	all.Wait()
	s.Elapsed, s.Calls, s.Writes, s.Table = time.Since(began), a.Scarce(), a.Writes(), a.Count("dynamodb:")
	s.Queue = a.Count("sqs:") + 2*(s.Invocations-1) // Lambda's own receive and delete, at most
	return s
}

// spawn runs the sweep in a process of its own, so that its peak memory is its own.
func (s *sweep) spawn() {
	self, err := os.Executable()
	check(err)
	description, err := json.Marshal(s)
	check(err)
	child := exec.Command(self, "-sweep", string(description))
	child.Stderr = os.Stderr
	out, err := child.Output()
	check(err)
	check(json.Unmarshal(out, s))
	if s.PeakMiB = child.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10; runtime.GOOS == "darwin" { // which counts bytes
		s.PeakMiB >>= 10
	}
}

// measureSweeps runs them side by side: they spend their time waiting. It gives the table of costs.
func measureSweeps(r results) string {
	log.Print("Sweeping, for about five minutes")
	sizes := func(function string) [3]*sweep {
		return [3]*sweep{
			{Function: function, Groups: 50, Clusters: 2},
			{Function: function, Groups: 500, Clusters: 17},
			{Function: function, Groups: 5000, Clusters: 170},
		}
	}
	propagate, guard, own := sizes(
		"propagate",
	), sizes(
		"imdsguard",
	), &sweep{
		Function:     "propagate",
		Groups:       2500,
		Clusters:     85,
		OwnTemplates: true,
	}
	unlimited := sizes(
		"imdsguard",
	) // its 500 groups fit in the limiter's burst, which says nothing of how the work grows
	unlimited[1].Rate, unlimited[2].Rate = "1e9", "1e9"
	var all sync.WaitGroup
	for _, s := range slices.Concat(unlimited[1:], guard[:], propagate[:], []*sweep{own}) {
		all.Go(s.spawn)
		time.Sleep(3 * time.Second) // so that building one estate does not slow a short sweep
	}
	all.Wait()

	for _, c := range []struct {
		*sweep
		what string
		most float64
	}{{propagate[2], "5,000 managed groups in 170 clusters", 1.1}, {own, "2,500 groups with their own templates", 2.1}} {
		each, half := ratio(c.Calls, c.Groups), testbed.Timeouts["propagate"]/2
		r.add(
			"Settled sweep, "+c.what,
			fmt.Sprintf(
				"%d writes; %.2f calls a group; longest invocation %.1f s",
				c.Writes,
				each,
				c.Longest.Seconds(),
			),
			fmt.Sprintf(
				"0; %.1f; %.0f s",
				c.most,
				half.Seconds(),
			),
			c.Writes == 0 && each <= c.most && c.Longest <= half,
		)
	}
	r.add(
		"imdsguard sweep, 5,000 groups on their latest version",
		fmt.Sprintf("%d calls", guard[2].Calls),
		"200",
		guard[2].Calls <= 200,
	)
	grows := func(what string, s [3]*sweep) {
		times := ratio(s[2].Elapsed, s[1].Elapsed)
		r.add(
			"5,000 groups against 500, "+what,
			fmt.Sprintf("%.2f s against %.2f s: %.1f times", s[2].Elapsed.Seconds(), s[1].Elapsed.Seconds(), times),
			"11 times",
			times <= 11,
		)
	}
	grows("propagate", propagate)
	grows("imdsguard", guard)
	grows("imdsguard with no rate limit", unlimited)
	for _, s := range []*sweep{propagate[2], guard[2]} {
		r.add("Peak memory for 5,000 groups, "+s.Function, fmt.Sprintf("%d MiB", s.PeakMiB), "100 MiB", s.PeakMiB < 100)
	}
	return costs([2]*sweep{propagate[0], guard[0]}, [2]*sweep{propagate[2], guard[2]})
}
