# A controller for this run alone, removed with all its models whatever happens.
name: Integration tests
on: [pull_request]

jobs:
  test:
    runs-on: self-hosted
    env:
      # In a matrix, add strategy.job-index, or one job tears down another's controller.
      CI_RUN: ${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v4

      - name: Bootstrap
        run: juju bootstrap mycloud "ci-$CI_RUN" --config "resource-tags=ci-run=$CI_RUN"

      - name: Test
        run: JUJU_CONTROLLER="ci-$CI_RUN" ./run-tests

      - name: Teardown
        if: always()
        run: |
          kill_all() { reaper kill -c "ci-$CI_RUN" --all-models --kill-controller --yes --wait --timeout 4m "$@"; }
          # Exit 1 may mean that the controller has died. It is this run's alone, so nobody else needs its word.
          kill_all || { code=$?; [ "$code" = 1 ] || exit "$code"; kill_all --no-juju; }
          juju unregister --no-prompt "ci-$CI_RUN"
