#!/usr/bin/env bash
# The action's one step. action.yml describes the inputs.
set -euf

fail() {
  echo "::error::$1"
  exit 1
}

case $INPUT_COMMAND in
  check) args=(plan --check) ;;
  teardown) args=(kill --yes --wait) ;;
  *) fail "the input 'command' must be check or teardown" ;;
esac
[[ $INPUT_TAG$INPUT_MODELS == *[![:space:]]* ]] || fail "give the input 'tag' or 'models' (is a variable unset?)"
[[ -z $INPUT_JUNIT || $INPUT_COMMAND == check ]] || fail "the input 'junit' is only for a check"
command -v reaper >/dev/null || fail "reaper is not on the runner's PATH: install it in an earlier step"

args+=("--timeout=$INPUT_TIMEOUT" ${INPUT_TAG:+"--tag=$INPUT_TAG"} ${INPUT_MISSING_OK:+"--missing-ok=$INPUT_MISSING_OK"})
# shellcheck disable=SC2206 # it is a list, and globbing is off
models=($INPUT_MODELS)

# After "--", no word of the input can be a flag.
report() { reaper "${args[@]}" --format "$1" -- ${models[@]+"${models[@]}"}; }

# Names from the cloud reach the log, where the runner must not take them for its commands.
resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$resume"
code=0
if [[ -n $INPUT_JUNIT ]]; then
  report junit >"$INPUT_JUNIT" || code=$?
fi
report markdown >>"$GITHUB_STEP_SUMMARY" || code=$?
echo "::$resume::"

if ((code != 0)); then
  printf '\n**The %s failed with exit code %d.** See the log of its step.\n' "$INPUT_COMMAND" "$code" >>"$GITHUB_STEP_SUMMARY"
fi
exit "$code"
