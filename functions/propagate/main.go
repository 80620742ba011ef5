// Command propagate is the Lambda function that writes Cluster Autoscaler's node-template tags on Auto Scaling groups.
package main

import (
	"nodemeta/internal/account"
	"nodemeta/internal/run"
	"nodemeta/shared/function"
	"nodemeta/shared/propagate"
	"nodemeta/shared/settings"
)

func main() { function.Serve("propagate", build) }

func build(s settings.Settings, acct account.Account) run.Handler {
	return propagate.New(s, acct.Cloud(s), acct.Queue(s))
}
