package ec2_test

import (
	"net/http"
	"net/url"
	"os"
	"testing"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cloud/sim"
)

func TestWorkloadContract(t *testing.T) {
	for name, opts := range map[string]sim.Options{"plain": {Cloud: "ec2"}, "pages of two": {Cloud: "ec2", PageSize: 2}} {
		t.Run(name, func(t *testing.T) {
			cloudtest.WorkloadContract(t, func(t *testing.T) cloudtest.Stage { return cloudtest.SimStage(t, sim.New(opts)) }, connectByEnv)
		})
	}
}

func TestLabWorkloadContract(t *testing.T) {
	cloudtest.WorkloadContract(t, func(t *testing.T) cloudtest.Stage { return cloudtest.MotoLab(t) }, connectByEnv)
}

func TestAnEndpointOfEC2sOwnSendsNothingToAWS(t *testing.T) {
	inWorld(t, sim.Options{}, func(w *world) {
		w.t.Setenv("AWS_ENDPOINT_URL_EC2", closedPort)
		w.t.Setenv("AWS_ENDPOINT_URL_STS", closedPort)
		if err := os.Unsetenv("AWS_ENDPOINT_URL"); err != nil {
			w.t.Fatal(err)
		}
		w.replace = func(request *http.Request, _ url.Values) *http.Response {
			if request.URL.Hostname() != "127.0.0.1" {
				w.t.Errorf("a request is meant for %s", request.URL.Host)
			}
			return nil
		}
		p := w.connect()
		for _, glance := range []bool{false, true} {
			unread := p.(cloud.WorkloadLister).ListWorkload(w.t.Context(), []cloud.Kind{cloud.LoadBalancer, cloud.Role}, glance).Unread
			w.expect(unread[cloud.LoadBalancer], cloud.Failed, "AWS_ENDPOINT_URL")
			w.expect(unread[cloud.Role], cloud.Failed, "AWS_ENDPOINT_URL")
		}
		_, err := p.Observe(w.t.Context(), cloud.Role, []string{"role"})
		w.expect(err, cloud.Failed, "AWS_ENDPOINT_URL")
	})
}
