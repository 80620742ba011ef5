package userdata

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	flag.Set("rapid.seed", "1") //nolint:errcheck // rapid declares it; the command line still overrides it
	os.Exit(m.Run())
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func compress(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func utf16(order unicode.Endianness) func(string) string {
	return func(text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(text))
		return encoded
	}
}

func wrap(text string, levels int, pack func(string) string) string {
	for range levels {
		text = pack(text)
	}
	return text
}

var labelScript = script(withLabels("a=1"))

var mimeExamples = []example{
	{"no blank line", multipart("B", "Content-Type: text/x-shellscript\n"+labelScript), "a=1"},
	{"no blank line before a NodeConfig", multipart("B", "Content-Type: application/node.eks.aws\n"+nodeConfigWith(labelSpec)), "a=1"},
	{"no closing boundary", strings.TrimSuffix(multipart("//", part(typeScript, labelScript)), "--//--\n"), "a=1"},
	{"a folded header", "content-type: Multipart/Mixed;\n\tboundary=B\n\n--B\n" + part(typeScript, labelScript), "a=1"},
	{"text after the end", multipart("B", part(typeScript, labelScript)) + "--B\n" + part(typeScript, script(plainCall)), "a=1"},
	{"nested", multipart("B", multipart("BB", part(typeScript, labelScript))), "a=1"},
	{"base64 transfer", multipart("B", "Content-Transfer-Encoding: BASE64\n"+part("application/x-gzip", encode(compress(labelScript)))), "a=1"},
	{"binary transfer", multipart("B", part("application/x-gzip", compress(labelScript))), "a=1"},
	{"quoted-printable", multipart("B", "Content-Transfer-Encoding: quoted-printable\n"+part(typeScript, strings.ReplaceAll(labelScript, "=", "=\n=3D"))), "a=1"},
	{"parts that cannot matter", multipart("B", part(typeScript, "#!/usr/bin/env python3\nprint('kubelet'"), part(typeScript, script("if (")),
		part(typeCloudConfig, "packages: [jq"), part("text/x-other", "kubelet ("), part(typeScript, labelScript)), "a=1"},
	{"eight levels", wrap(labelScript, 8, encode), "a=1"},
	{"just under the size limit", compress(labelScript + strings.Repeat("# padding\n", 100_000)), "a=1"},
}

func TestMIME(t *testing.T) { check(t, mimeExamples) }

func TestPackingChangesNothing(t *testing.T) {
	texts := []func(string) string{
		crlf, utf16(unicode.LittleEndian), utf16(unicode.BigEndian), func(text string) string { return "\uFEFF" + text },
	}
	rapid.Check(t, func(t *rapid.T) {
		e := rapid.SampledFrom(plainExamples()).Draw(t, "example")
		data := rapid.SampledFrom(texts).Draw(t, "text")(e.data)
		for _, pack := range rapid.SliceOfN(rapid.SampledFrom([]func(string) string{encode, compress}), 0, 4).Draw(t, "layers") {
			data = pack(data)
		}
		if node, err := Parse([]byte(data)); err != nil || summary(node) != e.want {
			t.Fatalf("got %q, %v; want %q", summary(node), err, e.want)
		}
	})
}

func TestErrorsQuoteNothing(t *testing.T) {
	for _, e := range []example{
		{"shell", script(plainCall, "s3cr3t() s3cr3t )"), "shell script, line 3: invalid syntax"},
		{"here-document", script(plainCall, "cat <<s3cr3t"), "shell script, line 3: invalid syntax"},
		{"YAML", nodeConfigWith("*s3cr3t"), "NodeConfig: invalid YAML"},
		{"YAML type", nodeConfigWith("s3cr3t"), "NodeConfig, line 3: a field is repeated or has the wrong type"},
		{"cloud-config", "#cloud-config\n# kubelet\nruncmd: s3cr3t", "cloud-config, line 3: a field is repeated or has the wrong type"},
		{"TOML", "[settings]\ns3cr3t = s3cr3t", "Bottlerocket settings, line 2: invalid TOML, or a setting of the wrong type"},
		{"PowerShell", "<powershell>\n" + windowsCall + "'s3cr3t</powershell>", "PowerShell, line 2: a string is not closed"},
		{"gzip", compress(labelScript)[:30], "gzip: damaged or cut short"},
		{"boundary", part("multipart/mixed; s3cr3t", labelScript), "MIME: no boundary is declared"},
		{"absent boundary", part("multipart/mixed; boundary=s3cr3t", labelScript), "MIME: the declared boundary does not occur"},
		{"base64", "Content-Transfer-Encoding: base64\n" + part(typeScript, "s3cr3t!"), "MIME: a part is not valid base64"},
	} {
		if _, err := Parse([]byte(e.data)); err == nil || err.Error() != "read user data: "+e.want {
			t.Errorf("%s: got %v, want %s", e.name, err, e.want)
		}
	}
}

// numbered repeats a format in which %[1]d counts up and %[2]d is the number before.
func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i+1, i)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	half := part(typeScript, encode(compress(script(strings.Repeat("#", maxBytes/2)))))
	level := 0
	nest := func(text string) string { level++; return multipart(fmt.Sprint("B", level), text) }
	for _, c := range []struct {
		name, data string
		want       error
	}{
		{"large text", script(strings.Repeat("#", maxBytes)), errTooLarge},
		{"large gzip", compress(strings.Repeat("#", 4*maxBytes)), errTooLarge},
		{"large in total", multipart("B", half, half), errTooLarge},
		{"base64 levels", wrap(labelScript, 9, encode), errTooDeep},
		{"gzip levels", wrap(labelScript, 9, compress), errTooDeep},
		{"MIME levels", wrap(part(typeScript, labelScript), 9, nest), errTooDeep},
		{"a script that runs itself", script("echo /x > /x; /x"), errTooDeep},
		{"doubling text", script("A=x", strings.Repeat("A=$A$A\n", 60)), errTooComplex},
		{"doubling array", script("A=('')", strings.Repeat(`A+=("${A[@]}")`+"\n", 60)), errTooComplex},
		{"doubling file", script("echo x > /a", strings.Repeat("cat /a /a >> /a\n", 60)), errTooComplex},
		{"doubling replacement", script("A=xx", strings.Repeat("A=${A//x/$A}\n", 9)), errTooComplex},
		{"doubling sed", script("echo x > /a", "sed -i '"+strings.Repeat("s/.*/&&/;", 60)+"' /a"), errTooComplex},
		{"doubling calls", script(numbered("f%[1]d() { f%[2]d; f%[2]d; }\n", 60), "f60"), errTooComplex},
		{"nested loops", script(strings.Repeat("for i in {1..999}; do ", 5) + ":" + strings.Repeat("; done", 5)), errTooComplex},
		{"nested substitutions", script(strings.Repeat("$(", 20_000)), errTooComplex},
		{"nested negations", script("((" + strings.Repeat("!", 900_000)), errTooComplex},
		{"a long chain", script(strings.Repeat("a&&", 10_000) + "a"), errTooComplex},
		{"many statements", script(strings.Repeat("a\n", 400_000)), errTooComplex},
		{"YAML aliases", "kind: NodeConfig\na0: &a0 x\n" + numbered("a%[1]d: &a%[1]d [*a%[2]d, *a%[2]d]\n", 60), errTooComplex},
		{"a YAML cycle", "kind: NodeConfig\nspec: &a [*a]", errTooComplex},
		{"YAML keys", "kind: NodeConfig\n" + numbered("a%[1]d: %[2]d\n", 20_000), errTooComplex},
		{"TOML keys", "[settings]\n" + numbered("a%[1]d=%[2]d\n", 20_000), errTooComplex},
		{"PowerShell nesting", windows(strings.Repeat(`"$(`, 200_000)), errTooComplex},
		{"PowerShell doubling", windows("$A = 'x'\n" + strings.Repeat("$A += $A\n", 60)), errTooComplex},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, err := Parse([]byte(c.data)); !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
}

func TestALongOrdinaryScriptFitsTheBudget(t *testing.T) {
	step := "V%[1]d=$(get %[2]d)\nif [ -n \"$V%[1]d\" ]; then echo \"$V%[1]d $V%[2]d\" | tee -a /etc/app.conf; else M%[1]d=1; fi\n" +
		"until curl -o /opt/f%[1]d x; do sleep 1; done && echo ok > /opt/done%[1]d || exit 1\n"
	check(t, []example{{"16 KB", setting("L=a=1", numbered(step, 100)), "a=1"}})
}

func TestBombsThatAreOnlyUnknown(t *testing.T) {
	check(t, []example{
		{"braces", setting("echo "+strings.Repeat("{a,b}", 40), "L=a=1"), "a=1"},
		{"padding", setting("printf -v A %999999999s x", "L=a=$A"), "a=?"},
	})
}
