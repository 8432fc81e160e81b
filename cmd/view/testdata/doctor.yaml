checks:
  - name: config
    result: ok
    detail: "/etc/reaper/config.yaml"
  - name: clock
    result: warn
    detail: "4m ahead of the cloud"
    cure: "set the clock, since ages are counted from it"
  - name: "controller lab"
    result: fail
    detail: "bob is not a superuser, so the list of models that the controller gives may be partial"
    cure: "juju grant bob superuser"
