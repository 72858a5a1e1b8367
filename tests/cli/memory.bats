#!/usr/bin/env bats
# A failed allocation, wherever it comes, gives the right output or a clean error that leaves an earlier -o file whole.
# shellcheck disable=SC2016  # $params and $vars are probe syntax
load helper

K=$FIXTURES/x86_64

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    [[ -z ${XR_EMULATOR:-} ]] || skip "a preloaded library would enter the emulator, not xresolve"
    if nm "$XRESOLVE" | grep -E '__[at]san_init'; then skip "the sanitizer must be the one to replace malloc"; fi
    cc -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Wall -Wextra -Werror -shared -fPIC "$ROOT/tests/cli/failing_malloc.c" \
        -o failing_malloc.so
}

# sweep STRIDE ARGS...
sweep() {
    "$ROOT/tests/cli/fail_each_allocation.py" "$PWD/failing_malloc.so" "$1" "$XRESOLVE" "${@:2}"
}

@test "the main job, with arguments from DWARF and a depfile" {
    sweep 1 -j 1 --depfile rules "$K/vmlinux" 'vfs_read file->f_flags count' 'rw_verify_area $vars' 'vfs_write:3 $vars'
}

@test "a compressed module, on several threads" {
    xz <"$K/demo.ko" >demo.ko.xz
    sweep 1 -j 2 demo.ko.xz 'demo_read $params'
}

@test "a program whose debug file is found" {
    sweep 1 "$FIXTURES/user/x86_64-gnu/split/pie" 'scale $vars'
}

@test "decode, with frames and values" {
    echo 'vfs_read file file->f_flags' >list
    printf '%s\n' ' [<ffffffff81000010>]' 'vfs_read: (vfs_read+0x0) file=0x0 f_flags=0x1' >log
    sweep 1 decode -j 1 --format json -f list "$K/vmlinux" log
}

@test "listings as JSON" {
    sweep 1 where -j 1 --format json "$K/vmlinux" vfs_read+8 vfs_rad
    sweep 1 lines -j 1 --format json "$K/vmlinux" vfs_read:0-2
}

@test "check, with line tables and a JSON report" {
    echo sock_close:5 >list
    sweep 1 check -j 1 --format json -f list --baseline "$FIXTURES"/check/{old,new}/vmlinux
}

@test "check, with every kind of drift from a saved report" {
    # jansson's parser drops a character if its buffer cannot grow just once, and nothing shows that.
    FAIL_ONWARD=1 sweep 29 check -j 1 --format json -f "$ROOT/tests/cli/data/drift.txt" \
        --baseline "$ROOT/tests/cli/data/drift-version-1.json" "$FIXTURES/check/new/vmlinux"
}
