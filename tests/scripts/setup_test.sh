#!/usr/bin/env bash
# Runs scripts/setup on a pretended system: its PATH holds only the stand-ins made here.
set -euo pipefail
setup=$(dirname "$(realpath "$0")")/../../scripts/setup
system=$(mktemp -d)
trap 'rm -r "$system"' EXIT
ln -s "$(command -v env)" "$system"

# stand_in BODY NAME...
stand_in() {
    for name in "${@:2}"; do
        printf '#!/bin/sh\n%s\n' "$1" >"$system/$name"
        chmod +x "$system/$name"
    done
}

# expect PURPOSE STATUS PATTERN
expect() {
    local output status=0
    output=$(PATH=$system "$BASH" "$setup" "$1" 2>&1) || status=$?
    # shellcheck disable=SC2053 # The pattern is a glob.
    if [[ $status != "$2" || $output != $3 ]]; then
        printf 'setup %s: expected status %s and "%s", got %s and:\n%s\n' "$@" "$status" "$output"
        exit 1
    fi
}

# Without apt the packages are named, and those for figures alone do not stop a run.
expect run 3 'Please install*CMake*libgsl-dev*gnuplot*'
stand_in true cc make cmake
stand_in "echo $system" pkg-config
touch "$system/libgiognutls.so"
expect run 0 '*gnuplot*Going on*'
stand_in 'echo present' gnuplot fc-list python3 jsonschema mandoc dpkg-shlibdeps file mpirun openssl
expect run 0 ''
expect test 3 '*memcached*redis-server*prometheus*'

# With apt it speaks first, and turns off only a server that it has installed itself.
# shellcheck disable=SC2016 # The stand-in expands these.
stand_in 'echo "${0##*/} $*" >&2' apt-get invoke-rc.d update-rc.d redis-server
stand_in 'exec "$@"' sudo
expect test 0 'Installing with apt-get: memcached prometheus*install*memcached stop*d disable*'\
'prometheus stop*s disable*exporter stop*exporter disable'
stand_in true prometheus prometheus-redis-exporter
stand_in false apt-get
expect test 3 '*As root, run: apt-get install memcached'
expect nonsense 2 'Usage*'
