// Command imdsguard is the Lambda function that flags launch templates whose instance metadata tags make launches fail.
package main

import (
	"nodemeta/internal/account"
	"nodemeta/internal/run"
	"nodemeta/shared/function"
	"nodemeta/shared/imdsguard"
	"nodemeta/shared/settings"
)

func main() { function.Serve("imdsguard", build) }

func build(s settings.Settings, acct account.Account) run.Handler {
	return imdsguard.New(acct.Cloud(s))
}
