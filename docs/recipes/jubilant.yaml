# Tests that use pytest-jubilant, then a leak check, then a teardown that always runs.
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

      - name: Test
        run: pytest tests/integration --juju-model "jubilant-$CI_RUN"

      - name: Leak check
        uses: ./.github/actions/reaper
        with:
          command: check
          models: jubilant-${{ env.CI_RUN }}-*
          missing-ok: true
          junit: leaks.xml

      - name: Teardown
        if: always()
        uses: ./.github/actions/reaper
        with:
          command: teardown
          models: jubilant-${{ env.CI_RUN }}-*
          missing-ok: true
