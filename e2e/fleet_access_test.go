package e2e

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/deputy/deputy/internal/facts"
	tk "github.com/deputy/deputy/internal/testkit"
)

// guarded puts TLS, a client certificate and an API key before a dev server, which has none of them.
func guarded(m *machine, temporal *temporalServer, apiKey string) (address string) {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: temporal.address})
	plain := &http.Transport{Protocols: new(http.Protocols)}
	plain.Protocols.SetUnencryptedHTTP2(true)
	proxy.Transport, proxy.ErrorLog = plain, quiet
	guard := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+apiKey {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	guard.EnableHTTP2, guard.TLS, guard.Config.ErrorLog = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert}, quiet
	guard.StartTLS()
	m.t.Cleanup(guard.Close)
	key, err := x509.MarshalPKCS8PrivateKey(guard.TLS.Certificates[0].PrivateKey)
	tk.Check(m.t, err)
	tk.Write(m.t, m.state, tk.Files{
		"cert.pem": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: guard.Certificate().Raw})),
		"key.pem":  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
	})
	return guard.Listener.Addr().String()
}

func TestWhoCanReachAFleet(t *testing.T) {
	f := newFleet(t, sharedTemporal, "")
	remote := f.machines[1]
	f.stopWorker(1)
	remote.env = append(remote.env, "TEMPORAL_API_KEY=the-key")
	f.workers[1].env = remote.env
	const certificates = "\n  ca_file: cert.pem\n  cert_file: cert.pem\n  key_file: key.pem"
	address := guarded(remote, f.temporal, "the-key")
	t.Cleanup(f.shutDown) // before the guard, which waits for its clients
	use := func(lines string) {
		tk.Write(t, remote.state, tk.Files{"fleet.yaml": strings.Replace(f.settings, `"`+f.temporal.address+`"`, address+lines, 1) + "host: server-1"})
	}
	for lines, want := range map[string]string{
		certificates + "\n  api_key: wrong":                      "refuses this machine",
		"\n  api_key: the-key":                                   "unknown authority",
		certificates + "\n  api_key: the-key\n  namespace: shop": `has no namespace "shop"`,
	} {
		use(lines)
		tk.Contains(t, f.try(1, "status").stderr, want, "fleet.yaml")
	}
	use(certificates + "\n  api_key: ${TEMPORAL_API_KEY}")
	f.startWorker(1)
	tk.Contains(t, f.try(1, "service", "worker", "--print").stderr, "TEMPORAL_API_KEY", "would fail")
	tk.Contains(t, f.must(0, "service", "worker", "--print"), `deputy-fleet" worker`, "KillMode=process")
	f.machines[0].env = append(f.machines[0].env, "ANTHROPIC_API_KEY=dummy")
	installed := f.try(0, "service", "worker")
	tk.Contains(t, installed.stdout+installed.stderr, "deputy-fleet-worker", "Start it with", "does not get ANTHROPIC_API_KEY")

	// An agent has the network, and so Temporal, but not the secret.
	m := f.lead()
	run := m.run(facts.Finished, "--project", f.shop(1), `cat ~/deputy/fleet.yaml; echo "key: $TEMPORAL_API_KEY."`)
	tk.Lacks(t, m.deputy("logs", run.RunID), "secret:", "[secret]", "the-key")
	prefix, _, _ := strings.Cut(f.workflowOf(run.Project, run.IdempotencyKey).Execution.WorkflowID, "/")
	call, _ := json.Marshal(in{"op": "dispatch", "caller": in{"name": "owner", "role": "owner"}, "request": noting("forged").with("project", "shop")})
	out, err := f.temporal.cli("workflow", "execute", "--type=call", "--task-queue", prefix+"/machine/"+f.status()[1].ID, "--execution-timeout=60s", "--input", string(call))
	tk.Equal(t, "a call without the seal has failed: "+out, err != nil && strings.Contains(out, "FAILED"), true)
	tk.Equal(t, "runs", strings.Count(remote.deputy("ls", "--json"), "run_id"), 1)
}
