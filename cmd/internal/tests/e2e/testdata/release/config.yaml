Protect: keep-*, owner=qa
older_than: 2h
include: [ghosts, stuck]
settle: 10ms
targets:
  ci: &ci
    cloud: openstack
    region: RegionOne
    no-juju: yes
  nightly:
    <<: *ci
    account: 012345678901
    ttl: 1w
    match: "zaza-*"
