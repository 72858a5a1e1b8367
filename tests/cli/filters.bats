#!/usr/bin/env bats
# Prefixes, filters and alternatives in a spec. tests/kernels/test_mixed_list.py boots them.
# shellcheck disable=SC2016  # specs hold dollar signs
load helper

KERNEL=$FIXTURES/x86_64/vmlinux

@test "the prefixes of other tracers mean the same probes" {
    xr 0 "$KERNEL" --with "$FIXTURES/x86_64/demo.ko" kprobe:vfs_read kretprobe:vfs_read demo:demo_read \
        kretprobe:demo:demo_read 'vfs_write%return(64)'
    output_is 'p:probe/vfs_read vfs_read+0' 'r:probe/vfs_read__return vfs_read+0' \
        'p:probe/demo_read demo:demo_read+0' 'r:probe/demo_read__return demo:demo_read+0' \
        'r64:probe/vfs_write__return vfs_write+0'
    for spec in demo:vfs_read other:demo_read; do
        xr 1 "$KERNEL" --with "$FIXTURES/x86_64/demo.ko" $spec
        output_is
    done
}

@test "what only a kernel has fails for a program" {
    for spec in kprobe:sock_copy fprobe:sock_copy a:sock_copy tracepoint:a:b 'sock_copy%return(4)'; do
        xr 1 "$FIXTURES/check/program" "$spec"
        output_is
    done
}

@test "a filter is carried or fails the spec, and is never dropped" {
    spec='vfs_read count if count > 4 && comm != "it'"'"'s"'
    for format in text cmdline bootconfig; do
        xr 1 --force --format $format "$KERNEL" "$spec"
        output_is
        stderr_has '--format sh'
    done
    xr 0 --format bootconfig "$KERNEL" 'vfs_read count if comm == "sh"'
    output_has "ftrace.event.kprobes.vfs_read.filter = 'comm == \"sh\"'"
    xr 0 --format json "$KERNEL" "$spec"
    output_has '"filter": "count > 4 && comm != \"it'"'"'s\""'
}

@test "a filter's text stays text in the script" {
    filter='name == "$(touch owned)`touch owned`'"'"'; touch owned \"'
    xr 0 --format sh -o script "$KERNEL" "vfs_read name=buf:ustring if $filter"
    sed -n '/^\tchoose_filter() /,/^\t}/p' script >function
    assert_equal "$(sh -c '. ./function; choose_filter probe/vfs_read; printf %s "$filter"')" "$filter"
    [[ ! -e owned ]]
}

@test "a filter is held to the recorded fields" {
    while IFS='|' read -r filter cause; do
        xr 1 --format json "$KERNEL" "vfs_read count low=count:u8 small=count:s8 if $filter"
        stderr_has "$cause"
    done <<'END'
nonesuch == 1|no field nonesuch
pos == 1|pos is a parameter that is not recorded; add it to the arguments
count == "a"|is a number
count < -1|is unsigned
low == 256|cuts 256
small < 128|cuts 128
comm == sh|quoted text
(count == 1|is missing
count = 1|must follow the field
comm ~ "1*"|write [1]*
comm ~ "*sh"|write *s[h]
COMM ~ "!*sh"|write *s[h]
count < 0|never below 0
count >= 0|never below 0
cpu & 1|never finds a bit
END
    xr 0 --format json "$KERNEL" 'vfs_read n=count:s64 name=$comm if n < 0 && name ~ "*sh" && comm ~ "*s[h]" && comm ~ "*"'
    xr 1 --format json "$KERNEL" 'vfs_read if comm ~ "systemd-journal?*"'
    stderr_has 'holds only 15 characters'
    xr 0 --format json "$KERNEL" 'vfs_read if comm ~ "*systemd-*journa[ld]*"'
    xr 1 --format json "$KERNEL" 'vfs_read if comm == "systemd-journald"'
    stderr_has 'write "systemd-journal"'
    xr 1 check "$KERNEL" -f - <<<'vfs_read if count == 1'
    output_matches '^refused'
}

@test "a filter's name that means a parameter is never taken for the running task's" {
    echo 'int wake(int cpu, char *comm) { return cpu + *comm; } int idle(void) { return 0; }' >a.c
    x86_64-linux-gnu-gcc -g -nostdlib -static -e wake a.c -o program
    while IFS='|' read -r spec cause; do
        xr 1 --format json program "$spec"
        stderr_has "$cause"
    done <<'END'
wake if cpu == 1|for the running task's, write CPU
wake %di if comm == "a"|for the running task's, write COMM
wake cpu:u32 if cpu == 1|cpu is recorded as cpu_u32
END
    xr 0 --format json program 'wake cpu if cpu == 1' 'wake if CPU == 1' 'idle if cpu == 1' '[wi]* if cpu == 1'
    assert_equal "$(jq '[.specs[].sites[].definition | strings] | length' <<<"$output")" 5
}

@test "outside a filter's brackets and quotes, || and # keep their meaning" {
    echo 'no_such count if count == 1 || vfs_read count if (count == 1 || comm == "a # || b") # why' >list
    xr 0 --format json -f list "$KERNEL"
    output_has '"filter": "(count == 1 || comm == \"a # || b\")"'
}

@test "half of a filter is never taken for an alternative" {
    for rest in 'count < 0' 'count==2' '!(count & 4)' 'comm ~ "a*"' 'count<2&&count>0' 'count > -1' 'count = 2' 2 0x10 '"sh"'; do
        xr 1 --format json "$KERNEL" "vfs_read count if count > 1 || $rest"
        stderr_has 'if (A || B)'
    done
    for rest in vfs_write 'name=vfs_write count' 'f<3>' 'f<1, 2> n' 'vfs_write &file->f_flags' '(anonymous namespace)::f'; do
        xr 0 --format json "$KERNEL" "vfs_read count if count > 1 || $rest"
    done
}

@test "the first argument that exists is taken, and an optional one may be missing" {
    xr 0 "$KERNEL" 'vfs_read n=count:u32 f_old=file->f_flags'
    whole=$output
    xr 0 "$KERNEL" 'vfs_read n=size|count:u32 ?file->gone ?gone|lost file->f_old|file->f_flags'
    output_is "$whole"
    stderr_has 'file->gone'
    xr 1 "$KERNEL" 'vfs_read size|length'
    stderr_has "'size'"
    for argument in 'count|' '?' 'a=count|b=pos' '$params|count'; do
        xr 1 "$KERNEL" "vfs_read $argument"
        stderr_has 'bad argument'
    done
}

@test "an argument has one name, whichever alternative exists and whatever is left out" {
    xr 0 "$KERNEL" 'vfs_read count|size:u32' 'vfs_write size|count:u32'
    output_is 'p:probe/vfs_read vfs_read+0 count_u32=%dx:u32' 'p:probe/vfs_write vfs_write+0 size_u32=%dx:u32'
    for first in file gone; do
        xr 0 "$KERNEL" "vfs_read ?$first->f_flags file->f_flags %dx"
        output_matches ' f_flags_1=[^ ]+ (arg3=)?%dx$'
    done
    output_has ' arg3=%dx'
    xr 1 --format json "$KERNEL" 'vfs_read ?file->cpu if cpu == 1'
    stderr_has "'cpu'"
}

@test "events says which file would list them" {
    xr 1 events --arch x86_64 "$FIXTURES/x86_64/System.map"
    output_is
    stderr_has 'give the whole vmlinux'
    xr 2 events "$FIXTURES/user/x86_64/names"
    stderr_has 'only kernels have events'
}

@test "a filter's number is put in its field's byte order, unless it may have been copied from a trace" {
    cat >ports.c <<'END'
typedef unsigned short __be16, __le16, in_port_t;
typedef unsigned in_addr_t;
typedef const __be16 port_t;
void _start(port_t a, in_port_t b, in_addr_t c, __le16 d) { *(volatile int *)8 = a + b + c + d; }
END
    for machine in 'x86_64 a b c' 's390x d'; do
        clang-19 --target="${machine%% *}-linux-gnu" --ld-path=ld.lld-19 -g -O1 -nostdlib -static ports.c -o ports
        for name in a b c d; do
            [[ ${machine#* } == *$name* ]] && want=1 || want=0
            [[ $name == c ]] && swapped=0x50000000 || swapped=0x5000
            ((want)) || swapped=80
            xr 0 --format json ports "_start $name if ($name == 80 || $name&80) && comm != \"$name == 80\""
            output_has "($name == $swapped || $name&$swapped) && comm != \\\"$name == 80"
            xr "$want" --format json ports "_start $name if $name == 0x50"
            ((!want)) || stderr_has "write 80 for the number 0x50, or $((swapped)) for"
            xr "$want" --format json ports "_start n=$name:u if n == 80"
        done
    done
}
