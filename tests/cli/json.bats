#!/usr/bin/env bats
# --format json on every command: its schema, and its values against other tools.
# shellcheck disable=SC2016,SC2154  # jq's and the probes' syntax; xr sets stderr
load helper
load json_helper

K=$FIXTURES/x86_64
GCC=$FIXTURES/source/gcc-5/vmlinux

@test "where: addresses are exact, and frames are llvm-symbolizer's" {
    mapfile -t addresses < <(addresses_in "$GCC" plain 4 64)
    json 0 where "$GCC" "${addresses[@]}"
    query_is '.places[].address' "${addresses[@]}"
    query_is '.places[1] | [.symbol, .offset, .module]' '["plain",4,null]'
    query_is '.places[].frames[] | if .line then "\(.function) \(.file | sub(".*/"; "")) \(.line)" else .function end' \
        "$(symbolized "$GCC" "${addresses[@]}")"
    query_is '[.places[].frames | map(.inlined) | [.[-1], (.[:-1] | all)]] | unique' '[[false,true]]'
    json 0 where "$K/vmlinux" --with "$K/demo.ko" demo:demo_read+0
    query_is '.places[] | [.module, .symbol, .address]' '["demo","demo_read",null]'
    all_valid
}

@test "where: each place keeps its turn, with the cause if it fails" {
    json 1 where "$K/vmlinux" vfs_rad 0x10 vfs_write xfs:xfs_iget+4 vfs_read+0x1/0x999 vfs_read
    query_is '.places[] | "\(.text) \(.problem // .frames[-1].function)"' 'vfs_rad unknown-symbol' '0x10 not-code' \
        'vfs_write vfs_write' 'xfs:xfs_iget+4 unknown-module' 'vfs_read+0x1/0x999 other-build' 'vfs_read vfs_read'
    query_is '.failed, .places[0].suggestions[0]' true vfs_read
    assert_equal "$(jq -r '.messages[] | "xresolve: \(.level): \(.text)"' <<<"$output")" "$stderr"
    all_valid --mutate
}

@test "where: a map's per-CPU symbols do not hold the gap below the kernel" {
    { printf '%s\n' '0000000000000000 D __per_cpu_start' '0000000000002000 D __per_cpu_end' && cat "$K/System.map"; } >map
    json 1 where --arch x86_64 map 0x7000000000000001 0x1000000 0x2000
    query_is '.places[] | .problem // .symbol' not-code not-code __per_cpu_end
    all_valid
}

@test "vars: names and types are the source's, and ranges are those of the text" {
    json 0 vars "$K/vmlinux" vfs_read
    query_is '.sites[] | .place, (.variables[] | "\(.type) \(.name)")' \
        vfs_read+0 'struct file * file' 'char * buf' 'unsigned long count' 'long * pos'
    xr 0 vars --range "$K/vmlinux" vfs_read
    text=$(sed -nE 's/.*\[(...)\]\t.*\t(\w+)\t@<vfs_read\+\[(.*)\]>/\1 \2 \3/p' <<<"$output")
    json 0 vars --range "$K/vmlinux" vfs_read
    query_is '.sites[].variables[] | [(if .readable then "VAL" else "INV" end), .name,
        (.ranges | map("\(.start)-\(.end)") | join(","))] | join(" ")' "$text"
    json 1 vars "$K/vmlinux" vfs_rad
    query_is '[.failed, .sites, .suggestions[0]]' '[true,[],"vfs_read"]'
    all_valid --mutate
}

@test "lines: the text is the file's, and what can be probed has code" {
    source=$ROOT/fixtures/kernel/fs.c
    declared=$(grep -n '^noinline long vfs_read' "$source" | cut -d: -f1)
    json 0 lines "$K/vmlinux" vfs_read
    query_is '.blocks[].lines[].text' "$(sed -n "$declared,/^}/p" "$source")"
    query_is '[.blocks[].lines[] | .line - .number] | unique[]' "$declared"
    mapfile -t numbers < <(jq '.blocks[].lines[] | select(.probeable and .number > 0).line' <<<"$output")
    ((${#numbers[@]} > 3))
    mapfile -t addresses < <(addresses_in "$K/vmlinux" vfs_read 1 100)
    symbolized "$K/vmlinux" "${addresses[@]}" >table
    for number in "${numbers[@]}"; do grep -x "vfs_read fs.c $number" table; done
    json 0 lines "$K/vmlinux" "fs.c:$declared+2"
    query_is '.blocks[] | [.function, .lines[].number]' "[null,$declared,$((declared + 1))]"
    json 1 lines "$K/vmlinux" vfs_rad
    query_is '[.failed, .blocks, .suggestions[0]]' '[true,[],"vfs_read"]'
    all_valid --mutate
}

@test "funcs: the names are nm's, less those that are left out" {
    json 0 funcs --force "$K/vmlinux" 'vfs_*'
    query_is '.functions[].name' "$(llvm-nm-19 "$K/vmlinux" | sed -n 's/.* [Tt] \(vfs_[a-z_]*\)$/\1/p' | LC_ALL=C sort)"
    json 0 funcs "$K/vmlinux" 'vfs_*'
    query_is '.left_out, .functions[].name' 1 vfs_kern_mount vfs_read vfs_write # the other is init code
    json 1 funcs "$K/vmlinux" nonesuch
    query_is '[.failed, .functions, .messages[-1].level]' '[true,[],"error"]'
    all_valid --mutate
}

@test "events: the fields lie where the compiler put them" {
    build_kernel_with_event
    json 0 events vmlinux
    query_is '.events' '[{"group":"sched","event":"sched_nap","module":null}]'
    json 0 events --fields vmlinux
    query_is '.events[].fields[] | "\(.name) \(.offset) \(.size)"' "$(record_layout)"
    query_is '.events[].fields[4:][] | "\(.type) \(.signed)"' 'char[5] true' 'long true' 'unsigned short false'
    json 1 events "$K/vmlinux"
    all_valid --mutate
}

@test "lint: a line's number and column are those of the file" {
    printf '%s\r\n' '# comment' 'p:a vfs_read' '' $'  p:b\tvfs_read x=%nonesuch' 'p:c nonesuch' >lines
    json 1 lint "$K/vmlinux" lines
    query_is '.lines[] | [.line, .failed, .verdict, .reason]' \
        '[2,false,"accept",null]' '[4,true,"reject","syntax"]' '[5,true,"reject","not-found"]'
    query_is '.lines[1].text' $'p:b\tvfs_read x=%nonesuch'
    assert_equal "$(sed -n 4p lines | cut -b "$(jq '.lines[1].column' <<<"$output")"-)" $'%nonesuch\r'
    json 0 lint "$K/vmlinux" /dev/null
    query_is '[.failed, .lines, .messages[-1].level]' '[false,[],"warning"]'
    all_valid --mutate
}

@test "info: every kind of target" {
    json 0 info "$K/vmlinux"
    query_is '."build-id"' "$(readelf -n "$K/vmlinux" | sed -n 's/.*Build ID: //p')"
    json 0 info "$K/demo.ko"
    json 0 info --arch ppc64 "$FIXTURES/ppc64/System.map"
    json 0 info "$FIXTURES/user/x86_64/names"
    query_is .kind 'user binary'
    all_valid --mutate
}

@test "the main job, check and decode print no key that their schemas lack" {
    build_kernel_with_event
    json 0 vmlinux tracepoint:sched:sched_nap
    json 0 vmlinux 'tracepoint:sched:sched_nap n=prio'
    query_is .target.events_file dynamic_events
    json 1 "$K/vmlinux" 'vfs_read count file->f_flags if count > 1' vfs_rad 'vfs_read file->f_flag' 'vfs_read:x:y' 'vfs_write%return'
    json 1 check -f "$ROOT/tests/cli/data/drift.txt" --baseline "$FIXTURES"/check/{old,new}/vmlinux
    json 2 check -D vfs_read "$K/vmlinux" /dev/null
    echo 'vfs_read file' >list
    printf '%s\n' ' [<ffffffff81000010>]' 'vfs_read: (vfs_read+0x0) file=0x0' ' nonesuch+0x1/0x8' >log
    json 0 decode -f list "$K/vmlinux" log
    cp "$ROOT/tests/cli/data/drift-version-1.json" 0.json
    all_valid
}

@test "control characters and invalid UTF-8 stay text in every command" {
    odd=$'\e[1m\xff"\\\xc3\xa9' shown='\x1b[1m\xff"\é'
    mkdir "$odd"
    printf 'int f(int n) { return n; } /* %s */\nint main(void) { return f(1); }\n' "$odd" >"$odd/a.c"
    x86_64-linux-gnu-gcc -g -nostdlib -static -e main "$odd/a.c" -o plain
    llvm-objcopy-19 --redefine-sym "main=main$odd" plain "$odd/program"
    printf '%s\n' "p:a $odd" >lines
    while read -r want command operand; do
        json "$want" "$command" "$odd/program" ${operand:+"${operand/ODD/$odd}"}
        jq -r '.. | strings' <<<"$output" | grep -F "$shown"
    done <<'END'
0 where f
1 where ODD
0 lines f
1 lines ODD.c
1 vars fODD
0 funcs
1 funcs ODD*x
0 info
0 lint lines
0 decode lines
END
    json 1 "$odd/program" f "f$odd"
    json 1 check -D f -D "f$odd" "$odd/program"
    json 1 events "$K/vmlinux" "$odd"
    all_valid
    run -1 grep -l $'\e' ./*.json
}

@test "another format is refused with the two that there are" {
    for command in 'where vfs_read' 'vars vfs_read' 'lines vfs_read' funcs events info 'lint /dev/null' 'decode /dev/null'; do
        read -r name operand <<<"$command"
        xr 2 "$name" --format sh "$K/vmlinux" ${operand:+"$operand"}
        stderr_has "$name has no format 'sh'; use text or json"
    done
}
