//go:build unix

package main

import (
	"fmt"

	"github.com/jedib0t/go-pretty/v6/table"
)

// Assumed list prices in US dollars, for us-east-1 on arm64, with no free tier.
const (
	perInvocation = 0.20 / 1e6
	perGBSecond   = 0.0000133334
	perSQSRequest = 0.50 / 1e6 // FIFO
	perTableRead  = 0.125 / 1e6
	perMetric     = 0.30
	perAlarmInput = 0.10
)

const (
	hours    = 730
	memoryGB = 0.25
	// Two functions have five metrics each, and the alarms read ten.
	metrics, alarmInputs = 10, 10
	// Lambda long-polls two queues even when they are empty: assume five connections each, for 20 seconds a request.
	idlePolls = 2 * 5 * hours * 3600 / 20
)

// costs prices a month of hourly sweeps by both functions.
func costs(estates ...[2]*sweep) string {
	rows := table.NewWriter()
	rows.AppendHeader(
		table.Row{"Groups", "Invocations", "GB-seconds", "SQS requests", "Table reads", "Sweeps", "Fixed", "A month"},
	)
	for _, both := range estates {
		invocations, gbSeconds := hours*(both[0].Invocations+both[1].Invocations), hours*memoryGB*(both[0].Billed+both[1].Billed).Seconds()
		requests, reads := hours*(both[0].Queue+both[1].Queue), hours*(both[0].Table+both[1].Table)
		sweeps := float64(
			invocations,
		)*perInvocation + gbSeconds*perGBSecond + float64(
			requests,
		)*perSQSRequest + float64(
			reads,
		)*perTableRead
		fixed := metrics*perMetric + alarmInputs*perAlarmInput + idlePolls*perSQSRequest
		dollars := func(amount float64) string { return fmt.Sprintf("$%.2f", amount) }
		rows.AppendRow(
			table.Row{
				both[0].Groups,
				invocations,
				int(gbSeconds),
				requests,
				reads,
				dollars(sweeps),
				dollars(fixed),
				dollars(sweeps + fixed),
			},
		)
	}
	return rows.RenderMarkdown()
}
