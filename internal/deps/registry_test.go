package deps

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
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	tk "github.com/deputy/deputy/internal/testkit"
)

// nodePackages are the manifests of the test registry, the oldest version first.
var nodePackages = []string{
	`{"name":"leaf","version":"1.0.0"}`,
	`{"name":"leaf","version":"1.1.0"}`,
	`{"name":"leaf","version":"2.0.0"}`,
	`{"name":"@s/trunk","version":"1.0.0","dependencies":{"leaf":"^1.0.0"},"optionalDependencies":{"foreign":"1.0.0"}}`,
	`{"name":"foreign","version":"1.0.0","os":["aix"],"dependencies":{"only-foreign":"1.0.0"}}`,
	`{"name":"only-foreign","version":"1.0.0"}`,
	`{"name":"plugin","version":"1.0.0","peerDependencies":{"@s/trunk":"*"}}`,
	`{"name":"resolve","version":"1.0.0"}`, // a name that Berry patches
	`{"name":"added","version":"1.0.0"}`,
	`{"name":"removed","version":"1.0.0"}`,
}

// pythonPackages are a name, a version and the requirements.
var pythonPackages = [][]string{
	{"leaf", "1.0"},
	{"leaf", "1.1"},
	{"Big_Trunk", "1.0", "leaf", `foreign; sys_platform == "win32"`, `socks; extra == "socks"`},
	{"foreign", "1.0"},
	{"socks", "1.0"},
	{"runner", "1.0"},
	{"sphinx", "1.0"},
	{"added", "1.0"},
	{"removed", "1.0"},
	{"byhand", "1.0"},
}

// newRegistry serves the packages on loopback: npm's at the top, and Python's below /simple.
func newRegistry(t *testing.T) (url string) {
	files := map[string][]byte{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		content, found := files[path.Clean(r.URL.Path)]
		if !found {
			http.NotFound(w, r)
			return
		}
		if content[0] == '{' {
			w.Header().Set("Content-Type", "application/json")
		}
		_, _ = w.Write(content)
	}))
	url = "http://" + server.Listener.Addr().String()

	versions := map[string][]string{}
	for _, manifest := range nodePackages {
		var p struct{ Name, Version string }
		tk.Check(t, json.Unmarshal([]byte(manifest), &p))
		file := fmt.Sprintf("/%s/-/%s-%s.tgz", p.Name, path.Base(p.Name), p.Version)
		files[file] = tarball(t, manifest)
		sum := sha512.Sum512(files[file])
		versions[p.Name] = append(versions[p.Name], fmt.Sprintf(`%q:%s,"dist":{"tarball":%q,"integrity":"sha512-%s"}}`,
			p.Version, strings.TrimSuffix(manifest, "}"), url+file, base64.StdEncoding.EncodeToString(sum[:])))
		files["/"+p.Name] = fmt.Appendf(nil, `{"name":%q,"dist-tags":{"latest":%q},"versions":{%s}}`,
			p.Name, p.Version, strings.Join(versions[p.Name], ","))
	}
	for _, p := range pythonPackages {
		file := fmt.Sprintf("/%s-%s-py3-none-any.whl", p[0], p[1])
		files[file] = wheel(t, p[0], p[1], p[2:])
		page := "/simple/" + normalName(p[0])
		files[page] = fmt.Appendf(files[page], "<a href=\"%s#sha256=%x\">%s</a>\n", file, sha256.Sum256(files[file]), file[1:])
	}
	server.Start()
	t.Cleanup(server.Close)
	return url
}

func tarball(t *testing.T, manifest string) []byte {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	tk.Check(t, archive.WriteHeader(&tar.Header{Name: "package/package.json", Mode: 0o644, Size: int64(len(manifest))}))
	_, err := io.WriteString(archive, manifest)
	tk.Check(t, err)
	tk.Check(t, archive.Close())
	tk.Check(t, compressed.Close())
	return out.Bytes()
}

func wheel(t *testing.T, name, version string, requires []string) []byte {
	metadata := []string{"Metadata-Version: 2.1", "Name: " + name, "Version: " + version, "Provides-Extra: socks"}
	for _, requirement := range requires {
		metadata = append(metadata, "Requires-Dist: "+requirement)
	}
	info := name + "-" + version + ".dist-info/"
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for file, content := range map[string]string{
		name + ".py":      "",
		info + "METADATA": strings.Join(metadata, "\n") + "\n",
		info + "WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
		info + "RECORD":   fmt.Sprintf("%s.py,,\n%sMETADATA,,\n%[2]sWHEEL,,\n%[2]sRECORD,,\n", name, info),
	} {
		w, err := archive.Create(file)
		tk.Check(t, err)
		_, err = io.WriteString(w, content)
		tk.Check(t, err)
	}
	tk.Check(t, archive.Close())
	return out.Bytes()
}
