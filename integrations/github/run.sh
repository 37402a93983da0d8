#!/usr/bin/env bash
# The script of action.yml. The inputs come as environment variables, so that the shell never takes them for code.
set -euo pipefail

has_commit() {
  git rev-parse --quiet --verify --end-of-options "$1^{commit}" >/dev/null
}

# What a pull request is to be compared with. The event's base may be ahead of the branch, or behind the merge commit.
base_of_event() {
  local base=$KRM_PROPAGATE_ACTION_EVENT_BASE parents
  # From the commit itself, since a shallow clone hides its parents from rev-parse.
  read -r -d '' -a parents < <(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p') || true
  if [[ ${#parents[@]} -eq 2 && ${parents[1]} == "$KRM_PROPAGATE_ACTION_EVENT_HEAD" ]]; then
    echo "${parents[0]}"
  else
    git merge-base "$base" HEAD 2>/dev/null || echo "$base"
  fi
}

base=$KRM_PROPAGATE_ACTION_BASE
if [[ $base == auto ]]; then
  base=none
  if [[ -n $KRM_PROPAGATE_ACTION_EVENT_BASE ]]; then base=$(base_of_event); fi
fi

command=(check)
if [[ $base != none ]]; then
  # actions/checkout fetches one commit. A whole clone must not be made shallow.
  if ! has_commit "$base"; then
    fetch=(git fetch --quiet --no-tags)
    if [[ $(git rev-parse --is-shallow-repository) == true ]]; then fetch+=(--depth=1); fi
    if ! "${fetch[@]}" --end-of-options origin "${base#origin/}"; then
      echo "::error title=krm-propagate::The base revision could not be fetched. Give actions/checkout 'fetch-depth: 0'."
      exit 2
    fi
    has_commit "$base" || base=$(git rev-parse FETCH_HEAD)
  fi
  command=(diff --base "$base")
fi

command+=(--format github --summary "$GITHUB_STEP_SUMMARY")
read -r -d '' -a args <<<"$KRM_PROPAGATE_ACTION_ARGS" || true
if [[ ${#args[@]} -gt 0 ]]; then command+=("${args[@]}"); fi
command+=(--)
while read -r path; do
  if [[ -n $path ]]; then command+=("$path"); fi
done <<<"${KRM_PROPAGATE_ACTION_PATHS:-.}"

exec node "$GITHUB_ACTION_PATH/dist/krm-propagate.cjs" "${command[@]}"
