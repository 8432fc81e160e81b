package e2e

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/juju-reaper/reaper/cloud"
)

// tampering is what a proxy does between the binary and the OpenStack lab.
type tampering struct {
	// refuse returns a status to answer with in the lab's place, or zero.
	refuse func(*http.Request) int
	// edit changes a reply, and returns its new body.
	edit func(header http.Header, body string) string
}

// throughProxy returns a world whose commands reach the lab through a proxy.
// The first element of a path there is the lab's port.
func (w *world) throughProxy(t tampering) *world {
	const lab = "http://127.0.0.1:"
	server := httptest.NewUnstartedServer(nil)
	front := "http://" + server.Listener.Addr().String() + "/"
	proxy := &httputil.ReverseProxy{
		Transport: &http.Transport{DisableKeepAlives: true},
		Rewrite: func(r *httputil.ProxyRequest) {
			port, path, _ := strings.Cut(r.In.URL.Path[1:], "/")
			r.Out.URL.Scheme, r.Out.URL.Host, r.Out.URL.Path, r.Out.Host = "http", "127.0.0.1:"+port, "/"+path, ""
			r.Out.Header.Del("Accept-Encoding")
		},
		ModifyResponse: func(reply *http.Response) error {
			defer reply.Body.Close()
			data, err := io.ReadAll(reply.Body)
			body := strings.ReplaceAll(string(data), lab, front)
			if t.edit != nil {
				body = t.edit(reply.Header, body)
			}
			reply.Header.Del("Content-Length")
			reply.Body = io.NopCloser(strings.NewReader(body))
			return err
		},
	}
	server.Config.Handler = http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if t.refuse != nil {
			if status := t.refuse(r); status != 0 {
				out.Header().Set("Retry-After", "35")
				out.WriteHeader(status)
				return
			}
		}
		proxy.ServeHTTP(out, r)
	})
	server.Start()
	w.t.Cleanup(server.Close)
	return w.withEnv("OS_AUTH_URL=" + strings.Replace(os.Getenv("OS_AUTH_URL"), lab, front, 1))
}

func (w *world) withEnv(entries ...string) *world {
	other := *w
	other.env = append(os.Environ(), entries...)
	return &other
}

func forbidding(collection string) tampering {
	return tampering{refuse: func(r *http.Request) int {
		if r.Method == http.MethodDelete && strings.Contains(r.URL.Path, collection) {
			return http.StatusForbidden
		}
		return 0
	}}
}

// behindBy shifts every time that the cloud tells, which is how a client's clock looks when it is ahead.
func behindBy(d time.Duration) tampering {
	const layout = "2006-01-02T15:04:05"
	stamp := regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d`)
	return tampering{edit: func(header http.Header, body string) string {
		header.Set("Date", time.Now().Add(-d).UTC().Format(http.TimeFormat))
		return stamp.ReplaceAllStringFunc(body, func(text string) string {
			at, _ := time.Parse(layout, text)
			return at.Add(-d).Format(layout)
		})
	}}
}

// sayYesAfter runs the binary on a terminal, does something while it asks, and returns its exit code.
func (w *world) sayYesAfter(meanwhile func(), args ...string) int {
	w.t.Helper()
	command := exec.CommandContext(w.t.Context(), "script", "-qec", cloud.Command(append([]string{w.binary}, args...)...), os.DevNull)
	keys, err := command.StdinPipe()
	w.must(err)
	screen, err := command.StdoutPipe()
	w.must(err)
	w.must(command.Start())
	var shown string
	reader := bufio.NewReader(screen)
	for !strings.HasSuffix(shown, "[y/N]") {
		more, err := reader.ReadString(']')
		if shown += more; err != nil {
			w.t.Fatalf("it did not ask:\n%s", shown)
		}
	}
	meanwhile()
	_, err = io.WriteString(keys, "y\n")
	w.must(err)
	rest, _ := io.ReadAll(reader)
	w.t.Logf("%s%s", shown, rest)
	_ = command.Wait() // the exit code tells
	return command.ProcessState.ExitCode()
}

func (w *world) awaitStatus(ref cloud.Ref, status string) {
	w.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(time.Second) {
		if slices.ContainsFunc(w.Resources(), func(r cloud.Resource) bool { return r.Ref() == ref && r.Status == status }) {
			return
		}
	}
	w.t.Fatalf("%s never became %s", ref, status)
}
