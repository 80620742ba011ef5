// Package events holds one sample event for each trigger, named after the function that takes it.
// They are synthetic, and are all about the sandbox's sample account.
package events

import "embed"

// Files is here so that the demo runs outside a checkout.
//
//go:embed *-*.json
var Files embed.FS
