// Command learn is the opt-in Lambda function that observes real Nodes, so that propagate can correct its hints.
package main

import (
	"os"

	"nodemeta/internal/account"
	"nodemeta/internal/kube/signin"
	"nodemeta/internal/learn"
	"nodemeta/internal/run"
	"nodemeta/shared/function"
	"nodemeta/shared/queue"
	"nodemeta/shared/settings"
)

func main() { function.Serve("learn", build) }

func build(s settings.Settings, acct account.Account) run.Handler {
	propagate := queue.Queue{API: acct.QueueAPI, URL: s.PropagateQueueURL}
	return learn.New(s, acct.Cloud(s), acct.Queue(s), signin.For(acct), learn.ToQueue(propagate, os.Stdout))
}
