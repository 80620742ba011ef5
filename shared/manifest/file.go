package manifest

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"
	"sort"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"nodemeta/internal/terraform"
)

// MaxBytes is the size of the largest file that Read takes.
const MaxBytes = 256 << 20

// ErrTooLarge is the error for a file over MaxBytes.
var ErrTooLarge = fmt.Errorf("the file is over the limit of %d MiB", MaxBytes>>20)

// File is what one file holds, or one Terraform root module with all the files that it uses.
type File struct {
	Resources []*Resource
	Notes     []Note

	raw, text []byte // as saved, and as UTF-8
	lines     []int  // where each starts in text
	json      bool
	notJSON   error        // why the text is not valid JSON
	templated bool         // a value holds a Helm action
	private   map[int]bool // the lines that hold user data

	sources *terraform.Sources // which number the lines of a Terraform module
	traces  traces
}

// traces tell where each part of a node's text was written, for the nodes that Terraform or CDK put together.
type traces map[*yaml.Node]*terraform.Value

// Note names a part of a file that may concern nodes and was not read. Line 0 is the whole file.
type Note struct {
	Line    int
	Message string
}

func (f *File) note(line int, format string, args ...any) {
	// The instances of one Terraform block give the same note, one after the other.
	note := Note{line, fmt.Sprintf(format, args...)}
	if len(f.Notes) == 0 || f.Notes[len(f.Notes)-1] != note {
		f.Notes = append(f.Notes, note)
	}
}

// SyntaxError is a fault in a file's text.
type SyntaxError struct {
	Line    int
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// Read reads YAML, JSON or user data; with onlyJSON, what is not JSON is not tried as anything else.
// With an error it still returns a File, which holds the documents before the fault.
// A template that shows no sign of a known resource gets a note, and is no error.
func Read(in io.Reader, onlyJSON bool) (*File, error) {
	if onlyJSON {
		return ReadNamed(in, ".json")
	}
	return ReadNamed(in, "")
}

// ReadNamed is Read for a file whose extension may tell its format.
func ReadNamed(in io.Reader, name string) (*File, error) {
	raw, err := io.ReadAll(io.LimitReader(in, MaxBytes+1))
	if err != nil {
		return &File{}, err
	}
	if len(raw) > MaxBytes {
		return &File{}, ErrTooLarge
	}
	return parse(raw, name)
}

func parse(raw []byte, name string) (*File, error) {
	f := &File{raw: raw, private: map[int]bool{}, traces: traces{}}
	var err error
	if f.text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), raw); err != nil {
		return f, err
	}
	if err := f.indexLines(); err != nil {
		return f, err
	}
	extension := strings.ToLower(filepath.Ext(name))
	if data, isUserData := asUserData(f.text, extension); isUserData {
		return f, f.readUserDataFile(data)
	}
	f.notJSON = f.checkJSON()
	f.json = extension == ".json" || f.notJSON == nil
	err = f.documents(func(doc node) { f.readDocument(doc, "", "") })
	f.readAllUserData()
	return f, f.explainTemplate(err)
}

// Bytes is the file as it was saved.
func (f *File) Bytes() []byte { return f.raw }

func (f *File) documents(each func(node)) error {
	if f.json {
		return f.jsonDocuments(each)
	}
	return f.yamlDocuments(each)
}

// indexLines counts the line breaks that the YAML parser does. It also refuses the characters that the parser
// would refuse without naming a line, and a later byte order mark, which it would take for a part of a key.
func (f *File) indexLines() error {
	f.lines = []int{0}
	fault := func(problem string) error { return &SyntaxError{len(f.lines), problem} }
	for i := 0; i < len(f.text); {
		r, size := utf8.DecodeRune(f.text[i:])
		i += size
		switch {
		case ' ' <= r && r < utf8.RuneSelf:
		case r == '\r' && bytes.HasPrefix(f.text[i:], []byte("\n")):
		case strings.ContainsRune(lineBreaks, r):
			f.lines = append(f.lines, i)
		case r == '\ufeff' && i-size == f.lines[len(f.lines)-1]:
			return fault("a byte order mark stands inside the file, as when files are joined; remove it")
		case r == utf8.RuneError && size == 1, r == 0:
			return fault("this is not UTF-8 text; save it as UTF-8, or for a Terraform plan use terraform show -json")
		case r < ' ' && r != '\t':
			return fault(fmt.Sprintf("the control character %U is not allowed", r))
		}
	}
	return nil
}

const lineBreaks = "\n\r\u0085\u2028\u2029"

func (f *File) lineAt(offset int) int { return sort.SearchInts(f.lines, offset+1) }

// lineEnd is the offset that follows a line's break.
func (f *File) lineEnd(line int) int {
	if line < len(f.lines) {
		return f.lines[line]
	}
	return len(f.text)
}

// Past these lengths a line is likely a whole minified file, which may hold secrets and has no comments.
const (
	longestShown    = 240
	longestSearched = 1024
)

// Line gives a line's text without its break, and whether a report may show it. One that holds user data may not.
func (f *File) Line(line int) (text string, showable bool) {
	switch {
	case f.sources != nil:
		text = f.sources.Text(line)
	case line < 1 || line > len(f.lines) || f.lineEnd(line)-f.lines[line-1] > longestSearched:
		return "", false
	default:
		text = strings.TrimRight(string(f.text[f.lines[line-1]:f.lineEnd(line)]), lineBreaks)
	}
	if len(text) > longestSearched {
		return "", false
	}
	return text, len(text) <= longestShown && !f.private[line]
}

// Position tells where a line is. The lines of a Terraform module's files are numbered in one sequence.
// For a single file the path is empty.
func (f *File) Position(line int) (path string, lineInFile int) {
	if f.sources == nil || line == 0 {
		return "", line
	}
	return f.sources.Position(line)
}
