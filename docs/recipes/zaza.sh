#!/usr/bin/env bash
# Has zaza deploy and test, and reaper tear down. Arguments go to functest-run-suite.
# Usage: CI_RUN=4711 zaza.sh --smoke
set -eu
: "${CI_RUN:?set it to an id that no other run has}"

trap 'reaper kill "zaza-$CI_RUN-*" --missing-ok --yes --wait --timeout 4m' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

settings=$(grep -sv '^model_name:' ~/.zaza.yaml || true)
printf '%s\n' "$settings" "model_name: zaza-$CI_RUN-\$UUID" > ~/.zaza.yaml
functest-run-suite --keep-all-models "$@"
