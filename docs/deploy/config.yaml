# A sweep of two projects. Preview it with: reaper plan --target all
protect: ["prod-*"]
targets:
  # Only what controller lab proves to be orphaned.
  shared:
    os-cloud: shared
    account: 5e52c4bb25954dbe8ce78e65a10e0b8d
    controller: lab
  # The same, and test models that are still alive after eight hours.
  ci:
    os-cloud: ci
    account: 0b7d31f6c2a84e59b1d4f08a93c6e727
    controller: ci
    ttl: 8h
    match: "zaza-*"
