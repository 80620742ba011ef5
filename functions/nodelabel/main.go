// Command nodelabel is the opt-in Lambda function that puts declared reserved labels and taints on Nodes.
package main

import (
	"nodemeta/internal/account"
	"nodemeta/internal/kube/signin"
	"nodemeta/internal/run"
	"nodemeta/shared/function"
	"nodemeta/shared/nodelabel"
	"nodemeta/shared/settings"
)

func main() { function.Serve("nodelabel", build) }

func build(s settings.Settings, acct account.Account) run.Handler {
	return nodelabel.New(s, acct.Cloud(s), acct.Queue(s), signin.For(acct))
}
