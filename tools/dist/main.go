// Command dist builds a release into dist/: function zips, CLI archives, a plain CloudFormation template, and
// checksums.
// The same commit and Go version give the same bytes.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"nodemeta/internal/stacktemplate"
)

// epoch stands in for every file's time. Zip has no earlier year.
var epoch = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)

type file struct {
	name    string
	content []byte
}

type release struct {
	version string
	sums    strings.Builder
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("dist: ", err)
	}
}

func run() error {
	described, err := exec.Command("git", "describe", "--tags", "--always", "--dirty", "--abbrev=12").Output()
	if err != nil {
		return fmt.Errorf("name the version with git describe: %w", err)
	}
	r := &release{version: strings.TrimSpace(string(described))}
	if err := errors.Join(os.RemoveAll("dist"), os.Mkdir("dist", 0o755)); err != nil {
		return err
	}
	for _, step := range []func() error{r.templates, r.functions, r.commands} {
		if err := step(); err != nil {
			return err
		}
	}
	return r.write("SHA256SUMS", []byte(r.sums.String()))
}

func (r *release) write(name string, content []byte) error {
	fmt.Fprintf(&r.sums, "%x  %s\n", sha256.Sum256(content), name)
	log.Print("dist/", name)
	return os.WriteFile(filepath.Join("dist", name), content, 0o644)
}

func (r *release) templates() error {
	sam, err := os.ReadFile("template.yaml")
	if err != nil {
		return err
	}
	plain, err := stacktemplate.Plain(sam, r.version)
	if err != nil {
		return err
	}
	rbac, err := os.ReadFile("deploy/nodelabel-rbac.yaml")
	if err != nil {
		return err
	}
	return errors.Join(r.write("stackset.yaml", plain), r.write("nodelabel-rbac.yaml", rbac))
}

func (r *release) functions() error {
	for _, machine := range []struct{ lambda, goarch string }{{"arm64", "arm64"}, {"x86_64", "amd64"}} {
		for _, function := range []string{"propagate", "imdsguard", "nodelabel"} {
			name := stacktemplate.ZipName(function, r.version, machine.lambda)
			if err := r.pack(name, "./functions/"+function, "bootstrap", "linux", machine.goarch); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *release) commands() error {
	for _, platform := range []string{"linux_amd64", "linux_arm64", "darwin_amd64", "darwin_arm64", "windows_amd64"} {
		goos, goarch, _ := strings.Cut(platform, "_")
		program, extension := "nodemeta", "tar.gz"
		if goos == "windows" {
			program, extension = "nodemeta.exe", "zip"
		}
		if err := r.pack(
			fmt.Sprintf("nodemeta_%s_%s.%s", r.version, platform, extension),
			"./cmd/nodemeta",
			program,
			goos,
			goarch,
		); err != nil {
			return err
		}
	}
	return nil
}

// pack builds one program and writes the archive that holds it.
func (r *release) pack(name, source, program, goos, goarch string) error {
	built := filepath.Join("dist", program)
	defer os.Remove(built)
	build := exec.Command(
		"go",
		"build",
		"-trimpath",
		"-buildvcs=true",
		"-tags=lambda.norpc",
		"-ldflags=-s -w -buildid=",
		"-o",
		built,
		source,
	)
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch), os.Stderr
	if err := build.Run(); err != nil {
		return fmt.Errorf("build %s: %w", name, err)
	}
	content, err := os.ReadFile(built)
	if err != nil {
		return err
	}
	archive := tarred
	if strings.HasSuffix(name, ".zip") {
		archive = zipped
	}
	if content, err = archive(file{program, content}); err != nil {
		return fmt.Errorf("pack %s: %w", name, err)
	}
	return r.write(name, content)
}

func zipped(f file) ([]byte, error) {
	var out bytes.Buffer
	archive, header := zip.NewWriter(&out), &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: epoch}
	header.SetMode(0o755)
	w, err := archive.CreateHeader(header)
	if err == nil {
		_, err = w.Write(f.content)
	}
	err = errors.Join(err, archive.Close())
	return out.Bytes(), err
}

func tarred(f file) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	err := archive.WriteHeader(&tar.Header{Name: f.name, Mode: 0o755, Size: int64(len(f.content)), ModTime: epoch})
	if err == nil {
		_, err = archive.Write(f.content)
	}
	err = errors.Join(err, archive.Close(), compressed.Close())
	return out.Bytes(), err
}
