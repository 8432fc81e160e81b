format: 1
purpose: kill
created: "2026-03-14T12:00:00Z"
selected: true
options:
  include: {}
scopes:
  - target: shared
    cloud: openstack
    account: "5e52c4bb25954dbe8ce78e65a10e0b8d"
    region: RegionOne
    account_name: qa
    other:
      resources: 0
      instances: 0
controllers:
  - name: lab
    uuid: a51146d3-8077-ff99-2eba-84cf1d5e9b24
    version: "3.6.4"
    answered: true
    complete: true
models: []
resources: []
findings: []
refusals: []
errors: []
warnings: []
