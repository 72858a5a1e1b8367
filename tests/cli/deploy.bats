#!/usr/bin/env bats
# The formats of the main job. Scripts run against a mock /proc and /sys alone: see on_mock.
# shellcheck disable=SC2016  # specs hold dollar signs
load helper

KERNEL=$FIXTURES/x86_64/vmlinux
TRACING=root/sys/kernel/tracing

# save_notes ELF PATH
save_notes() {
    mkdir -p "${2%/*}"
    python3 - "$(readelf -n "$1" | awk '/Build ID/ { print $NF }')" >"$2" <<'END'
import struct, sys
id = bytes.fromhex(sys.argv[1])
sys.stdout.buffer.write(struct.pack("<III4s", 4, len(id), 3, b"GNU") + id)
END
}

# The script writes to the kernel through a bare `cat`, so a stand-in for cat can play the kernel.
mock_kernel() {
    mkdir -p $TRACING/{events,instances} root/proc bin
    touch $TRACING/{kprobe_events,uprobe_events,error_log}
    echo 1 >$TRACING/tracing_on
    save_notes "${1:-$KERNEL}" root/sys/kernel/notes
    cat >bin/cat <<END
#!/bin/bash
if (( \$# )) || [[ \$(readlink /proc/\$\$/fd/1) != *probe_events ]]; then exec /bin/cat "\$@"; fi
read -r line
event=\${line#*:} event=\${event%% *}
cd "$PWD/$TRACING"
case \$line in
-:*) rm -r "events/\$event"; sed -i "\\|:\$event |d" ?probe_events ;;
*refuse_me*) echo 'trace_kprobe: error: Mock refusal' >>error_log; exit 1 ;;
*)
    for buffer in . instances/*; do
        [[ -d \$buffer ]] && /bin/mkdir -p "\$buffer/events/\$event" && echo 0 >"\$buffer/events/\$event/enable"
    done
    printf '%s\n' "\$line"
    ;;
esac
END
    printf '%s\n' '#!/bin/sh' '/bin/mkdir "$1" && touch "$1/set_event" && echo 1 >"$1/tracing_on"' >bin/mkdir
    printf '%s\n' '#!/bin/sh' 'rm -r "$1"' >bin/rmdir
    chmod +x bin/*
}

# on_mock STATUS ARGS...: runs ./script
on_mock() {
    run --separate-stderr env XRESOLVE_ROOT="$PWD/root" PATH="$PWD/bin:$PATH" sh script "${@:2}"
    assert_equal "$status" "$1"
}

defined_are() {
    assert_equal "$(cat $TRACING/?probe_events)" "$(printf '%s\n' "$@")"
}

@test "sh: installs, reports and removes its own probes alone" {
    mock_kernel
    echo 'p:probe/theirs do_fork' >$TRACING/kprobe_events
    xr 0 --format sh -o script "$KERNEL" 'vfs_read count' 'vfs_write%return $retval:s64'
    shellcheck script
    on_mock 1 status
    output_is 'absent probe/vfs_read' 'absent probe/vfs_write__return'
    on_mock 0
    on_mock 0 install
    defined_are 'p:probe/theirs do_fork' 'p:probe/vfs_read vfs_read+0 count=%dx:x64' 'r:probe/vfs_write__return vfs_write+0 $retval:s64'
    on_mock 0 status
    echo 0 >$TRACING/events/probe/vfs_read/enable
    on_mock 1 status
    output_is 'disabled probe/vfs_read' 'enabled probe/vfs_write__return'
    on_mock 0 remove
    defined_are 'p:probe/theirs do_fork'
    on_mock 2 uninstall
}

@test "sh: an event of the same name is not its own" {
    mock_kernel
    echo 'p:probe/vfs_write vfs_write n=%dx' >$TRACING/kprobe_events
    xr 0 --format sh -o script "$KERNEL" vfs_read vfs_write
    on_mock 1
    stderr_has 'probe/vfs_write exists'
    on_mock 0 remove
    defined_are 'p:probe/vfs_write vfs_write n=%dx'
}

@test "sh: an event with another maxactive or filter is not its own" {
    mock_kernel
    xr 0 --format sh -o script "$KERNEL" 'vfs_read%return(64)'
    echo 'r10:probe/vfs_read__return vfs_read' >$TRACING/kprobe_events
    on_mock 1 status
    output_is 'foreign probe/vfs_read__return'
    : >$TRACING/kprobe_events
    xr 0 --format sh -o script "$KERNEL" 'vfs_read count if count == 1'
    on_mock 0
    xr 0 --format sh -o script "$KERNEL" 'vfs_read count if count == 2'
    on_mock 1 status
    output_is 'foreign probe/vfs_read'
    on_mock 0 remove
    defined_are 'p:probe/vfs_read vfs_read+0 count=%dx:x64'
}

@test "sh: a refused line shows error_log and undoes the install" {
    mock_kernel
    xr 0 --format sh -o script "$KERNEL" vfs_read t_show refuse_me=vfs_write
    on_mock 1
    stderr_has 'Mock refusal'
    defined_are
}

@test "sh: knows its kernel by build id, or else by all of /proc/version" {
    mock_kernel
    xr 0 --format sh -o script "$KERNEL" vfs_read
    strings "$KERNEL" | grep -m 1 '^Linux version' >root/proc/version
    save_notes "$FIXTURES/check/new/vmlinux" root/sys/kernel/notes
    on_mock 3
    rm root/sys/kernel/notes
    on_mock 1 status
    sed -i 's/$/ again/' root/proc/version
    on_mock 3
    defined_are
}

@test "sh: a banner's control characters are compared, but reach no terminal" {
    mock_kernel
    rm root/sys/kernel/notes
    LC_ALL=C sed 's/fixture@xresolve/fixture\x1b[2Jsolve/' "$KERNEL" >vmlinux
    xr 0 --format sh -o script vmlinux vfs_read
    assert_equal "$(grep -c $'\e' script)" 0
    echo 'Linux version 1' >root/proc/version
    on_mock 3
    stderr_has 'fixture?[2Jsolve'
    tr '\0' '\n' <vmlinux | grep -a -m 1 '^Linux version' >root/proc/version
    on_mock 0
}

@test "sh: from System.map, knows its kernel by where the symbols lie, wherever it was loaded" {
    mock_kernel
    xr 0 --format sh -o script --arch x86_64 "$FIXTURES/x86_64/System.map" vfs_read
    sed 's/^ffffffff8/ffffffffa/' "$FIXTURES/x86_64/System.map" >kallsyms
    for edit in '/ vfs_read$/s/. /f /' '/ vfs_read$/d' 's/^[^ ]*/0000000000000000/'; do
        sed "$edit" kallsyms >root/proc/kallsyms
        on_mock 3
    done
    cp kallsyms root/proc/kallsyms
    on_mock 0
}

@test "sh: refuses another build of a loaded module, but still removes" {
    mock_kernel
    xr 0 --format sh -o script --with "$FIXTURES/x86_64/demo.ko" "$KERNEL" demo_read
    on_mock 0
    stderr_has 'demo is not loaded'
    save_notes "$FIXTURES/x86_64/demo.ko" root/sys/module/demo/notes/.note.gnu.build-id
    on_mock 0
    stderr_is_empty
    save_notes "$FIXTURES/i386/demo.ko" root/sys/module/demo/notes/.note.gnu.build-id
    on_mock 3
    on_mock 0 remove
    defined_are
}

@test "sh: knows a user binary by build id, or else by checksum, whatever its path holds" {
    mock_kernel
    path=$PWD/\''$(>oops)`>oops`"'
    for program in program program-without-id; do
        xr 0 --format sh -o script --target-path "$path" "$FIXTURES/check/$program" sock_close
        cp "$FIXTURES/check/other-$program" "$path"
        on_mock 3
        cp "$FIXTURES/check/$program" "$path"
        on_mock 0
        defined_are "$("$XRESOLVE" --target-path "$path" "$FIXTURES/check/$program" sock_close)"
        rm "$path"
        on_mock 0 remove
        defined_are
    done
    [[ ! -e oops ]]
}

@test "sh: one script picks its part by build id, and equal lines share a part" {
    mock_kernel
    id=$(readelf -n "$KERNEL" | awk '/Build ID/ { print $NF }')
    python3 -c 'import sys; id = bytes.fromhex(sys.argv[1])
sys.stdout.buffer.write(sys.stdin.buffer.read().replace(id, id[::-1]))' "$id" <"$KERNEL" >rebuilt
    xr 0 --format sh -o script --depfile rule --target a="$KERNEL" --target b="$FIXTURES/i386/vmlinux" \
        --target c=rebuilt 'vfs_read count'
    shellcheck script
    assert_equal "$(grep -c '^part_' script)" 2
    grep -q rebuilt rule
    for kernel in "$KERNEL" "$FIXTURES/i386/vmlinux" rebuilt; do
        save_notes "$kernel" root/sys/kernel/notes
        on_mock 0
        defined_are "$("$XRESOLVE" "$kernel" 'vfs_read count')"
        on_mock 0 remove
        defined_are
    done
    save_notes "$FIXTURES/check/new/vmlinux" root/sys/kernel/notes
    for action in install status remove; do
        on_mock 3 $action
    done
    defined_are
}

@test "sh: of several builds of a program, removes the probes of the one that was replaced" {
    mock_kernel
    xr 0 --format sh -o script --target-path "$PWD/program" --target a="$FIXTURES/user/x86_64/names" \
        --target b="$FIXTURES/check/program" 'main || sock_close'
    assert_equal "$(grep -c '^part_' script)" 2
    cp "$FIXTURES/check/other-program" program
    on_mock 3
    cp "$FIXTURES/check/program" program
    on_mock 0
    defined_are "$("$XRESOLVE" --target-path "$PWD/program" "$FIXTURES/check/program" sock_close)"
    cp "$FIXTURES/user/x86_64/names" program
    on_mock 0 remove
    defined_are
}

@test "sh: targets with one kernel are told apart by their modules, or not at all" {
    mock_kernel
    xr 0 --format sh -o script --target bare="$KERNEL" --target full="$KERNEL" --with "$FIXTURES/x86_64/demo.ko" \
        vfs_read '?demo_read'
    on_mock 3
    stderr_has 'cannot tell bare from full'
    save_notes "$FIXTURES/x86_64/demo.ko" root/sys/module/demo/notes/.note.gnu.build-id
    on_mock 0
    defined_are 'p:probe/vfs_read vfs_read+0' 'p:probe/demo_read demo:demo_read+0'
}

@test "sh: a target that fails, or that no device could be known by, is named" {
    printf '%s\n' 'ffffffff81000100 T vfs_read' 'ffffffff81000200 T vfs_write' 'ffffffff81000300 T vfs_open' >map
    xr 1 --format sh -o script --target a="$KERNEL" --target b=map --arch x86_64 vfs_read
    stderr_has 'b: a script could not tell this build'
    xr 1 --format sh -o script --target a="$KERNEL" --target b="$FIXTURES/check/program" vfs_read
    stderr_has 'b: vfs_read'
    xr 2 --format sh -o script --target a=nowhere --target b="$KERNEL" vfs_read
    stderr_has 'a: nowhere'
    [[ ! -e script ]]
}

@test "sh: removes an instance only if a script made it, and nothing else records there" {
    mock_kernel
    xr 0 --format sh -o script --instance ours "$KERNEL" vfs_read
    shellcheck script
    on_mock 0
    assert_equal "$(cat $TRACING/{,instances/ours/}events/probe/vfs_read/enable | xargs)" '0 1'
    echo sched:sched_switch >$TRACING/instances/ours/set_event
    on_mock 0 remove
    stderr_has 'left the instance'
    : >$TRACING/instances/ours/set_event
    on_mock 0 remove
    [[ ! -e $TRACING/instances/ours ]]
    on_mock 1 status
    stderr_is_empty
    bin/mkdir $TRACING/instances/ours
    on_mock 0
    on_mock 0 remove
    [[ -d $TRACING/instances/ours ]]
    xr 0 --format sh -o script --instance other "$KERNEL" vfs_read refuse_me=vfs_write
    on_mock 1
    [[ ! -e $TRACING/instances/other ]]
}

@test "sh: a label and an instance's name stay text" {
    mock_kernel
    text=$'-\'"$(>oops)`>oops`; >oops \\\nEOF\n>oops # * \e[2J'
    xr 0 --format sh -o script --instance "$text" --target "$text=$KERNEL" --target b="$FIXTURES/i386/vmlinux" vfs_read
    assert_equal "$(grep -c $'\e' script)" 0
    on_mock 0
    [[ -d $TRACING/instances/$text ]]
    on_mock 0 remove
    [[ ! -e $TRACING/instances/$text && ! -e oops ]]
    for name in '' .. a/b; do
        xr 2 --format sh --instance "$name" "$KERNEL" vfs_read
    done
    for format in text json bootconfig cmdline; do
        xr 2 --format $format --instance 'a b' "$KERNEL" vfs_read
        stderr_has '--format sh'
    done
}

@test "sh: a line that could go stale needs a guard" {
    printf '%s\n' 'ffffffff81000100 T vfs_read' 'ffffffff81000200 T vfs_write' 'ffffffff81000300 T vfs_open' >map
    xr 0 --format sh --arch x86_64 map vfs_read
    stderr_has 'cannot check vmlinux'
    xr 1 --format sh --arch x86_64 map vfs_read+16
    output_lacks vfs_read+16
}

@test "bootconfig: uses the keys that the kernel reads" {
    xr 0 --format bootconfig "$KERNEL" 'vfs_read%return $retval:s64' 'vfs_write s=\"text"'
    output_is 'ftrace.event.kprobes.vfs_read__return.probes = "vfs_read+0%return $retval:s64"' \
        'ftrace.event.kprobes.vfs_read__return.enable' \
        "ftrace.event.kprobes.vfs_write.probes = 'vfs_write+0 s=\\\"text\"'" \
        'ftrace.event.kprobes.vfs_write.enable'
    xr 0 --format bootconfig "$KERNEL" t_show
    output_matches '^ftrace.event.kprobes.t_show.probes \+= "_stext'
}

@test "bootconfig: what it cannot carry fails alone" {
    for spec in enable=vfs_read "$(printf 'e%.0s' {1..54})=vfs_read" other:vfs_write=vfs_read \
        "vfs_read$(printf ' $stack%d' {10..40})" "vfs_read s=\\\"it's\""; do
        xr 1 --format bootconfig "$KERNEL" vfs_write "$spec"
        stderr_has bootconfig
        output_is 'ftrace.event.kprobes.vfs_write.probes = "vfs_write+0"' 'ftrace.event.kprobes.vfs_write.enable'
    done
    printf 'event%d=vfs_read\n' {1..500} >list
    xr 1 --format bootconfig -f list "$KERNEL"
    ((${#output} > 32600 && ${#output} < 32767))
}

# few_rows RELEASE SYMBOL...: a map that shows no rule but by these symbols.
few_rows() {
    printf '%s\n' 'c0000000 T _stext' 'c0000100 T vfs_read' >"System.map-$1"
    printf 'c0000200 t %s\n' "${@:2}" >>"System.map-$1"
    echo 'c0001000 T _etext' >>"System.map-$1"
}

@test "bootconfig: an older kernel has room for 1,024 nodes" {
    # lib/bootconfig.c: a node for each word of a key that is new, and for each value. So 3 + 4 * 255 fit.
    printf 'e%d=vfs_read\n' {1..280} >list
    few_rows 5.10.100 other
    xr 1 --format bootconfig --arch arm -f list System.map-5.10.100
    stderr_has 'list:256: e256=vfs_read: the bootconfig would pass'
    assert_equal "$(grep -c enable <<<"$output")" 255
    few_rows 6.3.0 other
    xr 0 --format bootconfig --arch arm -f list System.map-6.3.0
}

@test "a kernel that would ignore the keys or the parameter gets neither" {
    few_rows 4.19.0 init_kprobe_trace
    for format in bootconfig cmdline; do
        xr 1 --format $format --arch arm System.map-4.19.0 vfs_read
        output_is
        stderr_has 'would ignore'
        xr 1 --force --format $format --arch arm System.map-4.19.0 vfs_read
        output_has vfs_read+0
    done
}

@test "cmdline: one parameter, which is never too long for the kernel" {
    xr 0 --format cmdline "$KERNEL" 'vfs_read count' vfs_write%return
    output_is 'kprobe_event=p:probe/vfs_read,vfs_read+0,count=%dx:x64;r:probe/vfs_write__return,vfs_write+0'
    xr 1 --format cmdline "$KERNEL" 'vfs_read s=\"a,b"'
    output_is
    printf 'event%d=vfs_read\n' {1..100} >list
    printf '%s\n' 'c0000000 T _stext' 'c0000100 T vfs_read' 'c0000200 T _etext' 'c0001000 D boot_command_line' 'c0001400 D next' >small.map
    xr 1 --format cmdline -f list --arch arm small.map
    stderr_has '1023 bytes'
    ((${#output} > 990 && ${#output} < 1024))
    xr 1 --format cmdline --cmdline "root=$(printf 'x%.0s' {1..494})" -f list --arch arm small.map
    ((${#output} > 490 && ${#output} < 524))
    stderr_lacks 'make sure'
}

@test "sh: a kernel that needs a boot parameter gets no probe without it" {
    llvm-objcopy-19 --add-symbol kprobe_flush_task=.text:0,function "$FIXTURES/mips/vmlinux" vmlinux
    mock_kernel vmlinux
    mkdir -p root/sys/module/rcutree/parameters
    xr 0 --format sh -o script vmlinux vfs_read
    shellcheck script
    echo Y >root/sys/module/rcutree/parameters/use_softirq
    on_mock 1
    stderr_has rcutree.use_softirq=0
    defined_are
    echo N >root/sys/module/rcutree/parameters/use_softirq
    on_mock 0
    defined_are 'p:probe/vfs_read vfs_read+0'
    rm -r root/sys/module
    on_mock 0 remove
}

@test "uprobes cannot be defined at boot" {
    xr 2 --format cmdline "$FIXTURES/check/program" sock_copy
    xr 2 --format bootconfig "$FIXTURES/check/program" sock_copy
}

@test "json: passes its schema, and holds the lines that text prints" {
    specs=('vfs_read file->f_flags $stack' t_show do_trap $'no"such\x01<$(id)>\xff' 'vfs_read+')
    xr 1 --format json "$KERNEL" "${specs[@]}"
    printf '%s\n' "$output" >json
    xr 1 "$KERNEL" "${specs[@]}"
    python3 - "$ROOT/docs/definitions.schema.json" "$output" <<'END'
import json, sys, jsonschema
report = json.load(open("json"))
jsonschema.validate(report, json.load(open(sys.argv[1])))
sites = [site for spec in report["specs"] for site in spec["sites"]]
assert [site["definition"] for site in sites] == [*sys.argv[2].splitlines(), None]
assert sites[-1]["reason"] == "blacklisted"
assert [spec["failed"] for spec in report["specs"]] == [False, False, True, True, True]
END
}

@test "no name from a file can end a line, even by force" {
    llvm-objcopy-19 --redefine-sym $'demo_total=demo\nEOF\n\e[2J' "$FIXTURES/x86_64/demo.ko" symbol.ko
    xr 0 --force --with symbol.ko "$KERNEL" 'demo_read demo_total'
    assert_equal "${#lines[@]}" 1
    output_matches 'demo_total=@demo_key[-+][0-9]+:s64$'
    printf 'name=a\nEOF\nid\0' >modinfo
    llvm-objcopy-19 --update-section .modinfo=modinfo "$FIXTURES/x86_64/demo.ko" name.ko
    xr 1 --force --with name.ko "$KERNEL" demo_read
    output_is
    stderr_has "calls its module 'a\\x0aEOF\\x0aid'"
}
