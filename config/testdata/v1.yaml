# Every key of the config format. Files like this one must keep loading.
protect: ["prod-*", "owner=qa"]
older-than: 2h
max-instances: 50
metrics-file: /var/lib/reaper/reaper.prom
save: plans/last.json
target: all
wait: true
timeout: 20m
settle: 5s
concurrency: 4
format: json
check: true
quiet: true
verbose: true
debug: true
targets:
  shared:
    os-cloud: shared
    account: 5e52c4bb25954dbe8ce78e65a10e0b8d
    controller: [lab]
    include: [ghosts, stuck]
    protect: keep-me
  ci: {profile: qa, account: "012345678901", region: all, ttl: 1w, match: "zaza-*", no-juju: true}
  borrowed:
    cloud: openstack
    juju-credential: shared/alice
    region: [one, two]
    record: status.json
    keep-storage: true
    missing-ok: true
    max-instances: 7
