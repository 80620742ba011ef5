package lint

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"nodemeta/shared/finding"
	"nodemeta/shared/glob"
	"nodemeta/shared/keyrules"
	"nodemeta/shared/manifest"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Options steer a run.
type Options struct {
	Karpenter keyrules.Karpenter
	Exclude   glob.List // paths to pass over
	Fix       bool      // remove injected labels
	In        io.Reader // what Stdin reads
	Out       io.Writer // where Fix writes what came from In
}

// Run checks files and folders. What cannot be read is listed in the report, and the rest is still checked.
func Run(paths []string, options Options) *Report {
	run := &run{options, &Report{Failures: []Remark{}, Notes: []Remark{}, excerpts: map[string]string{}}, map[string]bool{}}
	for _, path := range paths {
		if info, err := os.Stat(path); path != Stdin && err == nil && info.IsDir() {
			run.folder(path)
		} else {
			run.file(path)
		}
	}
	run.report.Tidy()
	slices.SortStableFunc(run.report.Findings, func(a, b finding.Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), slices.Compare(a.Keys, b.Keys))
	})
	return run.report
}

type run struct {
	Options
	report *Report
	done   map[string]bool
}

var errHCL = errors.New("HCL (.tf) is not read; check a plan: terraform show -json PLANFILE | nodemeta lint -")

var extensions = []string{".yaml", ".yml", ".json", ".template"}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

// folder passes over hidden folders, such as .git and .terraform, and follows no link to another folder.
func (r *run) folder(path string) {
	entries, err := os.ReadDir(path)
	if err != nil {
		r.fail(path, err)
	}
	if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return extension(entry.Name()) == ".tf" }) {
		r.report.Notes = append(r.report.Notes, Remark{File: path, Message: errHCL.Error()})
	}
	for _, entry := range entries {
		name := entry.Name()
		switch child := filepath.Join(path, name); {
		case entry.IsDir() && !strings.HasPrefix(name, ".") && name != "node_modules" && !r.excluded(child):
			r.folder(child)
		case (entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink) && slices.Contains(extensions, extension(name)):
			r.file(child)
		}
	}
}

// excluded also tries the folders above the path, since pre-commit names each file itself.
func (r *run) excluded(path string) bool {
	for path = filepath.Clean(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if r.Exclude.Match(filepath.ToSlash(path)) {
			return true
		}
	}
	return false
}

func (r *run) file(path string) {
	if r.done[filepath.Clean(path)] || path != Stdin && r.excluded(path) {
		return
	}
	r.done[filepath.Clean(path)] = true

	file, err := r.read(path)
	result := check(path, file, r.Karpenter)
	if r.Fix && err == nil {
		result, err = r.fix(result)
	}
	// A filter also passes on what it cannot parse.
	if r.Fix && path == Stdin {
		_, written := r.Out.Write(result.file.Bytes())
		err = errors.Join(err, written)
	}
	if err != nil {
		r.fail(path, err)
	} else {
		r.report.Summary.Files++
	}
	for _, note := range result.file.Notes {
		r.report.Notes = append(r.report.Notes, Remark{path, note.Line, note.Message})
	}
	r.report.Findings = append(r.report.Findings, result.findings...)
	maps.Copy(r.report.excerpts, result.excerpts)
	for _, resource := range result.file.Resources {
		r.report.Summary.Resources++
		r.report.Summary.Unresolved += resource.Unresolved
	}
}

func (r *run) read(path string) (*manifest.File, error) {
	if path == Stdin {
		return manifest.Read(r.In, false)
	}
	in, err := os.Open(path)
	if err != nil {
		return &manifest.File{}, err
	}
	defer in.Close()
	if info, err := in.Stat(); err == nil && info.Size() > manifest.MaxBytes {
		return &manifest.File{}, manifest.ErrTooLarge
	}
	if extension(path) == ".tf" {
		return &manifest.File{}, errHCL
	}
	return manifest.Read(in, extension(path) == ".json")
}

func (r *run) fail(path string, err error) {
	failure := Remark{File: path, Message: err.Error()}
	if syntax, ok := errors.AsType[*manifest.SyntaxError](err); ok {
		failure.Line, failure.Message = syntax.Line, syntax.Problem
	} else if cause, ok := errors.AsType[*fs.PathError](err); ok && cause.Path == path {
		failure.Message = cause.Err.Error()
	}
	r.report.Failures = append(r.report.Failures, failure)
}

// fix removes a file's injected labels, and judges what is left. If it fails, the file is as it was.
func (r *run) fix(before *checker) (*checker, error) {
	var changes []finding.Change
	after := before
	// A key that is written twice shows its other value once the first is gone.
	for len(after.removable) > 0 {
		var labels []manifest.Entry
		for _, removal := range after.removable {
			labels = append(labels, removal.label)
			changes = append(changes, finding.Change{Group: removal.resource, Kind: "label", Action: finding.Delete,
				Key: removal.label.Key.Value, Value: removal.label.Value.Value, Source: before.name})
		}
		file, err := after.file.Without(labels)
		if err != nil {
			return before, err
		}
		after = check(before.name, file, r.Karpenter)
	}
	if changes != nil && before.name != Stdin {
		if err := replace(before.name, after.file.Bytes()); err != nil {
			return before, err
		}
	}
	r.report.Changes = append(r.report.Changes, changes...)
	return after, nil
}
