# Tests that use pytest-operator, then a leak check, then a teardown that always runs.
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
        run: |
          echo "resource-tags: ci-run=$CI_RUN" > "$RUNNER_TEMP/model.yaml"
          pytest tests/integration --model-config="$RUNNER_TEMP/model.yaml" --destroy-storage

      # pytest-operator does not wait for its models to go. The check judges what is left.
      - name: Wait for Juju
        run: reaper wait --tag "ci-run=$CI_RUN" --timeout "${DESTROY_TIMEOUT:-10m}" || true

      - name: Leak check
        uses: ./.github/actions/reaper
        with:
          command: check
          tag: ci-run=${{ env.CI_RUN }}
          junit: leaks.xml

      - name: Teardown
        if: always()
        uses: ./.github/actions/reaper
        with:
          command: teardown
          tag: ci-run=${{ env.CI_RUN }}
