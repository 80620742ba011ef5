package lint

import (
	"errors"
	"regexp"
	"slices"

	"nodemeta/internal/terraform"
	"nodemeta/shared/manifest"
)

// terraformDirective finds what only a Terraform template holds: a directive, or a call inside an interpolation.
var terraformDirective = regexp.MustCompile(`%\{~?\s*(?:if|for)\s|\$\{\s*\w+\(`)

// checkTerraform judges each root module, with the local modules that it calls.
func (r *run) checkTerraform() {
	var sources terraform.Sources
	slices.Sort(r.modules)
	isCheckedAlone := func(path string) bool { return r.listed[absolute(path)] != nil }
	for _, root := range sources.Roots(slices.Compact(r.modules)) {
		file, err := manifest.ReadTerraform(&sources, root, r.VarFiles, isCheckedAlone)
		if fault, ok := errors.AsType[*terraform.Fault](err); ok {
			r.report.Failures = append(r.report.Failures, Remark{fault.Path, fault.Line, fault.Problem})
		}
		r.collect(check(root, file, r.Karpenter))
	}
	r.report.Summary.Files += sources.Parsed

	for _, fault := range sources.Faults {
		remark := Remark{fault.Path, fault.Line, fault.Problem}
		text := []byte(fault.Text)
		switch {
		case r.excluded(fault.Path):
		case scaffolding.Match(text) && !manifest.MayDefineNodes(text):
			r.note(fault.Path, 0, "this looks like a template for Terraform source, so check its output")
		case !slices.Contains(r.report.Failures, remark):
			r.report.Failures = append(r.report.Failures, remark)
		}
	}
	for _, path := range sources.Templates() {
		if file := r.listed[absolute(path)]; file != nil {
			file.isTemplate = true
		}
	}
}

// scaffolding finds the actions of Jinja, Go templates or ERB outside quotes, where no valid Terraform has them.
var scaffolding = regexp.MustCompile(`(?m)^[^"#\n]*(?:\{\{|\{%|<%)`)
