package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"time"
)

// epoch stands in for every file's time. Zip has no earlier year.
var epoch = time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)

type file struct {
	name    string
	content []byte
}

func zipped(f file) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: epoch}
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
