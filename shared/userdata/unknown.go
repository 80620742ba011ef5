package userdata

import (
	"regexp"
	"strings"
)

// unknown stands, within any text, for a stretch that is decided at boot. It is a private-use
// character, which every parser here takes for a letter and no label can hold.
const unknown = "\uE000"

// AnyKey is listed where even the key of a label or taint is unknown.
const AnyKey = "*"

var (
	// templateVariable is what CloudFormation or Terraform has yet to fill in.
	templateVariable = regexp.MustCompile(`\$\{[^{}\n]*\}`)
	// foreignVariable is a template variable that cannot be a shell's: ${var.x}, ${AWS::Region}.
	foreignVariable = regexp.MustCompile(`\$\{[A-Za-z_]\w*(\.|::[A-Za-z]|\()[^{}\n]*\}`)
	// substitution is anything meant to be replaced before the kubelet sees it.
	substitution = regexp.MustCompile("\\$\\{[^{}]*\\}|\\$\\([^()]*\\)|`[^`]*`|\\{\\{[^{}]*\\}\\}|\\$\\w*")
)

func known(text string) bool { return !strings.Contains(text, unknown) }

func mask(variables *regexp.Regexp, text string) string {
	return variables.ReplaceAllLiteralString(text, unknown)
}

// concernsKubelet tells whether text that cannot be read could have mattered.
func concernsKubelet(text string) bool {
	text = strings.ToLower(text)
	for _, word := range []string{"kubelet", "bootstrap.sh", "eksbootstrap", "nodeadm", "nodeconfig", "node-labels", "register-with-taints", "local-disks"} {
		if strings.Contains(text, word) {
			return true
		}
	}
	return false
}
