# zaza deploys and tests, and reaper tears down.
name: Functional tests
on: [pull_request]

jobs:
  test:
    runs-on: self-hosted
    env:
      # In a matrix, add strategy.job-index, or one job tears down another's models.
      CI_RUN: ${{ github.run_id }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v4

      - name: Name the models after this run
        run: |
          settings=$(grep -sv '^model_name:' ~/.zaza.yaml || true)
          printf '%s\n' "$settings" "model_name: zaza-$CI_RUN-\$UUID" > ~/.zaza.yaml

      - name: Test
        run: functest-run-suite --keep-all-models

      - name: Teardown
        if: always()
        run: reaper kill "zaza-$CI_RUN-*" --missing-ok --yes --wait --timeout 4m
