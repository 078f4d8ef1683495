#!/usr/bin/env bash
# Times the re-ranking of cached cases by a user's rule, at one and ten times their number, against one `dafny verify`
# of a ten-line file.
#
#   bench/rerank.sh                 24 copies of bench/cases, which makes 504 cases, on the recorded cache/
#   bench/rerank.sh SUITE CACHE     a suite of your own, after `faultline bench SUITE --technique cntm --cache CACHE`
#
# The copies of a case share their cache entries, but each is read, parsed and ranked on its own. It needs GNU time.
# FAULTLINE names a binary to use in place of a release build.
set -euo pipefail

project=$(cd "$(dirname "$0")/.." && pwd)
case $# in
  0) suite=$project/bench/cases cache=$project/cache copies=24 ;;
  2) suite=$1 cache=$2 copies=1 ;;
  *) echo "usage: $0 [SUITE CACHE]" >&2; exit 2 ;;
esac
if [ -z "${FAULTLINE:-}" ]; then
  cargo build --release --quiet --manifest-path "$project/Cargo.toml"
  FAULTLINE=${CARGO_TARGET_DIR:-$project/target}/release/faultline
fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$cache/." "$scratch/cache"

cat > "$scratch/mine.dl" <<'RULES'
import "analysis/paths.dl";
import "analysis/nesting.dl";
relation Suspect(member: Member, node: Node, score: Float, order: Int);
Suspect(m, n, f / all + 0.1 * d, order) <- PathFrequency(m, n, f, order), Depth(n, d), let all = count Path(_, m);
rank Suspect by score desc, order asc;
RULES

# Prints a row with the median time of three runs of a command, and the highest peak of memory.
measure() {
  local label=$1
  shift
  : > "$scratch/times"
  for _ in 1 2 3; do
    command time -a -o "$scratch/times" -f '%e %M' "$@" > "$scratch/output" 2>&1 || { cat "$scratch/output" >&2; exit 1; }
  done
  sort -n "$scratch/times" | awk -v label="$label" '
    NR == 2 { seconds = $1 }
    $2 > peak { peak = $2 }
    END { printf "%-36s %7.2f s %7.0f MB\n", label, seconds, peak * 1024 / 1e6 }'
}

printf '%-36s %9s %10s\n' '' median memory
cases=$(($(grep -c . "$suite/cases.tsv") - 1))
suites=()
for count in "$copies" $((copies * 10)); do
  while [ "${#suites[@]}" -lt "$count" ]; do
    copy=$scratch/suite${#suites[@]}
    cp -R "$suite/." "$copy"
    chmod -R u+w "$copy"
    suites+=("$copy")
  done
  measure "re-ranking $((cases * count)) cases" \
    "$FAULTLINE" bench "${suites[@]}" --offline --cache "$scratch/cache" --rules "$scratch/mine.dl"
done
if command -v dafny > /dev/null; then
  measure 'dafny verify of ten lines' dafny verify "$project/bench/cases/fixed/tally.dfy"
else
  echo 'Dafny is not on PATH, so there is nothing to compare with'
fi
