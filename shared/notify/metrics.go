package notify

import (
	"encoding/json"
	"io"
	"time"
)

// Metrics are the counts of one invocation, in the namespace "nodemeta" with the dimension FunctionName.
type Metrics struct {
	Changes, Findings int
	// Failures counts failed events and messages. Lambda's own Errors does not see batch item failures.
	Failures int
	// OpenErrors is absent unless the invocation saw every open finding, or at least one open error.
	OpenErrors      *int `json:",omitempty"`
	SweepsCompleted int
	// RequestID is no metric. It ties the line to the rest of the invocation's log.
	RequestID string `json:"requestId,omitempty"`
}

// Write prints one line in CloudWatch's embedded metric format, which needs neither a call nor a permission.
func (m Metrics) Write(w io.Writer, function string) error {
	type metric struct{ Name, Unit string }
	type directive struct {
		Namespace  string
		Dimensions [][]string
		Metrics    []metric
	}
	d := directive{
		"nodemeta",
		[][]string{{"FunctionName"}},
		[]metric{{"Failures", "Count"}, {"SweepsCompleted", "Count"}, {"Changes", "Count"}, {"Findings", "Count"}},
	}
	if m.OpenErrors != nil {
		d.Metrics = append(d.Metrics, metric{"OpenErrors", "Count"})
	}
	type header struct {
		Timestamp         int64
		CloudWatchMetrics []directive
	}
	return json.NewEncoder(w).Encode(struct {
		Header       header `json:"_aws"`
		FunctionName string
		Metrics
	}{header{time.Now().UnixMilli(), []directive{d}}, function, m})
}
