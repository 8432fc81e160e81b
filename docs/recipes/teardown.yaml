# Tests on a shared controller, then a leak check, then a teardown that always runs.
name: Integration tests
on: [pull_request]

jobs:
  test:
    runs-on: self-hosted
    env:
      # In a matrix, add strategy.job-index, or one job tears down another's models.
      CI_RUN: ${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v4

      # The tests add each model with --config "resource-tags=ci-run=$CI_RUN".
      - name: Test
        run: ./run-tests

      - name: Leak check
        run: reaper plan --tag "ci-run=$CI_RUN" --check --format markdown >> "$GITHUB_STEP_SUMMARY"

      - name: Teardown
        if: always()
        run: reaper kill --tag "ci-run=$CI_RUN" --yes --wait --timeout 4m
