package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/juju-reaper/reaper/cloud"
	"github.com/juju-reaper/reaper/cloud/cloudtest"
	"github.com/juju-reaper/reaper/cmd/internal/tests/check"
	"github.com/juju-reaper/reaper/plan"
	"github.com/juju-reaper/reaper/reaper/juju/jujusim"
)

func TestLabWhatIsRescuedAfterTheLookStays(t *testing.T) {
	for _, way := range []string{"saved plan", "prompt", "journal"} {
		t.Run(way, func(t *testing.T) {
			lab := cloudtest.OpenStackLab(t)
			w := onLab(t, lab)
			shop := w.model("shop")
			server := shop.instance(0)
			port := w.portNamedAfter(server)
			stranger := w.add(cloud.Port, "vip")
			rescue := func() {
				// Nova accepts a detach at once, and carries it out later.
				w.awaitStatus(port, "ACTIVE")
				lab.Send(http.MethodDelete, server, "/os-interface/"+port.ID, "")
				w.awaitStatus(port, "DOWN")
				lab.Send(http.MethodPut, port, "", `{"port":{"name":"mine"}}`)
			}
			switch way {
			case "saved plan":
				saved, own := w.file("plan.json", ""), shop.port("abcd1234")
				w.run(0, "plan", "shop", "--save", saved)
				rescue()
				edited := strings.ReplaceAll(check.Read(t, saved), own.ID, stranger.ID)
				w.run(4, "kill", "--plan", w.file("edited.json", edited), "--yes", "--wait")
			case "prompt":
				kept, unseen := shop.volume(0, tag("reaper-keep", "yes")), cloud.Ref{}
				if code := w.sayYesAfter(func() {
					rescue()
					lab.Send(http.MethodDelete, kept, "/metadata/reaper-keep", "")
					unseen = shop.volume(1)
				}, "kill", "shop", "--wait"); code != 4 {
					t.Errorf("exit %d, want 4", code)
				}
				w.wantStanding(kept, unseen)
			case "journal":
				w.throughProxy(forbidding("/servers/")).run(4, "kill", "shop", "--yes", "--wait")
				rescue()
				w.run(0, "kill", "shop", "--yes", "--wait")
			}
			w.wantGone(server)
			w.wantStanding(port, stranger)
		})
	}
}

func TestLabProtectionThatComesDuringARetryHolds(t *testing.T) {
	lab := cloudtest.OpenStackLab(t)
	w := onLab(t, lab)
	shop, blog := w.model("shop"), w.model("blog")
	tagged, holder, doomed := shop.instance(0), shop.instance(1), blog.machine(0)
	w.controller(jujusim.Options{}).AddModel(blog.record)

	var disk, late cloud.Ref
	protect := sync.OnceFunc(func() {
		lab.Send(http.MethodPut, tagged, "/tags/reaper-keep", "")
		disk = w.add(cloud.Volume, "data", tag("reaper-keep", "yes"), link(cloud.DiesWith, holder))
		late = blog.volume(0, tag("reaper-keep", "yes"))
	})
	var throttled sync.Map
	w.throughProxy(tampering{refuse: func(r *http.Request) int {
		if _, again := throttled.LoadOrStore(r.Method+r.URL.Path, true); again || r.Method != http.MethodDelete {
			return 0
		}
		go protect()
		return http.StatusTooManyRequests
	}}).run(4, "kill", shop.uuid, blog.uuid, "--yes", "--wait")
	protect()
	w.wantGone(doomed)
	w.wantStanding(tagged, holder, disk, late)
}

func TestLabTheSecondOfTwoKillsSeesWhatTheFirstLeft(t *testing.T) {
	w := onLab(t, cloudtest.OpenStackLab(t))
	shop := w.model("shop")
	server := shop.instance(0)
	port := w.portNamedAfter(server)
	first := w.throughProxy(forbidding("/ports/"))
	var firstCode int
	overtake := sync.OnceFunc(func() { firstCode = first.exec(t.Context(), "kill", shop.uuid, "--yes", "--wait").code })
	w.throughProxy(tampering{refuse: func(r *http.Request) int {
		if r.Method == http.MethodGet {
			overtake()
		}
		return 0
	}}).run(0, "kill", shop.uuid, "--yes", "--wait")
	if overtake(); firstCode != 4 {
		t.Errorf("the first kill gave exit %d, want 4", firstCode)
	}
	w.wantGone(server, port)
}

func TestLabWhatCannotBeReadIsNotNothing(t *testing.T) {
	w := onLab(t, cloudtest.OpenStackLab(t))
	shop := w.model("shop")
	server := shop.instance(0)
	kept, loose := w.add(cloud.Volume, "data", tag("reaper-keep", "yes"), link(cloud.DiesWith, server)), shop.volume(0)
	cinder := regexp.MustCompile(`\{"endpoints": \[[^\]]*\][^{}]*"type": "volumev3"[^{}]*\}`)
	withCinder := func(edits ...string) *world {
		return w.throughProxy(tampering{edit: func(_ http.Header, body string) string {
			return cinder.ReplaceAllStringFunc(body, strings.NewReplacer(edits...).Replace)
		}})
	}
	for _, edits := range [][]string{{"RegionOne", "Elsewhere"}, {"volume", "other", "cinder", "other"}} {
		wantText(t, withCinder(edits...).run(1, "kill", shop.uuid, "--yes", "--wait").stderr, "Cinder")
		w.wantStanding(server, kept, loose)
	}
	withCinder("RegionOne", "regionone").run(4, "kill", shop.uuid, "--yes", "--wait")
	w.wantGone(loose)
	w.wantStanding(server, kept)

	other := w.model("blog").volume(0)
	w.must(os.WriteFile(filepath.Join(journalFolder(), "newer.jsonl"), []byte(`{"format":99,"event":"run"}`+"\n"), 0o600))
	wantText(t, w.run(1, "kill", "blog", "--yes", "--wait").stderr, "newer reaper")
	w.wantStanding(other)
}

func TestLabProtectionFailsClosed(t *testing.T) {
	lab := cloudtest.OpenStackLab(t)
	w := onLab(t, lab)
	server := w.model("prod-db").instance(0, tag("owner", "qa"))
	port := w.portNamedAfter(server)
	lab.Send(http.MethodPut, server, "/tags", `{"tags":["team=db","team=qa"]}`)
	for _, written := range []string{"\n  -prod-*", "stage-* prod-*", "|\n  stage-*\n  prod-*", "owner = qa", "PROD-*", `'"prod-*"'`, "team=db", "team=qa"} {
		if r := w.exec(t.Context(), "kill", "prod-db", "--yes", "--config", w.file("config.yaml", "protect: "+written)); r.code != 3 && r.code != 4 {
			t.Fatalf("protect: %s gave exit %d\n%s%s", written, r.code, r.stdout, r.stderr)
		}
	}
	wantText(t, w.run(0, "plan", "prod-db", "--protect", "prdo-*").stderr, "prdo-*")
	w.throughProxy(behindBy(3*time.Hour)).run(0, "sweep", "--yes", "--no-juju", "--account", w.account, "--ttl", "2h", "--match", "*")
	w.throughProxy(behindBy(3*time.Hour)).run(0, "sweep", "--yes", "--older-than", "2h", "--dead-controller", labUUID)
	w.wantStanding(server, port)

	// A protected part keeps its instance, and stays the model's when someone else deletes that.
	uuid := w.model("prod-db").uuid
	w.run(4, "kill", uuid, "--yes", "--wait", "--protect", port.ID)
	w.wantStanding(server, port)
}

func TestLabAProtectedPartIsStillLeftOnceItsInstanceHasGone(t *testing.T) {
	w := onLab(t, cloudtest.OpenStackLab(t))
	shop := w.model("shop")
	server := shop.instance(0)
	port := w.portNamedAfter(server)
	w.throughProxy(forbidding("/ports/")).run(4, "kill", shop.uuid, "--yes", "--wait")
	w.run(4, "kill", shop.uuid, "--yes", "--wait", "--protect", port.ID)
	w.run(4, "kill", shop.uuid, "--yes", "--wait", "--protect", port.ID)
	w.wantGone(server)
	w.wantStanding(port)
}

func TestLabSelectorsThatMissSaySo(t *testing.T) {
	lab := cloudtest.OpenStackLab(t)
	w := onLab(t, lab)
	shop := w.model("shop")
	server := shop.instance(0)
	name := "juju-" + shop.suffix() + "-shop-0"
	for selector, want := range map[string]string{otherUUID: otherUUID, server.ID: "shop", name: "shop", "shpo": "shpo", "--tag=run=1": "run=1"} {
		wantText(t, w.exec(t.Context(), "kill", selector, "--yes", "--wait", "-q").stderr, want)
	}
	wantText(t, w.exec(t.Context(), "kill", "nobody/*", "--yes").stderr, "nobody")
	wantText(t, w.run(1, "kill", "shop", "--include", "ghosts", "--yes").stderr, "reaper sweep shop --include ghosts")
	w.wantStanding(server)

	record := w.file("status.json", fmt.Sprintf(`{"model":{"name":"shop"},"machines":{"0":{"instance-id":%q,"hostname":%q}}}`, server.ID, name))
	identity := w.file("model.json", fmt.Sprintf(`{"shop":{"name":"admin/shop","short-name":"shop","model-uuid":%q,"life":"alive"}}`, shop.uuid))
	lab.Send(http.MethodPut, server, "/metadata", `{"metadata":{}}`)
	lab.Send(http.MethodPut, server, "", `{"server":{"name":"reused"}}`)
	w.run(0, "kill", "shop", "--record", record, "--record", identity, "--yes", "--wait").wantItem(server, plan.ReasonNotOwned, plan.Kept)
	w.exec(t.Context(), "kill", "shop", "--record", record, "--record", identity, "--yes", "--wait", "--account", w.account)
	w.wantStanding(server)

	shop.volume(0)
	w.run(0, "kill", shop.uuid, "--yes", "--wait")
	lookAlike := w.add(cloud.Volume, "juju-"+shop.suffix()+"-shop-volume-3")
	r := w.exec(t.Context(), "plan", shop.uuid, "--check", "-q")
	if wantText(t, r.stdout+r.stderr, lookAlike.ID, "check failed"); r.code != 2 {
		t.Errorf("exit %d, want 2", r.code)
	}
}

func TestLabWhatIsTheUsersStays(t *testing.T) {
	lab := cloudtest.OpenStackLab(t)
	w := onLab(t, lab)
	shop := w.model("shop")
	server, copied := shop.instance(0), tag("juju-model-uuid", shop.uuid)
	own := w.add(cloud.Port, "my-frontend", link(cloud.BoundTo, server))
	address, loose := w.add(cloud.Address, "", link(cloud.AssociatedWith, own)), w.add(cloud.Address, "", copied)
	parent, sub := shop.port("abcd1234"), w.add(cloud.Port, "")
	trunk := w.add(cloud.Trunk, "vlans", link(cloud.ParentPort, parent), link(cloud.SubPort, sub))
	lab.Bind(parent, server)
	volume := shop.volume(0)
	snapshot := w.add(cloud.Snapshot, "backup", copied, link(cloud.Pins, volume))

	w.run(4, "kill", "shop", "--yes", "--wait").item(sub)
	w.wantGone(server, parent, trunk)
	w.wantStanding(own, address, loose, volume, snapshot)
	w.run(0, "kill", "shop", "--yes", "--wait", "--keep-storage", "--include", "snapshots")
	w.wantStanding(own, address, loose, volume, snapshot)
}

func TestLabARegionsOwnProjectIsUsed(t *testing.T) {
	usual, regional := cloudtest.OpenStackLab(t), cloudtest.OpenStackLab(t)
	namesake := onLab(t, usual)
	stays := namesake.model("shop", "namesake").volume(0)
	w := onLab(t, regional)
	goes := w.model("shop").volume(0)
	auth := func(lab *cloudtest.Lab) string {
		env := lab.Env()
		return fmt.Sprintf("{auth_url: '%s', username: %s, password: '%s', project_name: %s}", env["OS_AUTH_URL"], env["OS_USERNAME"], env["OS_PASSWORD"], env["OS_PROJECT_NAME"])
	}
	cloudtest.Isolate(t, map[string]string{"OS_CLIENT_CONFIG_FILE": w.file("clouds.yaml",
		"clouds: {lab: {auth: "+auth(usual)+", regions: [{name: RegionOne, values: {auth: "+auth(regional)+"}}]}}")})
	w.run(0, "kill", "shop", "--yes", "--wait")
	w.wantGone(goes)
	namesake.wantStanding(stays)
}

func TestLabWhatWaitingWillNotFreeIsNamedAtOnce(t *testing.T) {
	lab := cloudtest.OpenStackLab(t)
	w := onLab(t, lab)
	shop := w.model("shop")
	promised, migrating, plain := shop.volume(0), shop.volume(1), shop.volume(2)
	lab.SetStatus(promised, "awaiting-transfer")
	lab.SetStatus(migrating, "maintenance")
	r := w.run(4, "kill", "shop", "--yes", "--wait")
	wantText(t, r.wantItem(promised, plan.ReasonManaged, plan.Kept).Detail, "awaiting-transfer")
	wantText(t, r.wantItem(migrating, plan.ReasonManaged, plan.Kept).Detail, "maintenance")
	w.wantGone(plain)

	blog := w.model("blog")
	stale := blog.volume(0)
	lab.Attach(stale.ID, vanishedServer.ID)
	cloudtest.Isolate(t, lab.ApplicationCredentialEnv())
	item := w.run(4, "kill", "blog", "--yes", "--wait", "--timeout", "3m").item(stale)
	if wantText(t, item.Detail+item.Command, "application credential", "volume attachment delete"); item.Outcome != plan.Blocked {
		t.Errorf("the volume is %+v", item)
	}
	cloudtest.Isolate(t, lab.Env())
	w.run(0, "kill", "blog", "--yes", "--wait")
	w.wantGone(stale)
}

func TestLabMotoWhatIsRescuedOrTheUsersStays(t *testing.T) {
	for _, way := range []string{"saved plan", "prompt"} {
		t.Run(way, func(t *testing.T) {
			moto := cloudtest.MotoLab(t)
			w := onLab(t, moto)
			shop := w.model("shop")
			instance, holder, copied := shop.instance(0), shop.instance(1), tag("juju-model-uuid", shop.uuid)
			disk, kept := w.add(cloud.Volume, "root"), cloud.Ref{}
			send := moto.(interface{ Send(string, ...string) }).Send
			setDeleteOnTermination := func(value string) {
				send("ModifyInstanceAttribute", "InstanceId", instance.ID, "BlockDeviceMapping.1.DeviceName", "/dev/xvda", "BlockDeviceMapping.1.Ebs.DeleteOnTermination", value)
			}
			send("AttachVolume", "VolumeId", disk.ID, "InstanceId", instance.ID, "Device", "/dev/xvda")
			setDeleteOnTermination("true")
			snapshot, address := w.add(cloud.Snapshot, "backup", copied, link(cloud.CopyOf, shop.volume(0))), w.add(cloud.Address, "", copied)
			rescue := func() {
				setDeleteOnTermination("false")
				kept = w.add(cloud.Volume, "ledger", tag("reaper-keep", "yes"), link(cloud.DiesWith, holder))
			}
			if way == "saved plan" {
				saved := w.file("plan.json", "")
				w.run(0, "plan", "shop", "--save", saved)
				rescue()
				w.run(4, "kill", "--plan", saved, "--yes", "--wait")
			} else if code := w.sayYesAfter(rescue, "kill", "shop", "--wait"); code != 4 {
				t.Errorf("exit %d, want 4", code)
			}
			w.wantGone(instance)
			w.wantStanding(disk, holder, kept, snapshot, address)
		})
	}
}

func TestLabMotoJujuIsNotToldWhileItWouldTakeAStranger(t *testing.T) {
	w := onLab(t, cloudtest.MotoLab(t))
	shop := w.model("shop").deploy(1)
	stranger := w.add(cloud.Instance, "bastion", link(cloud.MemberOf, shop.first(cloud.SecurityGroup)))
	controller := w.controller(jujusim.Options{Version: "2.9.47"})
	controller.AddModel(shop.record)
	w.run(4, "kill", "shop", "--yes", "--wait")
	w.wantGone(shop.first(cloud.Instance))
	w.wantStanding(stranger)
	wantNoJujuChange(t, controller)
}
