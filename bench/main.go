//go:build unix

// Command bench measures nodemeta against its targets and prints the tables of docs/performance.md.
// It runs on Linux and macOS, takes about fifteen minutes, and needs moto, the AWS CLI and tflint.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/table"
)

// results is the table of targets.
type results struct{ table.Writer }

func (r results) add(what, measured, target string, met bool) {
	verdict := "met"
	if !met {
		verdict = "**missed**"
	}
	r.AppendRow(table.Row{what, measured, target, verdict})
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

func ratio[T time.Duration | int | int64](a, b T) float64 { return float64(a) / float64(b) }

// parts are in the order in which they run. A child's peak memory is never less than its parent's, so the parts that
// measure a child's come before those that work in this process.
var parts = []string{"sweeps", "learn", "lint", "start", "why", "audit", "wire"}

// measure runs one part, and gives its table of costs if it has one.
func measure(part string, r results) (costs string) {
	switch part {
	case "sweeps":
		return measureSweeps(r)
	case "learn":
		return measureLearn(r)
	case "lint":
		measureLint(r)
	case "start":
		measureStart(r)
	case "why":
		measureWhy(r)
	case "audit":
		check(measureAudit(r))
	case "wire":
		check(measureWire(r))
	default:
		check(fmt.Errorf("there is no part %q: choose one of %s", part, strings.Join(parts, ", ")))
	}
	return ""
}

func main() {
	log.SetFlags(0)
	one := flag.String("sweep", "", "run the one sweep that this JSON describes")
	only := flag.String("only", "", "run only one of "+strings.Join(parts, ", "))
	flag.Parse()
	if *one != "" {
		var s sweep
		check(json.Unmarshal([]byte(*one), &s))
		check(json.NewEncoder(os.Stdout).Encode(s.run()))
		return
	}
	chosen := parts
	if *only != "" {
		chosen = []string{*only}
	}
	r := results{table.NewWriter()}
	r.AppendHeader(table.Row{"What", "Measured", "Target", ""})
	var costs []string
	for _, part := range chosen {
		if cost := measure(part, r); cost != "" {
			costs = append(costs, cost)
		}
	}
	fmt.Printf("%s, %s/%s, %d cores\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Printf("%s\n\n%s\n", r.RenderMarkdown(), strings.Join(costs, "\n\n"))
}

func check(err error) {
	if err != nil {
		log.Fatal("bench: ", err)
	}
}
