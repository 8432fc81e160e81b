//go:build mutation

// Package mutation breaks each condition of plan/rules and plan/gate in turn, and prints
// those that no unit test misses. It compiles once, with every mutant behind a switch.
//
//	go test -tags mutation ./cmd/internal/tests/mutation -v -timeout 1h -files 'gate/|decide'
package mutation

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	files  = flag.String("files", "", "run only the mutants whose file:line matches this regular expression")
	tested = flag.String("tested", "plan/rules,plan/gate,plan/planner", "the packages whose tests are run")
)

// unitTest is one top-level test, with the mutants that change a value in it.
type unitTest struct {
	binary, dir, name string
	took              time.Duration
	reaches           map[string]bool
}

func TestMutants(t *testing.T) {
	t.Chdir("../../../..")
	overlay, mutants := writeOverlay(t)
	var tests []unitTest
	for dir := range strings.SplitSeq(*tested, ",") {
		tests = append(tests, buildAndTrace(t, overlay, dir)...)
	}
	slices.SortFunc(tests, func(a, b unitTest) int { return cmp.Compare(a.took, b.took) })

	chosen := regexp.MustCompile(*files)
	mutants = slices.DeleteFunc(mutants, func(m mutant) bool { return !chosen.MatchString(m.at.String()) })
	survivors := 0
	for _, m := range mutants {
		if !slices.ContainsFunc(tests, func(u unitTest) bool { return u.kills(m) }) {
			survivors++
			fmt.Println(m)
		}
	}
	fmt.Printf("%d mutants, %d killed, %d survived\n", len(mutants), len(mutants)-survivors, survivors)
}

func writeOverlay(t *testing.T) (overlay string, mutants []mutant) {
	scratch := t.TempDir()
	write := func(text string) string {
		f, err := os.CreateTemp(scratch, "")
		must(t, err)
		_, err = f.WriteString(text)
		must(t, cmp.Or(err, f.Close()))
		return f.Name()
	}
	replace := map[string]string{}
	for _, dir := range []string{"plan/rules", "plan/gate"} {
		replace[dir+"/mutants.go"] = write("package " + path.Base(dir) + switches)
		names, err := filepath.Glob(dir + "/*.go")
		must(t, err)
		for _, name := range names {
			if strings.HasSuffix(name, "_test.go") {
				continue
			}
			source, err := os.ReadFile(name)
			must(t, err)
			var rewritten string
			rewritten, mutants, err = rewrite(name, string(source), mutants)
			must(t, err)
			replace[name] = write(rewritten)
		}
	}
	text, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	must(t, err)
	return write(string(text)), mutants
}

// buildAndTrace runs each test of a package with no mutant on.
func buildAndTrace(t *testing.T, overlay, dir string) (tests []unitTest) {
	scratch := t.TempDir()
	binary, trace := filepath.Join(scratch, "test"), filepath.Join(scratch, "reached")
	t.Setenv("MUTANTS_REACHED", trace)
	must(t, os.WriteFile(trace, nil, 0o600))
	if out, err := exec.Command("go", "test", "-c", "-vet=off", "-overlay", overlay, "-o", binary, "./"+dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	names, err := exec.Command(binary, "-test.list", "^Test").Output()
	must(t, err)
	for name := range strings.FieldsSeq(string(names)) {
		u := unitTest{binary: binary, dir: dir, name: name, reaches: map[string]bool{}}
		must(t, os.WriteFile(trace, nil, 0o600))
		start := time.Now()
		if out, err := u.run(0, time.Minute); err != nil {
			t.Fatalf("%s fails with no mutant: %v\n%s", name, err, out)
		}
		u.took = time.Since(start)
		reached, err := os.ReadFile(trace)
		must(t, err)
		for id := range strings.FieldsSeq(string(reached)) {
			u.reaches[id] = true
		}
		tests = append(tests, u)
	}
	return tests
}

// kills counts a test that panics or does not end as one that fails.
func (u unitTest) kills(m mutant) bool {
	if !u.reaches[fmt.Sprint(m.id)] {
		return false
	}
	limit, start := 3*time.Second+10*u.took, time.Now()
	_, err := u.run(m.id, limit)
	if time.Since(start) >= limit {
		fmt.Println("killed by the time limit, which a busy machine can reach too:", m)
	}
	return err != nil
}

func (u unitTest) run(id int, limit time.Duration) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, u.binary, "-test.failfast", "-test.run", "^"+u.name+"$")
	cmd.Dir = u.dir
	cmd.Env = append(os.Environ(), fmt.Sprint("MUTANT=", id), "RAPID_SEED=1", "RAPID_NOFAILFILE=true", "RAPID_SHRINKTIME=0s")
	return cmd.CombinedOutput()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
