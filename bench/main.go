//go:build unix

// Command bench measures nodemeta against its targets and prints the tables of docs/performance.md.
// It runs on Linux and macOS, takes about ten minutes, and needs moto and the AWS CLI.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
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

func main() {
	log.SetFlags(0)
	one := flag.String("sweep", "", "run the one sweep that this JSON describes")
	parts := flag.String("only", "", "run only start, wire or sweeps")
	flag.Parse()
	if *one != "" {
		var s sweep
		check(json.Unmarshal([]byte(*one), &s))
		check(json.NewEncoder(os.Stdout).Encode(s.run()))
		return
	}
	r, costs := results{table.NewWriter()}, ""
	r.AppendHeader(table.Row{"What", "Measured", "Target", ""})
	if *parts == "" || *parts == "sweeps" {
		costs = measureSweeps(r)
	}
	if *parts == "" || *parts == "start" {
		measureStart(r)
	}
	if *parts == "" || *parts == "wire" {
		check(measureWire(r))
	}
	fmt.Printf("%s, %s/%s, %d cores\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	fmt.Printf("%s\n\n%s\n", r.RenderMarkdown(), costs)
}

func check(err error) {
	if err != nil {
		log.Fatal("bench: ", err)
	}
}
