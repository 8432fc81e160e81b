package kubernetes

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/juju-reaper/reaper/config/text"
)

const maxKubeconfigBytes = 16 << 20

func kubeconfigPaths() []string {
	if list := os.Getenv("KUBECONFIG"); list != "" {
		return slices.DeleteFunc(filepath.SplitList(list), func(path string) bool { return path == "" })
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	return []string{filepath.Join(home, ".kube", "config")}
}

// hasKubeconfig is true of one that is named and missing, or that may be hidden: reading it then says why.
func hasKubeconfig() bool {
	return os.Getenv("KUBECONFIG") != "" || slices.ContainsFunc(kubeconfigPaths(), mayExist)
}

func mayExist(path string) bool {
	found, err := text.Exists(path)
	return found || err != nil
}

// loadKubeconfig merges the files as kubectl does: one that is missing is passed over, and the first to give a name wins.
func loadKubeconfig(paths []string, context string) (login, error) {
	present := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !mayExist(path) })
	if len(present) == 0 {
		return login{}, fmt.Errorf("KUBECONFIG names no file that exists (%s): set it to a kubeconfig's path", quotedPaths(paths))
	}
	merged := api.NewConfig()
	for _, path := range slices.Backward(present) {
		file, err := readKubeconfig(path)
		if err != nil {
			return login{}, err
		}
		maps.Copy(merged.Clusters, file.Clusters)
		maps.Copy(merged.AuthInfos, file.AuthInfos)
		maps.Copy(merged.Contexts, file.Contexts)
		merged.CurrentContext = cmp.Or(file.CurrentContext, merged.CurrentContext)
	}
	return chooseContext(merged, cmp.Or(context, merged.CurrentContext), strings.Join(present, ", "))
}

// quotedPaths leaves out a kubeconfig's own text, plain or in base64, which CI jobs put in KUBECONFIG by mistake.
func quotedPaths(paths []string) string {
	const longest = 200
	list := strings.Join(paths, ", ")
	if len(list) > longest || strings.ContainsAny(list, "\n{") {
		return "it may hold a file's content"
	}
	return list
}

// readKubeconfig quotes no parser's error, since those quote the file.
func readKubeconfig(path string) (*api.Config, error) {
	content, err := text.ReadFile(path, maxKubeconfigBytes)
	if err != nil && quotedPaths([]string{path}) != path {
		return nil, errors.New("KUBECONFIG names no file that can be read (it may hold a file's content): set it to a kubeconfig's path")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the kubeconfig: %w", err)
	}
	if _, err := text.ParseYAML(content); err != nil {
		return nil, fmt.Errorf("%s: %w; mend it, or set KUBECONFIG to another file", path, err)
	}
	file, err := clientcmd.Load(content)
	if err != nil {
		return nil, fmt.Errorf("%s is not a kubeconfig, or a value in it is damaged: `kubectl config view` says which", path)
	}
	// A relative path in a file starts from that file's folder.
	for _, cluster := range file.Clusters {
		cluster.LocationOfOrigin = path
	}
	for _, user := range file.AuthInfos {
		user.LocationOfOrigin = path
	}
	return file, clientcmd.ResolveLocalPaths(file)
}

func chooseContext(config *api.Config, name, files string) (login, error) {
	if len(config.Contexts) == 0 {
		return login{}, fmt.Errorf("%s has no context: set KUBECONFIG to another file", files)
	}
	if name == "" {
		return login{}, fmt.Errorf("%s has no current context: choose among %s with --kube-context", files, contextNames(config))
	}
	context, found := config.Contexts[name]
	if !found {
		return login{}, fmt.Errorf("%s has no context %q: choose among %s with --kube-context", files, name, contextNames(config))
	}
	l := login{source: fmt.Sprintf("context %q of %s", name, files)}
	cluster, found := config.Clusters[context.Cluster]
	if !found {
		return login{}, fmt.Errorf("%s names the cluster %q, which is not there: mend it with `kubectl config set-context`", l.source, context.Cluster)
	}
	l.cluster = *cluster
	if context.AuthInfo == "" { // as behind `kubectl proxy`
		return l, nil
	}
	user, found := config.AuthInfos[context.AuthInfo]
	if !found {
		return login{}, fmt.Errorf("%s names the user %q, which is not there: mend it with `kubectl config set-context`", l.source, context.AuthInfo)
	}
	l.user = *user
	return l, nil
}

func contextNames(config *api.Config) string {
	const most = 20
	var names []string
	for _, name := range slices.Sorted(maps.Keys(config.Contexts)) {
		if len(names) == most {
			names = append(names, "...")
			break
		}
		names = append(names, fmt.Sprintf("%q", name))
	}
	return strings.Join(names, ", ")
}

// usable returns the user as reaper signs in with it, or says why it cannot.
func usable(user api.AuthInfo) (api.AuthInfo, error) {
	// Renewing an OIDC token may spend the refresh token. reaper stores no new one, and would leave kubectl signed out.
	if provider := user.AuthProvider; provider != nil {
		user.AuthProvider = nil
		user.Token = provider.Config["id-token"]
		if user.Token == "" {
			return user, fmt.Errorf("its auth-provider %q has no id-token: run kubectl once, or change to an exec plugin", provider.Name)
		}
	}
	// client-go would quote a file name that cannot be opened, and a key is easily pasted in its place.
	for _, file := range []struct{ key, path string }{{"client-key", user.ClientKey}, {"tokenFile", user.TokenFile}} {
		if file.path == "" {
			continue
		}
		if _, err := os.Stat(file.path); err != nil {
			return user, fmt.Errorf("its %s is not the path of a file that can be read", file.key)
		}
	}
	user.Token = strings.TrimSpace(user.Token)
	if strings.ContainsAny(user.Token, "\r\n") {
		return user, errors.New("its token is broken over several lines")
	}
	if user.Exec == nil || user.Exec.Command == "" {
		return user, nil
	}
	if _, err := exec.LookPath(user.Exec.Command); err != nil {
		return user, fmt.Errorf("its exec plugin %q cannot be run: install it, or put it on PATH", user.Exec.Command)
	}
	return user, nil
}
