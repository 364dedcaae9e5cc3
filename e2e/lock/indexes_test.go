//go:build e2e

package lock

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
)

// index is a package registry on loopback: a set of files that a test can change.
type index struct {
	*httptest.Server
	t *testing.T

	mu       sync.Mutex
	files    map[string][]byte
	releases map[string]map[string]json.RawMessage // by name and version
	status   int
}

func newIndex(t *testing.T) *index {
	i := &index{t: t, files: map[string][]byte{}, releases: map[string]map[string]json.RawMessage{}}
	i.Server = httptest.NewServer(i)
	t.Cleanup(i.Close)
	return i
}

func (i *index) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	name, isPython := strings.CutPrefix(strings.Trim(r.URL.Path, "/"), "simple/")
	versions := slices.Sorted(maps.Keys(i.releases[name]))
	switch file, isFile := i.files[name]; {
	case i.status != 0:
		w.WriteHeader(i.status)
	case isFile:
		_, _ = w.Write(file)
	case len(versions) == 0:
		w.WriteHeader(http.StatusNotFound)
	case isPython:
		w.Header().Set("Content-Type", "application/vnd.pypi.simple.v1+json")
		fmt.Fprintf(w, `{"meta":{"api-version":"1.0"},"name":%q,"files":%s}`, name, encode(slices.Collect(maps.Values(i.releases[name]))))
	default:
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"name":%q,"dist-tags":{"latest":%q},"versions":%s}`, name, versions[len(versions)-1], encode(i.releases[name]))
	}
}

func encode[Value any](value Value) []byte {
	data, _ := json.Marshal(value)
	return data
}

func (i *index) change(edit func()) {
	i.mu.Lock()
	defer i.mu.Unlock()
	edit()
}

func (i *index) answer(status int) { i.change(func() { i.status = status }) }

func (i *index) withdraw(name, version string) {
	i.change(func() { delete(i.releases[name], version) })
}

func (i *index) add(name, version, path string, file []byte, release string) {
	i.change(func() {
		if i.releases[name] == nil {
			i.releases[name] = map[string]json.RawMessage{}
		}
		i.files[path], i.releases[name][version] = file, json.RawMessage(release)
	})
}

// publishNPM adds a package of one script. fields go into its package.json.
func (i *index) publishNPM(name, version, fields, script string) {
	manifest := fmt.Sprintf(`"name":%q,"version":%q,%s`, name, version, fields)
	file := i.tarball("package", map[string]string{"package.json": "{" + manifest + "}", "index.js": script})
	path, sum := fmt.Sprintf("%s/-/%s-%s.tgz", name, name, version), sha512.Sum512(file)
	i.add(name, version, path, file,
		fmt.Sprintf(`{%s,"dist":{"tarball":"%s/%s","integrity":"sha512-%s"}}`, manifest, i.URL, path, base64.StdEncoding.EncodeToString(sum[:])))
}

func (i *index) tarball(folder string, files map[string]string) []byte {
	var file bytes.Buffer
	compressed := gzip.NewWriter(&file)
	archive := tar.NewWriter(compressed)
	for path, text := range files {
		must(i.t, archive.WriteHeader(&tar.Header{Name: folder + "/" + path, Mode: 0o755, Size: int64(len(text))}))
		_, _ = archive.Write([]byte(text))
	}
	must(i.t, archive.Close())
	must(i.t, compressed.Close())
	return file.Bytes()
}

// publishSource adds a Python package without a wheel, whose build writes its environment to ~/built.
func (i *index) publishSource(name, version string) {
	file := i.tarball(name+"-"+version, map[string]string{
		"pyproject.toml": "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n",
		"backend.py": fmt.Sprintf(`import os, pathlib
(pathlib.Path.home() / 'built').write_text(str(os.environ))
def prepare_metadata_for_build_wheel(folder, config_settings=None):
    info = pathlib.Path(folder, '%[1]s-%[2]s.dist-info')
    info.mkdir()
    (info / 'METADATA').write_text('Metadata-Version: 2.1\nName: %[1]s\nVersion: %[2]s\n')
    return info.name
`, name, version),
	})
	path := name + "-" + version + ".tar.gz"
	i.add(name, version, path, file, fmt.Sprintf(`{"filename":%q,"url":"%s/%s","hashes":{"sha256":"%x"}}`, path, i.URL, path, sha256.Sum256(file)))
}

// publishWheel adds a package of one module, whose main is its program. metadata is whole lines.
func (i *index) publishWheel(name, version, metadata, module string) {
	info := name + "-" + version + ".dist-info/"
	files := fstest.MapFS{
		name + ".py":              {Data: []byte(module)},
		info + "METADATA":         {Data: fmt.Appendf(nil, "Metadata-Version: 2.1\nName: %s\nVersion: %s\n%s", name, version, metadata)},
		info + "WHEEL":            {Data: []byte("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")},
		info + "entry_points.txt": {Data: fmt.Appendf(nil, "[console_scripts]\n%s = %s:main\n", name, name)},
	}
	files[info+"RECORD"] = &fstest.MapFile{Data: []byte(strings.Join(append(slices.Sorted(maps.Keys(files)), info+"RECORD", ""), ",,\n"))}
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	must(i.t, archive.AddFS(files))
	must(i.t, archive.Close())
	path := name + "-" + version + "-py3-none-any.whl"
	i.add(name, version, path, file.Bytes(), fmt.Sprintf(`{"filename":%q,"url":"%s/%s","hashes":{"sha256":"%x"}}`, path, i.URL, path, sha256.Sum256(file.Bytes())))
}

// mirror serves the same npm packages at another address.
func (i *index) mirror() *index {
	other := newIndex(i.t)
	i.change(func() {
		other.files = maps.Clone(i.files)
		must(i.t, json.Unmarshal(bytes.ReplaceAll(encode(i.releases), []byte(i.URL), []byte(other.URL)), &other.releases))
	})
	return other
}
