package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sort"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that Read takes.
const MaxBytes = 256 << 20

// ErrTooLarge is the error for a file over MaxBytes.
var ErrTooLarge = fmt.Errorf("the file is over the limit of %d MiB", MaxBytes>>20)

const helmAdvice = "this looks like an unrendered Helm template, so check its output: helm template CHART | nodemeta lint -"

// File is what one file holds.
type File struct {
	Resources []*Resource
	Notes     []Note

	raw, text []byte // as saved, and as UTF-8
	lines     []int  // where each starts in text
	json      bool
	notJSON   error        // why the text is not valid JSON
	templated bool         // a value holds a Helm action
	private   map[int]bool // the lines that hold user data
}

// Note names a part of a file that may concern nodes and was not read. Line 0 is the whole file.
type Note struct {
	Line    int
	Message string
}

func (f *File) note(line int, format string, args ...any) {
	f.Notes = append(f.Notes, Note{line, fmt.Sprintf(format, args...)})
}

// SyntaxError is a fault in a file's text.
type SyntaxError struct {
	Line    int
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

var (
	helmAction = regexp.MustCompile(`\{\{(?:-\s|\s*(?:[.$]|/\*|(?:if|range|with|end|include|template|define|toYaml|tpl|required|default|printf|quote)\b))`)
	// knownKinds finds, in text that cannot be parsed, a sign of anything that this package reads.
	knownKinds = regexp.MustCompile(`karpenter\.(?:sh|k8s\.aws)/v1|\bNodePool\b|\bEC2NodeClass\b|eksctl\.io/v1|AWS::(?:EKS|EC2|AutoScaling)::`)
)

// Read reads YAML or JSON; with onlyJSON, what is not JSON is not tried as YAML.
// With an error it still returns a File, which holds the documents before the fault.
// A Helm template that shows no sign of a known resource gets a note, and is no error.
func Read(in io.Reader, onlyJSON bool) (*File, error) {
	raw, err := io.ReadAll(io.LimitReader(in, MaxBytes+1))
	if err != nil {
		return &File{}, err
	}
	if len(raw) > MaxBytes {
		return &File{}, ErrTooLarge
	}
	return parse(raw, onlyJSON)
}

func parse(raw []byte, onlyJSON bool) (*File, error) {
	f := &File{raw: raw, private: map[int]bool{}}
	var err error
	if f.text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), raw); err != nil {
		return f, err
	}
	if err := f.indexLines(); err != nil {
		return f, err
	}
	f.notJSON = f.checkJSON()
	f.json = onlyJSON || f.notJSON == nil
	err = f.documents(func(doc node) { f.readDocument(doc, "", "") })

	if syntax, ok := errors.AsType[*SyntaxError](err); ok && helmAction.Match(f.text) {
		if knownKinds.Match(f.text) {
			syntax.Problem += "; " + helmAdvice
			return f, syntax
		}
		f.templated, err = true, nil
	}
	if f.templated {
		f.note(0, helmAdvice)
	}
	return f, err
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
	for i := 0; i < len(f.text); {
		r, size := utf8.DecodeRune(f.text[i:])
		i += size
		switch {
		case ' ' <= r && r < utf8.RuneSelf:
		case r == '\r' && bytes.HasPrefix(f.text[i:], []byte("\n")):
		case strings.ContainsRune(lineBreaks, r):
			f.lines = append(f.lines, i)
		case r == '\ufeff' && i-size == f.lines[len(f.lines)-1]:
			return &SyntaxError{len(f.lines), "a byte order mark stands inside the file, as when files are joined; remove it"}
		case r == utf8.RuneError && size == 1, r == 0:
			return &SyntaxError{len(f.lines), "this is not UTF-8 text; save it as UTF-8, or for a Terraform plan use terraform show -json"}
		case r < ' ' && r != '\t':
			return &SyntaxError{len(f.lines), fmt.Sprintf("the control character %U is not allowed", r)}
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
	if line < 1 || line > len(f.lines) || f.lineEnd(line)-f.lines[line-1] > longestSearched {
		return "", false
	}
	text = strings.TrimRight(string(f.text[f.lines[line-1]:f.lineEnd(line)]), lineBreaks)
	return text, len(text) <= longestShown && !f.private[line]
}
