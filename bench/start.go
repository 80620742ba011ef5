//go:build unix

package main

import (
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"nodemeta/internal/loopback"
)

// measureStart compares the functions with bench/floor, built alike for this machine and started in turn.
func measureStart(r results) {
	log.Print("Building and starting the functions")
	folder, err := os.MkdirTemp("", "nodemeta-bench")
	check(err)
	defer os.RemoveAll(folder)
	build := exec.Command(
		"go",
		"build",
		"-tags=lambda.norpc",
		"-ldflags=-s -w",
		"-o",
		folder,
		"./bench/floor",
		"./functions/propagate",
		"./functions/imdsguard",
	)
	build.Stderr = os.Stderr
	check(build.Run())

	size := func(name string) int64 {
		info, err := os.Stat(filepath.Join(folder, name))
		check(err)
		return info.Size()
	}
	times := map[string][]time.Duration{}
	for range 101 {
		for _, name := range []string{"floor", "propagate", "imdsguard"} {
			times[name] = append(times[name], coldStart(filepath.Join(folder, name)))
		}
	}
	for _, name := range []string{"propagate", "imdsguard"} {
		took, floor := median(times[name]), median(times["floor"])
		r.add(
			name+", cold start",
			fmt.Sprintf(
				"%.1f ms against %.1f ms: %.2f times",
				took.Seconds()*1e3,
				floor.Seconds()*1e3,
				ratio(took, floor),
			),
			"1.5 times",
			ratio(took, floor) <= 1.5,
		)
		bytes, floorBytes := size(name), size("floor")
		larger := ratio(bytes, floorBytes)
		r.add(
			name+", binary",
			fmt.Sprintf("%.1f MB against %.1f MB: %.2f times", float64(bytes)/1e6, float64(floorBytes)/1e6, larger),
			"1.5 times",
			larger <= 1.5,
		)
	}
}

// coldStart is the time until a function asks the Lambda runtime API for its first event.
func coldStart(program string) time.Duration {
	asked := make(chan time.Time, 1)
	api := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		asked <- time.Now()
		<-r.Context().Done()
	}))
	defer api.Close()
	function := exec.Command(program)
	function.Env = append(loopback.Environment(api.URL), "AWS_LAMBDA_RUNTIME_API="+api.Listener.Addr().String())
	began := time.Now()
	check(function.Start())
	defer function.Wait()         //nolint:errcheck // it was killed
	defer function.Process.Kill() //nolint:errcheck // it may have ended
	select {
	case at := <-asked:
		return at.Sub(began)
	case <-time.After(time.Minute):
		check(errors.New(program + " did not start"))
		return 0
	}
}
