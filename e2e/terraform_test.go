//go:build e2e

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"nodemeta/internal/loopback"
	"nodemeta/internal/testbed"
)

// The module's own tests plan it against the real provider's schema, with the provider's calls mocked.
func TestTerraformModule(t *testing.T) {
	module := t.TempDir()
	must(t, os.CopyFS(module, os.DirFS("../deploy/terraform")))
	program, err := exec.LookPath("terraform")
	must(t, err)
	providers := filepath.Join(filepath.Dir(program), "..", "plugins") // as make tools installs them
	env := append(loopback.Environment("http://127.0.0.1:1"), "CHECKPOINT_DISABLE=1", "HOME="+t.TempDir())
	terraform := func(args ...string) string {
		return first(run(t, env, 0, program, append([]string{"-chdir=" + module}, args...)...))
	}

	terraform("fmt", "-check", "-diff", "-recursive")
	terraform("init", "-backend=false", "-plugin-dir="+providers)
	terraform("validate")
	testbed.Contains(t, terraform("test", "-no-color"), "3 passed, 0 failed")
	run(t, env, 0, "tflint", "--chdir="+module)
}
