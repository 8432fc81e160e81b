name: reaper
description: >-
  Check a run's Juju models for leaks, or tear them down, and write the report to the job summary.
  The runner needs reaper on its PATH. Other settings come from REAPER_* variables.

inputs:
  command:
    description: "check: fail if anything of the models is left. teardown: delete them, without asking."
    required: true
  tag:
    description: Select each model with KEY=VALUE on a resource or in its config.
  models:
    description: Or select by names, UUIDs or globs, with spaces or line breaks between them.
  missing-ok:
    description: With true, accept a model that is not found, even beside unexplained leftovers.
  timeout:
    description: When to give up. GitHub ends a cancelled job after five minutes.
    default: 4m
  junit:
    description: For a check, also write a JUnit report to this file.

runs:
  using: composite
  steps:
    # On a cancel, the runner judges a running step by its own condition, and not by its caller's.
    - if: always()
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/run.sh"
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_TAG: ${{ inputs.tag }}
        INPUT_MODELS: ${{ inputs.models }}
        INPUT_MISSING_OK: ${{ inputs.missing-ok }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_JUNIT: ${{ inputs.junit }}
