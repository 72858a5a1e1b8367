#!/usr/bin/env bats
# The slips of a first use: each message says what would work.
# shellcheck disable=SC2016  # the probes' syntax
load helper
load json_helper

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    ln -s "$FIXTURES/x86_64/vmlinux" .
    echo vfs_read >probes.txt
}

# says STATUS TEXT ARGS...
says() {
    xr "$1" "${@:3}"
    stderr_has "$2"
}

@test "a first word that is no file" {
    says 2 'the nearest command is check' chek -f probes.txt vmlinux
    says 2 'the nearest command is funcs' functions vmlinux
    says 2 'the nearest command is where' wehre vmlinux vfs_read
    says 2 'write --version' version
    says 2 'if vmlinux is the TARGET, it comes first' vfs_read vmlinux
    says 2 'if vmlinux is the TARGET, it comes first' vars vfs_read vmlinux
    says 2 'and then the SPEC' vfs_read
    says 2 'and then the POINT' vars vfs_read
    says 2 'vmlinuz: cannot open' vmlinuz vfs_read
    says 2 'vmlinuz: cannot open' vmlinuz -f probes.txt
    says 2 'vmlinuz: cannot open' lint vmlinuz probes.txt
    says 2 'lines.ko: cannot open' lines.ko vfs_read
    ln -s vmlinux chek
    xr 0 chek vfs_read
}

@test "an option that does not exist" {
    says 2 'the nearest is --format' vmlinux --fromat=json vfs_read
    says 2 'write --format json' vmlinux --json vfs_read
    says 2 'write --format junit' check --junit -f probes.txt vmlinux
    for option in --or --son --basline --; do
        xr 2 vmlinux "$option=x" vfs_read
        stderr_lacks ';'
    done
}

@test "an operand of the wrong kind" {
    says 2 '-D SPEC' check vmlinux vfs_read
    says 2 'pipe it to xresolve lint TARGET -' lint vmlinux 'p:a vfs_read'
    says 1 "try '*vfs*'" funcs vmlinux vfs
    for glob in 'nonesuch*' nonesuch; do
        xr 1 funcs vmlinux "$glob"
        stderr_lacks try
    done
    says 2 'without arguments or a filter' vars vmlinux 'vfs_read if count > 4'
}

@test "where takes no source line, and no offset in another file" {
    cp "$FIXTURES/manual/server" server-1.0
    offset=$("$XRESOLVE" server-1.0 handle_request | sed 's/.*://')
    for place in kernel/fs.c:5 fs.c:5 vfs_read:5; do
        says 1 'this is a source line' where vmlinux "$place"
    done
    text=$(llvm-readelf-19 -lW vmlinux | awk '$1 == "LOAD" && / E / { print $2; exit }')
    says 1 'give that binary as the target' where vmlinux "/bin/server:$text"
    says 1 'this is a source line' where server-1.0 "src/server.c:$offset"
    says 1 'add --target-path /bin/client' where server-1.0 "/bin/client:$offset"
    output_is
    for words in "/bin/server:$offset" "/bin/client:$offset --target-path /bin/client"; do
        # shellcheck disable=SC2086
        xr 0 where server-1.0 $words
        output_has handle_request
    done
    json 0 where server-1.0 "p:a/b /bin/server:$offset(0x10)"
    query_is '.places[].symbol' handle_request
}

@test "a function of a module that was not given" {
    says 1 'no module was searched; --with adds' vmlinux demo_ioctl
    for words in vfs_raed "nonesuch --with $FIXTURES/x86_64/demo.ko"; do
        # shellcheck disable=SC2086
        xr 1 vmlinux $words
        stderr_lacks 'no module was searched'
    done
}

@test "a sysroot that is no folder" {
    says 2 'rootsf: there is no such folder' vmlinux --sysroot rootsf vfs_read
    says 2 'probes.txt: there is no such folder' check -f probes.txt --sysroot probes.txt vmlinux
}

@test "a function under the name of the wrong module" {
    says 1 'demo has no function vfs_read, but vmlinux has; write vfs_read' vmlinux --with "$FIXTURES/x86_64/demo.ko" demo:vfs_read
    says 1 'write demo:demo_read' vmlinux --with "$FIXTURES/x86_64/demo.ko" vmlinux:demo_read
    rm vmlinux
    build_kernel_with_event
    says 1 'no module loop is among the files; add the module' vmlinux loop:lo_ioctl
    says 1 'for the function, write eprobe_dyn_event_create' vmlinux loop:eprobe_dyn_event_create
    for spec in sched:nonesuch tracepoint:loop:lo_ioctl; do
        says 1 'there is no event' vmlinux "$spec"
        stderr_lacks 'among the files'
    done
}

@test "vars takes an event, as a spec does" {
    rm vmlinux
    build_kernel_with_event
    for point in sched:sched_nap tracepoint:sched:sched_nap; do
        json 0 vars vmlinux "$point"
        query_is '.sites[].variables[] | "\(.type) \(.name)"' 'char[5] comm' 'long state' 'unsigned short prio'
    done
    says 1 'near names: sched:sched_nap' vars vmlinux sched:sched_nab
}

@test "a line of the file, given as a function's" {
    declared=$(grep -n '^noinline long vfs_read' "$ROOT/fixtures/kernel/fs.c" | cut -d: -f1)
    says 1 'that line of its file is vfs_read:5' vmlinux "vfs_read:$((declared + 5))"
}

@test "the syntax of C or of another tracer" {
    says 1 'with no brackets' vmlinux 'vfs_read(file, count)'
    says 1 'is written 0xffffffff81000010' vmlinux ffffffff81000010
    says 1 'with no comma' vmlinux 'vfs_read file, count'
    says 1 'the result is $retval' vmlinux 'vfs_read%return retval'
    says 1 'arg0 is $arg1' vmlinux 'vfs_read arg0'
}

@test "a command or a file among the specs" {
    says 1 'xresolve funcs TARGET [GLOB]' vmlinux funcs
    says 1 'needs -f before it' vmlinux probes.txt
}

@test "an argument that the shell cut off is not taken for a function" {
    echo 'int count(void) { return 1; } int tab(void) { return 2; } int take(int fd, int count) { return fd + count; }' >a.c
    x86_64-linux-gnu-gcc -g -nostdlib -static -e take a.c -o program
    says 1 "count is a parameter of take; to record it, quote the spec as one word: 'take count'; to probe" program take count
    output_lacks count
    says 1 "'take fd n=count'" program take fd n=count
    output_lacks /n
    says 1 "'take fd count if fd > 2'" program 'take fd if fd > 2' count
    for words in 'ta* count' 'take nonesuch count' 'take if count == 1'; do
        read -ra words <<<"$words"
        xr 1 program "${words[@]}"
        output_lacks /count
    done
    stderr_has "part of a filter; quote the spec as one word: 'take if ...'"
    xr 0 program count take
    output_has /count
    printf '%s\n' take count >list
    xr 0 program -f list
    output_has /count
}

@test "nor is one that no function resembles" {
    says 1 "'vfs_read file->f_flags'" vmlinux vfs_read 'file->f_flags'
    says 1 "'vfs_read file->MEMBER'" vmlinux vfs_read file-
    says 1 "'vfs_read%return \$retval'" vmlinux vfs_read%return '$retval'
    says 1 'ret is a variable of vfs_read' vmlinux vfs_read:5 ret
    says 1 "no function 'count'" vmlinux nonesuch count
    rm vmlinux
    build_kernel_with_event
    says 1 'prio is a field of' vmlinux tracepoint:sched:sched_nap prio
}
