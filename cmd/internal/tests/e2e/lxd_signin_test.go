package e2e

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/juju-reaper/reaper/cloud/sim"
)

func TestAJujuCredentialForLXDNeedsNoServerCertificate(t *testing.T) {
	server := httptest.NewTLSServer(nil) // only for a certificate and its key
	server.Close()
	pair := server.TLS.Certificates[0]
	private, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	simulate(t, sim.Options{Cloud: "lxd"}, func(w *world) {
		w.must(err)
		cert := w.file("client.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})))
		key := w.file("client.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
		own := fmt.Sprintf("{own: {auth-type: certificate, client-cert: '%s', client-key: '%s'}}", cert, key)
		store := filepath.Dir(w.file("credentials.yaml", "credentials: {far: "+own+", localhost: "+own+"}"))
		w.must(os.WriteFile(filepath.Join(store, "clouds.yaml"), []byte("clouds: {far: {type: lxd, endpoint: '127.0.0.1:1'}}"), 0o600))
		t.Setenv("JUJU_DATA", store)
		shop := w.model("shop").deployOnLXD(1)

		// Nothing else would tell that the local socket is the credential's server.
		wantText(t, w.run(1, "kill", "shop", "--yes", "--no-juju", "--juju-credential", "localhost/own").stderr, "server-cert")
		w.wantNoChange()
		w.run(0, "kill", "shop", "--yes", "--wait", "--no-juju", "--juju-credential", "far/own")
		shop.wantCleared()
	})
}
