#!/usr/bin/env bash
# Installs a build in a scratch folder, then uses it as an ordinary user in an empty one.
# Usage: install_test.sh BUILD_FOLDER prefix|deb
set -euo pipefail
here=$(dirname "$(realpath "$0")")
checkout=$(realpath "$here/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
chmod 755 "$scratch"
prefix=$scratch/usr

# expect PATTERN COMMAND...
expect() {
    local output
    # shellcheck disable=SC2053 # The pattern is a glob.
    if ! output=$("${@:2}" 2>&1) || [[ $output != $1 ]]; then
        printf '%s: expected success and "%s", got:\n%s\n' "${*:2}" "$1" "$output"
        exit 1
    fi
}

as_user() {
    local drop=()
    ((EUID != 0)) || drop=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    "${drop[@]}" env -i HOME="$PWD" PATH="$prefix/bin:$PATH" LANG=C.UTF-8 "$@"
}

# What Tab offers after `cachequake LINE`, by way of the installed script.
tab() {
    # shellcheck disable=SC2016 # The inner shell expands these.
    as_user COMP_LINE="cachequake $1" COMP_POINT=999 bash -c \
        'compopt() { :; }; source "$0"; _cachequake cachequake "$1"; echo "${COMPREPLY[*]}"' \
        "$prefix/share/bash-completion/completions/cachequake" "${1##*[ =]}"
}

if [[ $2 == deb ]]; then
    expect '*generated*' cpack --config "$1/CPackConfig.cmake" -B "$scratch/package"
    expect '*gnuplot*glib-networking*libcurl4*libcsv*libglib*libgsl*libhiredis*libjansson*libmd*libsqlite3*libyaml*' \
        dpkg-deb --field "$scratch"/package/*.deb Depends
    dpkg-deb --extract "$scratch"/package/*.deb "$scratch"
else
    (umask 022 && cmake --install "$1" --prefix "$prefix" --strip >/dev/null)
fi
mkdir -m 777 "$scratch/home"
cd "$scratch/home"

if grep -rlF -e "$checkout/scenarios" -e "$checkout/sim" -e "$(realpath "$1")/" "$prefix"; then
    echo "These files point back at the checkout."
    exit 1
fi

as_user cachequake init failover >failover.yaml
expect '*promotion_ms*' as_user cachequake run failover.yaml --set run.replications=20
expect '*.png' find results -name '*.png' -size +5k
expect '*PFAIL*' as_user cachequake explain results/failover.sqlite --slowest
expect '*points to simulate*' \
    as_user cachequake check "$prefix/share/cachequake/scenarios/mirror-law.yaml"

page=$prefix/share/man/man1/cachequake.1.gz
expect '' mandoc -T lint -W error "$page"
expect '*run*SCENARIO*--set*PATH=VALUE*place*--servers*LIST*' mandoc -T html "$page"
expect '*cluster-node-timeout*' cat "$prefix/share/cachequake/scenario.schema.json"

expect 'explain' tab 'expla'
expect '--no-plot' tab 'run x.yaml --no-p'
expect 'mirror-law' tab 'init mirror-l'
expect 'table csv json' tab 'check --format '
expect 'ketama ketama-unweighted' tab 'place --scheme=k'
expect 'memcached.' tab 'run --set memc'
expect 'redis.cluster-node-timeout=' tab 'run --set redis.cluster-node-t'
expect 'valkey-9.0 valkey-9.1' tab 'run --set redis.version=valkey-9.'
expect '' tab 'run --db '

pc_file=$(find "$prefix" -name cachequake.pc)
read -ra flags < <(PKG_CONFIG_PATH=${pc_file%/*} pkg-config --cflags --libs cachequake)
cc -std=c99 -Wall -Wextra -Wpedantic -Werror "$here/application.c" "${flags[@]}" -o application
expect 'slot 12182, server 192.0.2.2:11211, mirror 1' \
    as_user LD_LIBRARY_PATH="${pc_file%/*}/.." ./application
