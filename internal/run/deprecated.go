package run

import "nodemeta/shared/finding"

// Flatten serves the deprecated functions, which return a whole outcome in one finding.Result.
func Flatten(o Outcome, err error) (finding.Result, error) {
	return finding.Result{
		Changes: o.Report.Changes, Findings: o.Report.Findings, Coverage: o.Coverage,
		Faults: o.End.Faults, Swept: o.End.Swept, Wait: o.End.Wait, Repeated: o.End.Repeated,
	}, err
}

// Unflatten reverses Flatten.
func Unflatten(r finding.Result, err error) (Outcome, error) {
	return Outcome{
		Report:   finding.Result{Changes: r.Changes, Findings: r.Findings},
		Coverage: r.Coverage,
		End:      Ending{Faults: r.Faults, Swept: r.Swept, Wait: r.Wait, Repeated: r.Repeated},
	}, err
}
