version: 2
project_name: reaper

before:
  hooks:
    - go test ./cmd -count=1 -run TestManPages -man ../man

builds:
  - main: ./cmd/reaper
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w
      - -X github.com/juju-reaper/reaper/cmd.version={{ .Version }}
      - -X github.com/juju-reaper/reaper/cmd.commit={{ .FullCommit }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - completions/*
      - docs
      - man/*.1

checksum:
  name_template: checksums.txt

nfpms:
  - package_name: reaper
    description: Forced teardown and orphan reaping after Juju, on OpenStack, EC2, LXD and Kubernetes.
    maintainer: reaper
    section: admin
    formats: [deb, rpm]
    bindir: /usr/bin
    recommends: [ca-certificates]
    # There are no install scripts, so the timer stays off until someone enables it.
    contents:
      - {src: completions/reaper.bash, dst: /usr/share/bash-completion/completions/reaper}
      - {src: completions/reaper.fish, dst: /usr/share/fish/vendor_completions.d/reaper.fish}
      - {src: completions/_reaper, dst: /usr/share/zsh/vendor-completions/_reaper, packager: deb}
      - {src: completions/_reaper, dst: /usr/share/zsh/site-functions/_reaper, packager: rpm}
      - {src: man/*.1, dst: /usr/share/man/man1/}
      - {src: docs/deploy/reaper-sweep.service, dst: /usr/lib/systemd/system/reaper-sweep.service}
      - {src: docs/deploy/reaper-sweep.timer, dst: /usr/lib/systemd/system/reaper-sweep.timer}
      - {src: README.md, dst: /usr/share/doc/reaper/README.md}
      - {src: docs, dst: /usr/share/doc/reaper/docs, type: tree}

# The image is made only when KO_DOCKER_REPO says where to push it.
kos:
  - disable: '{{ not (isEnvSet "KO_DOCKER_REPO") }}'
    repositories: [registry.example.com/reaper]
    base_image: gcr.io/distroless/static-debian12
    platforms: [linux/amd64, linux/arm64]
    tags: ["{{ .Version }}"]
    bare: true
    sbom: none
    user: "65534"
    creation_time: "{{ .CommitTimestamp }}"

changelog:
  disable: true

release:
  disable: true
