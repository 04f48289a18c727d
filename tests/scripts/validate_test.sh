#!/usr/bin/env bash
# scripts/validate on saved trials and on bad input. The argument is the simulator.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
simulator=$1
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

expect() {
    local wanted=$1 pattern=$2 status=0
    shift 2
    "$root/scripts/validate" "$@" --simulator "$simulator" --output "$work" >"$work/said" 2>&1 ||
        status=$?
    if ((status != wanted)) || ! grep -qE -- "$pattern" "$work/said"; then
        echo "validate $*: expected status $wanted and /$pattern/, got $status:"
        cat "$work/said"
        exit 1
    fi
}

grep -E '^server|,3,1,1000,crash,' "$root/tests/data/redis/validate.csv" >"$work/some.csv"
expect 0 '\| 40 \| promotion_ms \| 2383 \(2302 to 2464\) \| 2[34].* \| [-+][0-3]\.[0-9]%' \
    --replot "$work/some.csv"
grep -q 'redis-7.0.15 3x1 T=1000 crash' "$work/validation.svg"

grep -E '^server|,3000,crash,.*,(glide|jedis),' "$root/tests/data/redis/clients.csv" >"$work/client.csv"
expect 0 'request_error_rate: 2 of 2 error intervals hold 0' --replot "$work/client.csv"

expect 0 'snapshots \| 40 \| lost_writes \| 1212 .* \| 1[12].* \| [-+][0-9]\.[0-9]%' \
    --replot "$root/tests/data/redis/restart.csv"
expect 0 'unrecovered_share: 12 of 12' --replot "$root/tests/data/redis/overflow.csv"
grep -E '^server|,1,1,.000,tilt,' "$root/tests/data/redis/sentinel.csv" >"$work/tilt.csv"
expect 0 'unrecovered_share: 2 of 2' --replot "$work/tilt.csv"
grep -E '^server|,partition,' "$root/tests/data/redis/sentinel_losses.csv" >"$work/cut.csv"
expect 0 'partition \| 16 \| lost_writes .* \| [-+][0-6]\.[0-9]%' --replot "$work/cut.csv"
expect 2 'Sentinel has 1' --case sentinel --layouts 3x1
expect 2 'must beat the timeout' --case restart --timeouts 1000

head -n 3 "$work/some.csv" >"$work/few.csv"
expect 2 'gather more' --replot "$work/few.csv"
expect 2 'line 1: not the columns' --replot "$root/CMakeLists.txt"
expect 2 'at least 3 shards' --layouts 2x1
expect 3 'give --server' --server "$work/absent"
expect 3 'the server exited' --server false --clusters 1

flaps=$root/tests/data/memcached/trials.csv
grep -E '^client|^twemproxy,refusal' "$flaps" >"$work/flaps.csv"
expect 0 'stale_read_rate \| 9\.71 \| (9|10)\..* \| [-+][0-9]% ' memcached --replot "$work/flaps.csv"
head -n 3 "$flaps" >"$work/few.csv"
expect 2 'gather more' memcached --replot "$work/few.csv"
expect 2 'line 1: not the columns' memcached --replot "$root/CMakeLists.txt"
expect 3 'give --library' memcached --clients mirrored --library "$work/absent"
expect 3 'give --server' memcached --server "$work/absent"
expect 2 'need each other' --case clients
expect 3 'cannot run' --case clients --probe jedis "$work/absent"
