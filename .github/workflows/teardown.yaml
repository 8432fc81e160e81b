# Removes, by hand, the models of a run whose runner died before its teardown.
name: Tear down a run
on:
  workflow_dispatch:
    inputs:
      run:
        description: The CI_RUN that the models are tagged with
        required: true

permissions:
  contents: read

jobs:
  teardown:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4

      - uses: ./.github/actions/reaper
        with:
          command: teardown
          tag: ci-run=${{ inputs.run }}
          timeout: 15m
