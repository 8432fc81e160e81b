version: "2"

run:
  timeout: 20m
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  exclusions:
    presets: [std-error-handling]
    rules:
      # The simulators and tests switch on the few cases that they stage.
      - {linters: [exhaustive], path: '(_test\.go|/sim/|/jujusim/|/cloudtest/)'}
      # The closures of a test's table share one signature.
      - {linters: [unparam], path: _test\.go, text: '\$\d+ - result'}
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    depguard:
      # Imports run one way: cmd, reaper, plan, cloud.
      rules:
        cloud-root:
          files: ["**/cloud/*.go", "!$test"]
          list-mode: strict
          allow: [$gostd]
        cloud-tree:
          files: ["**/cloud/**/*.go", "**/cloud/*.go"]
          deny:
            - {pkg: github.com/juju-reaper/reaper/plan, desc: cloud knows nothing of Juju}
            - {pkg: github.com/juju-reaper/reaper/reaper, desc: cloud knows nothing of Juju}
            - {pkg: github.com/juju-reaper/reaper/config$, desc: cloud knows nothing of the config}
        plan-is-pure:
          files: ["**/plan/*.go", "**/plan/**/*.go", "!$test"]
          deny:
            - {pkg: os, desc: plan does no I/O}
            - {pkg: net$, desc: plan does no I/O}
            - {pkg: net/http, desc: plan does no I/O}
            - {pkg: github.com/juju-reaper/reaper/cloud/, desc: plan knows no adapter}
            - {pkg: github.com/juju-reaper/reaper/reaper, desc: imports run one way}
            - {pkg: github.com/juju-reaper/reaper/config$, desc: imports run one way}
        plan-is-data:
          files: ["**/plan/*.go", "**/plan/list/*.go", "**/plan/internal/**/*.go"]
          deny:
            - {pkg: github.com/juju-reaper/reaper/plan/rules, desc: plan is data only}
            - {pkg: github.com/juju-reaper/reaper/plan/planner, desc: plan is data only}
            - {pkg: github.com/juju-reaper/reaper/plan/gate, desc: plan is data only}
        rules-and-gate:
          files: ["**/plan/rules/*.go", "**/plan/gate/*.go", "!$test"]
          deny:
            - {pkg: github.com/juju-reaper/reaper/plan/planner, desc: neither the rules nor the gate rest on the planner}
            - {pkg: github.com/juju-reaper/reaper/plan/gate, desc: the rules do not rest on the gate}
        simulation:
          files: ["**/tests/simulation/*.go"]
          deny:
            - {pkg: github.com/juju-reaper/reaper/plan/rules, desc: the judge shares no rule with what it judges}
        commands:
          files: ["!**/cmd/*.go", "!**/cmd/**/*.go"]
          deny:
            - {pkg: github.com/spf13/cobra, desc: only cmd imports cobra}
            - {pkg: charm.land/lipgloss, desc: only cmd imports lipgloss}
            - {pkg: github.com/juju-reaper/reaper/cmd, desc: imports run one way}
        adapters:
          files: ["!**/cmd/*.go", "!**/cmd/**/*.go", "!**/cloud/ec2/*.go", "!$test"]
          deny:
            - {pkg: github.com/juju-reaper/reaper/cloud/openstack, desc: only cmd builds adapters}
            - {pkg: github.com/juju-reaper/reaper/cloud/ec2, desc: only cmd builds adapters}
            - {pkg: github.com/juju-reaper/reaper/cloud/lxd, desc: only cmd builds adapters}
            - {pkg: github.com/juju-reaper/reaper/cloud/kubernetes, desc: only cmd builds adapters}
        kubernetes-sdk:
          files: ["!**/cloud/kubernetes/*.go", "!**/cloud/cloudtest/portforward.go"]
          deny:
            - {pkg: k8s.io, desc: only the adapter imports its SDK}
        kubernetes-size:
          files: ["**/cloud/kubernetes/*.go"]
          deny:
            - {pkg: k8s.io/client-go/discovery, desc: it adds 22 MB to the binary}
            - {pkg: k8s.io/client-go/kubernetes, desc: it adds 22 MB to the binary}
        openstack-sdk:
          files: ["!**/cloud/openstack/*.go"]
          deny:
            - {pkg: github.com/gophercloud, desc: only the adapter imports its SDK}
        aws-sdk:
          files: ["!**/cloud/ec2/*.go", "!**/cloud/ec2/internal/xml/*.go"]
          deny:
            - {pkg: github.com/aws, desc: only the adapter imports its SDK}

formatters:
  enable: [gofmt, goimports]
