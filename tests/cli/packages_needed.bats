# scripts/install-packages and `make deb`, on a made-up dpkg database with an apt that only takes notes.
load helper

# database [NAME...]: every package of packages.txt is installed, but for these.
database() {
    mkdir -p dpkg bin
    local package
    for package in $(sed -E '/^#/d; s/^\S+//' "$ROOT/scripts/packages.txt" | tr -s ' ' '\n' | sort -u); do
        [[ " $* " == *" $package "* ]] || record "$package" "install ok installed"
    done
    printf '#!/bin/sh\necho "$*" >>asked\n' >bin/apt-get
    printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
    chmod +x bin/*
    export DPKG_ADMINDIR=$PWD/dpkg PATH=$PWD/bin:$PATH
}

# record NAME STATUS [PROVIDES]
record() {
    printf 'Package: %s\nStatus: %s\nVersion: 1\nArchitecture: all\nMaintainer: x\nDescription: x\n%b\n' \
        "$1" "$2" "${3:+Provides: $3\\n}" >>dpkg/status
}

needs_dpkg() {
    command -v dpkg-query >/dev/null || skip "this system has no dpkg"
}

@test "only what is missing is installed" {
    needs_dpkg
    database jq bats
    record bats "deinstall ok config-files"
    run -0 "$ROOT/scripts/install-packages" build test
    grep -x -- '.* install .* --no-install-recommends bats jq' asked
}

@test "a package that another provides is not asked for" {
    needs_dpkg
    database g++-x86-64-linux-gnu
    record g++ "install ok installed" "c++-compiler, g++-x86-64-linux-gnu (= 4:12.2.0-3)"
    run -0 "$ROOT/scripts/install-packages" build test
    output_is ""
    [[ ! -e asked ]]
}

@test "make deb names the packages that it lacks, and installs none" {
    needs_dpkg
    database dpkg-dev libdw-dev
    run -2 make -s -C "$ROOT" deb
    [[ $output == *"missing: dpkg-dev libdw-dev"*"scripts/install-packages build deb"* ]]
    [[ ! -e asked ]]
}
