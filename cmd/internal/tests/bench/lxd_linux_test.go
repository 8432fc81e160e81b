package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cmd/internal/fixture"
)

const containers = 30

// BenchmarkLXDLab is a race like the others, in which calls are not counted.
func BenchmarkLXDLab(b *testing.B) {
	path, shop := binary(b), fixture.Model{Cloud: "lxd", Name: "shop", UUID: fixture.UUID("shop"), Controller: fixture.UUID("lab")}
	lab := cloudtest.NewLXDLab(b)
	cloudtest.Isolate(b, lab.Env())
	pool, names := lab.Vars["LAB_LXD_POOL"], []string{"reaper", "floor", "lxc-loop"}
	contenders := map[string]func(){
		"reaper": func() { execute(b, exec.Command(path, model{uuid: shop.UUID}.kill()...)) },
		"floor":  func() { lxdFloor(b, lab, shop) },
		"lxc-loop": func() {
			for i := range containers {
				lab.Lxc("delete", "--force", shop.Instance(i).Name)
				lab.Lxc("storage", "volume", "delete", pool, shop.Volume(i).Name)
			}
		},
	}
	lab.Add(cloud.Resource{Kind: cloud.Instance, Name: "bystander"})
	seconds, ratios := map[string][]float64{}, map[string][]float64{}
	for round := 0; b.Loop(); round++ {
		for i := range names {
			inParallel(floorWorkers, containers, func(i int) {
				instance := cloud.Ref{Kind: cloud.Instance, ID: lab.Add(shop.Instance(i))}
				lab.Add(shop.Volume(i, cloud.Link{Type: cloud.AttachedTo, To: instance}))
			})
			name, began := names[(round+i)%len(names)], time.Now()
			contenders[name]()
			seconds[name] = append(seconds[name], (time.Since(began) - map[string]time.Duration{"reaper": settle}[name]).Seconds())
			if left := lab.Resources(); len(left) != 1 || left[0].Status != "Running" {
				b.Fatalf("%s left %+v", name, left)
			}
		}
		for _, name := range names {
			ratios[name] = append(ratios[name], seconds["reaper"][round]/seconds[name][round])
		}
	}
	b.ReportMetric(0, "ns/op")
	for _, name := range names {
		b.Logf("%-9s seconds %.1f  reaper's ratio to it %.2f", name, seconds[name], ratios[name])
		b.ReportMetric(median(seconds[name]), name+"-s")
	}
}

// lxdFloor stops and deletes every container at once, and each one's volume after it. It reads nothing.
func lxdFloor(t testing.TB, lab *cloudtest.LXDLab, m fixture.Model) {
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: containers, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", filepath.Join(lab.Vars["LXD_DIR"], "unix.socket"))
	}}}
	defer client.CloseIdleConnections()
	var send func(method, path, body string)
	send = func(method, path, body string) {
		request, _ := http.NewRequest(method, fmt.Sprint("http://lxd", path, "?project=", lab.Project()), strings.NewReader(body))
		reply, err := client.Do(request)
		if err != nil {
			t.Error(err)
			return
		}
		defer reply.Body.Close()
		var answer struct{ Operation string }
		if json.NewDecoder(reply.Body).Decode(&answer) == nil && answer.Operation != "" {
			send(http.MethodGet, answer.Operation+"/wait", "")
		}
	}
	inParallel(containers, containers, func(i int) {
		send(http.MethodPut, "/1.0/instances/"+m.Instance(i).Name+"/state", `{"action":"stop","force":true}`)
		send(http.MethodDelete, "/1.0/instances/"+m.Instance(i).Name, "")
		send(http.MethodDelete, "/1.0/storage-pools/"+lab.Vars["LAB_LXD_POOL"]+"/volumes/custom/"+m.Volume(i).Name, "")
	})
}
