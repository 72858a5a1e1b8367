#!/usr/bin/env bats
# The shared library under programs: typed results, input from memory, and a program of the first release.
# shellcheck disable=SC2016  # jq's and the probes' syntax
load helper
load json_helper

K=$FIXTURES/x86_64
GCC=$FIXTURES/source/gcc-5/vmlinux
PROGRAMS=$ROOT/tests/cli/programs
LIBRARY=${XR_BUILD:-$ROOT/build}

compile() {
    local cc
    read -ra cc <<<"${CC:-cc} ${CFLAGS:-} ${LDFLAGS:-}"
    "${cc[@]}" -Wall -Wextra -Werror "$@"
}

setup_file() {
    compile -idirafter "$ROOT/resolver" "$PROGRAMS/typed.c" "$LIBRARY/libxresolve.so.0" -Wl,-rpath,"$LIBRARY" \
        -o "$BATS_FILE_TMPDIR/typed"
}

# typed STATUS ARGS...: glibc overwrites what is freed, so a result that borrows from its target shows.
typed() {
    MALLOC_PERTURB_=35 run "-$1" run_built "$BATS_FILE_TMPDIR/typed" "${@:2}"
    printf '%s\n' "$output" >typed.out
}

# rows KINDS [FIELDS]: of the last run.
rows() {
    grep -aE "^($1)\|" typed.out | cut -d'|' -f"${2:-1-}"
}

# rows_are KINDS FIELDS LINE...
rows_are() {
    assert_equal "$(rows "$1" "$2")" "$(printf '%s\n' "${@:3}")"
}

# rows_of_json KINDS FILTER: the filter makes the same rows, as arrays, of the last output.
rows_of_json() {
    assert_equal "$(rows "$1")" "$(jq -r "$2"' | map(if . == true then 1 elif . == false then 0 else . // "-" end |
        tostring) | join("|")' <<<"$output")"
}

@test "a definition has its event, kind, place, filter and typed arguments" {
    typed 0 resolve "$K/vmlinux" <<<$'io:got=vfs_read count file if count > 4\nvfs_write%return $retval'
    rows_are definition 3- 'kprobe_events|io/got|kprobe|0|count > 4' 'kprobe_events|probe/vfs_write__return|kprobe|1|-'
    rows_are probed 2-6 'vfs_read+0|-|vfs_read|0|0' 'vfs_write+0|-|vfs_write|0|0'
    # The psABI has the third argument in rdx, and the first in rdi.
    assert_equal "$(rows arg 2-4,6 | head -n 2)" $'count|count|%dx|unsigned long\nfile|file|%di|struct file *'
    typed 0 resolve "$K/demo.ko" <<<demo_read
    rows_are probed 2-6 'demo:demo_read+0|demo|demo_read|0|0'
}

@test "a uprobe's offset is objdump's, and events of other kinds say which they are" {
    program=$FIXTURES/user/x86_64/whole/libknown.so
    offset=$(x86_64-linux-gnu-objdump -dF "$program" | sed -n 's/.* <known_add> (File Offset: \(.*\)):/\1/p')
    TARGET_PATH=/lib/known.so typed 0 resolve "$program" <<<known_add
    rows_are definition 3,5 'uprobe_events|uprobe'
    rows_are probed 4,5 "/lib/known.so|$((offset))"
    build_kernel_with_event
    typed 0 resolve vmlinux <<<tracepoint:sched:sched_nap
    rows_are definition 3,5 'dynamic_events|eprobe'
    rows_are probed 4,7 'sched_nap|sched'
    llvm-objcopy-19 -N eprobe_dyn_event_create vmlinux
    typed 0 resolve vmlinux <<<tracepoint:sched:sched_nap
    rows_are definition 2-5 'sched:sched_nap|set_event|sched/sched_nap|static'
}

@test "specs and their sites are those of the JSON, failures too" {
    printf '%s\n' both both%return '? nonesuch' 'nonesuch || plain' plainn 'plain nonesuch' 'plain:x:y' everywhere%return \
        cloned >memory
    typed 1 resolve "$GCC" <memory
    assert_equal "$(rows spec | sed 's/||//' | cut -d'|' -f6,7 | xargs)" \
        'ok|0 ok|1 missing|0 ok|0 missing|1 missing|1 invalid|1 refused|1 ok|0'
    rows_are gap 2 partly-inlined
    json 1 "$GCC" -f memory
    rows_of_json 'spec|suggestion|note|gap|site' '.specs[] |
        ["spec", .spec, "\(.list):\(.line)", .optional, .chosen, .status, .failed, .detail],
        (.suggestions[] | ["suggestion", .]), (.notes[] | ["note", .]), (.gaps[] | ["gap", .status, .detail]),
        (.sites[] | ["site", .definition, .symbol, "\(.file // "-"):\(.line // 0)", .kind == "inlined", .verdict, .reason,
            .detail, .args_problem])'
    xr 1 "$GCC" -f memory
    rows_are definition 2 "$output"
}

@test "each missing member has its suggestions, in a spec and in a finding" {
    for command in "resolve $K/vmlinux" "check $K/vmlinux $K/vmlinux"; do
        # shellcheck disable=SC2086
        typed 1 $command <<<'vfs_read file->flags file->i_ino'
        rows_are 'member|path' 2- 'struct file|flags' f_flags 'struct file|i_ino' 'f_inode->i_ino'
    done
}

@test "a refused site has its verdict and reason, and no definition" {
    typed 1 resolve "$K/vmlinux" <<<vfs_caches_init
    rows_are site 2,3,6,7 '-|vfs_caches_init|reject|not-text'
    rows_are 'definition|spec' 1,6 'spec|refused'
}

@test "with a format there is its text too, and only the definitions that it carries" {
    typed 1 resolve "$K/vmlinux" text <<<$'vfs_read count if count > 4\nvfs_write'
    assert_equal "${lines[0]}" 'p:probe/vfs_write vfs_write+0'
    rows_are spec 6,7 'ok|1' 'ok|0'
    rows_are site 2 - 'p:probe/vfs_write vfs_write+0'
    rows_are definition 2 'p:probe/vfs_write vfs_write+0'
    typed 0 resolve "$K/vmlinux" <<<vfs_write
    [[ ${lines[0]} == spec\|* ]]
}

@test "a list in memory is read as a file is" {
    printf '\xef\xbb\xbfvfs_read\r\n\r\n# comment\r\nvfs_write' >list
    typed 0 resolve "$K/vmlinux" <list
    rows_are spec 2,3 'vfs_read|memory:1' 'vfs_write|memory:4'
    typed 0 resolve "$K/vmlinux" < <(gzip <list)
    rows_are spec 2 vfs_read vfs_write
    typed 0 resolve "$K/vmlinux" </dev/null
    output_is
    typed 2 resolve "$K/vmlinux" < <(printf 'vfs_read\0')
    output_has 'memory: this holds NUL bytes'
}

@test "lint takes lines from memory, and gives their verdicts" {
    printf '%s\n%s\n%s' 'p:a vfs_read' '  p:b vfs_read x=%nonesuch' 'p:c nonesuch' >lines
    typed 1 lint "$K/vmlinux" <lines
    rows_are lint 2,3,6,7 '1|0|accept|-' '2|18|reject|syntax' '3|5|reject|not-found'
    json 1 lint "$K/vmlinux" lines
    rows_of_json lint '.lines[] | ["lint", .line, .column // 0, .text, .failed, .verdict, .reason, .detail]'
    typed 0 lint "$K/vmlinux" </dev/null
    output_is
}

@test "findings are those of the JSON report, with their changes and suggestions" {
    cp "$ROOT/tests/cli/data/drift.txt" memory
    typed 1 check "$FIXTURES"/check/{new,old}/vmlinux <memory
    rows suggestion | grep -x 'suggestion|security_map_initialize'
    rows change | grep -q .
    json 1 check -f memory --baseline "$FIXTURES"/check/{old,new}/vmlinux
    rows_of_json 'finding|change|suggestion' '.targets[] | .label as $target | .specs[] | . as $spec | .findings[] |
        ["finding", $target, $spec.spec, "\($spec.list):\(.line)", .status, .failed, .detail],
        (.changes[] | ["change", .what, .old, .new]), ($spec.renames[] | ["suggestion", .name])'
}

@test "where's frames are llvm-symbolizer's, and a place that fails keeps its turn" {
    mapfile -t addresses < <(addresses_in "$GCC" plain 4 64)
    typed 0 where "$GCC" "${addresses[@]}" </dev/null
    rows_are place 7 "${addresses[@]}"
    assert_equal "$(rows frame 2-4 | sed -E 's/\|.*\|0$//; s,\|.*/, ,; s/\|/ /')" "$(symbolized "$GCC" "${addresses[@]}")"
    rows frame 5 | grep -qx 1
    typed 1 where "$K/demo.ko" demo_rad demo_read+0 </dev/null
    rows_are place 2-7 'demo_rad|unknown-symbol|-|-+0|0|0x0' 'demo_read+0|-|demo|demo_read+0|0|0x0'
    rows_are suggestion 2 demo_read
}

@test "a decoder gives each line with its places, frames and values" {
    size=$(llvm-nm-19 -n "$K/vmlinux" | awk '$3 == "vfs_read" { start = $1; getline; print "0x" $1 " - 0x" start }')
    printf '%s\n' text " ? vfs_read+0x5/$(printf '0x%x' $((size)))" 'vfs_read__return: (vfs_write+0x5 <- vfs_read) r=-22' >log
    typed 0 decode "$K/vmlinux" 'vfs_read%return r=$retval' <log
    assert_equal "$(rows line 5-)" "$(<log)"
    rows_are line 2-3 '1|-' '2|-' '3|vfs_read__return'
    rows_are value 2,3,5 'r|-22|0'
    rows value 4 | grep EINVAL
    assert_equal "$(rows place 5,8 | head -n 1)" 'vfs_read+5|0'
    rows_are holds 2 "$(rows place 2)"
    json 0 decode "$K/vmlinux" log
    rows_of_json frame '.places[].frames[] | ["frame", .function, .file, .line, .inlined]'
}

@test "an event's fields lie where the compiler put them" {
    build_kernel_with_event
    typed 0 events vmlinux </dev/null
    rows_are event 2- 'sched|sched_nap|-|1'
    assert_equal "$(rows field 2-4 | tr '|' ' ')" "$(record_layout)"
    assert_equal "$(rows field 5,6 | tail -n 3)" $'char[5]|1\nlong|1\nunsigned short|0'
}

@test "a program that was built for release 0.1 runs on this library" {
    # It is linked with a stand-in for that release, so that it asks for the symbols and versions of then.
    mkdir old
    grep -oP '^\w.*?\b\Kxr_\w+(?=\()' "$PROGRAMS/release-0.1/xresolve.h" | sort >functions
    sed 's/.*/void &(void) {}/' functions >stubs.c
    echo 'XRESOLVE_0.1 { global: xr_*; };' >versions
    compile -shared -fPIC stubs.c -Wl,-soname,libxresolve.so.0,--version-script,versions -o old/libxresolve.so.0
    compile -I "$PROGRAMS/release-0.1" "$PROGRAMS/old_program.c" old/libxresolve.so.0 -Wl,-rpath,"$LIBRARY" -o program
    assert_equal "$(nm -D program | sed -n 's/.* U \(.*\)@XRESOLVE_0\.1$/\1/p' | sort)" "$(<functions)"

    echo 'vfs_read count' >list
    echo 'p:a vfs_read' >lines
    run -0 run_built ./program "$K/vmlinux" list lines
    assert_equal "$(grep -oP '^status \K\d' <<<"$output" | xargs)" '1 1 0 0 0 0 0 0'
    for row in '^p:old/vfs_read vfs_read\+0 count=%dx:' "^error: nonesuch: no function" '^missing.board' '^1 accept' \
        '^vfs_write$' '^ +3 .*rw_verify_area' $'unsigned long\tcount$' '^vfs_read\+0 at 0x' '^arch: +x86_64$'; do
        output_matches "$row"
    done
}
