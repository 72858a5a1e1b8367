#!/usr/bin/env bats
# `check` on scripts and policies, and on lists by symbol. What is expected follows from fixtures/kernel and
# fixtures/check; tests/kernels/test_needs.py has tracepoints and trampolines, which the fixtures lack.
# shellcheck disable=SC2016  # $name is bpftrace's
load helper

KERNEL=$FIXTURES/x86_64/vmlinux
OLD=$FIXTURES/check/old/vmlinux
NEW=$FIXTURES/check/new/vmlinux
DATA=$ROOT/tests/cli/data

# findings EXIT_STATUS ARGS...: sets $output to "LINE STATUS[!] SPEC" for each.
findings() {
    xr "$1" check --format json "${@:2}"
    output=$(jq -r '.targets[0].specs[] | .spec as $spec | .findings[] |
        "\(.line) \(.status)\(if .failed then "!" else "" end) \($spec)"' <<<"$output")
}

# script EXIT_STATUS TEXT ARGS...
script() {
    printf '%s\n' "$2" >script
    findings "$1" -f script "${@:3}"
}

script_findings() {
    output_is '15 arg-unavailable! kprobe:vfs_read' '11 missing kprobe:vfs_readv' \
        '14 missing! struct file.f_inode.i_gone' '19 inlined! kprobe:rw_verify_area' \
        '20 unverified uprobe:/lib/*/libc.so.6:malloc'
}

policy_findings() {
    output_is '20 missing! kprobe:vfs_read' '23 arg-unavailable! kprobe:vfs_read' '19 type-changed! kprobe:vfs_read' \
        '22 type-changed! kprobe:vfs_read' '25 missing kprobe:vfs_gone' '12 missing! kprobe:sys_gone' \
        '28 invalid! kprobe:vfs_write' '30 unverified uprobe:/bin/sh'
}

@test "a script's hooks, arguments and members, each at its line" {
    findings 1 -f "$DATA/files.bt" "$KERNEL"
    script_findings
}

@test "a policy's hooks and arguments, each at its line" {
    pahole --btf_encode_detached=btf "$KERNEL"
    findings 1 -f "$DATA/files.yaml" "$KERNEL" --with btf
    policy_findings
    xr 1 check -f "$DATA/files.yaml" "$KERNEL"
    output_has 'this kernel has no BTF'
}

@test "CRLF, bare CR, a byte-order mark and a missing last newline change nothing" {
    pahole --btf_encode_detached=btf "$KERNEL"
    for change in 's/$/\r/' '1s/^/\xef\xbb\xbf/' ':a;N;$!ba;s/\n/\r/g' 's/$/  /'; do
        sed "$change" "$DATA/files.bt" | head -c -1 >file
        findings 1 -f file "$KERNEL"
        script_findings
        sed "$change" "$DATA/files.yaml" | head -c -1 >file
        findings 1 -f - "$KERNEL" --with btf <file
        policy_findings
    done
    iconv -t UTF-16 "$DATA/files.yaml" >file
    findings 1 -f file "$KERNEL" --with btf
    policy_findings
    iconv -t UTF-16 "$DATA/files.bt" >file
    xr 2 check -f file "$KERNEL"
    stderr_has UTF-16
}

@test "a policy may be JSON, or one of a list" {
    pahole --btf_encode_detached=btf "$KERNEL"
    echo '{"kind":"List","items":[{"kind":"TracingPolicy","spec":{"kprobes":[{"call":"do_trap","syscall":false}]}}]}' >policy
    findings 1 -f policy "$KERNEL" --with btf
    output_is '1 refused! kprobe:do_trap'
}

@test "only the symbol of just that name serves a tracer" {
    script 1 'k:finish_task_switch {} k:do_trap {} k:_copy_from_iter {} k:sys_read {} k:no_such* {} k:_copy_from* {}' "$KERNEL"
    output_is '1 missing! kprobe:_copy_from*' '1 refused! kprobe:_copy_from_iter' '1 refused! kprobe:do_trap' \
        '1 cloned! kprobe:finish_task_switch' '1 missing! kprobe:no_such*' '1 missing! kprobe:sys_read'
    script 0 'kretprobe:sock_touch {}' "$NEW"
    output_is '1 partly-inlined kretprobe:sock_touch'
    script 1 'k:vfs_read {} k:.vfs_write {}' "$FIXTURES/ppc64/vmlinux"
    output_is '1 missing! kprobe:vfs_read'
    script 1 'k:demo:demo_read {} k:demo:vfs_read {} k:other:demo_read {} k:de*:demo_read {}' "$KERNEL" --with "$FIXTURES/x86_64/demo.ko"
    output_is '1 missing! kprobe:demo:vfs_read' '1 missing! kprobe:other:demo_read'
}

@test "a list of probes fails only if none attaches, unless the script is strict about it" {
    script 0 'k:gone, k:vfs_read {}' "$KERNEL"
    script 1 'k:gone, k:do_trap {} k:vfs_read {}' "$KERNEL"
    script 1 'config = { missing_probes = "error" } k:gone, k:vfs_read {}' "$KERNEL"
    script 1 'macro m() { 1 } k:gone, k:vfs_read {}' "$KERNEL"
    script 1 'begin { } k:gone, k:vfs_read {}' "$KERNEL"
    script 0 'config = { missing_probes = warn; } k:gone {} k:vfs_read {}' "$KERNEL"
    script 1 'config = { missing_probes = warn; } k:gone {}' "$KERNEL"
    script 1 'k:sock_close, k:sock_copy { @ = arg1; }' "$OLD"
    output_is '1 arg-unavailable! kprobe:sock_close'
}

@test "members are followed through maps, macros, choices and offsetof" {
    script 1 'kr:vfs_read { @a = @files[tid].a; }
        k:vfs_read { @files[tid] = (struct file *)arg0; }
        macro inode(file) { file.f_inode }
        k:vfs_write { $f = pid ? (struct file *)arg0 : 0; @b = inode($f).b; @c = (*$f).c; }
        END { print(offsetof(struct file, d) + sizeof(struct gone)); @e = ((struct file *)0)->f_flags->e; }' "$KERNEL"
    output_is '1 missing! struct file.a' '4 missing! struct file.c' '4 missing! struct file.f_inode.b' \
        '5 missing! struct file.d' '5 type-changed! struct file.f_flags.e' '5 missing! struct gone'
}

@test "members are followed through overloads, container_of, typeof and calls of builtins" {
    script 1 'macro get(f) { f.a } macro get(f, g) { g.b } macro as(type, p) { (type *)p }
        KPROBE:vfs_read { $f = as(typeof(struct file), arg0); @ = get($f); @ = get(0, $f);
            @ = container_of(arg1, typeof(struct file), c).d + offsetof(*$f, e);
            @ = percpu_kaddr("f"); @ = ($f, $f)[0].g; }' "$KERNEL"
    output_is '1 missing! struct file.a' '1 missing! struct file.b' '3 missing! struct file.c' \
        '3 missing! struct file.d' '3 missing! struct file.e' '4 unverified (...).g' '4 missing! percpu_kaddr("f")'
    script 1 'iter:gone { @ = ctx.task; }' "$KERNEL"
    output_is '1 missing! iter:gone' '1 missing! struct bpf_iter__gone.task'
}

@test "a test made in compiling excuses only what it guards" {
    script 1 'macro down(n) { if comptime (n > 0) { down(n - 1) } else { 0 } }
        k:vfs_read { $f = (struct file *)arg0;
            if comptime (down(2)) { @ = $f.a + arg5; $g = $f; } else if (pid) { @ = $f.b; }
            @ = $f.c + $g.d + arg5; }' "$KERNEL"
    output_is '4 arg-unavailable! kprobe:vfs_read' '3 unverified comptime' '3 missing struct file.a' \
        '3 missing struct file.b' '4 missing! struct file.c' '4 missing struct file.d'
}

@test "a value that bpftrace does not have at that kind of probe is invalid" {
    for probe in 'k:vfs_read { @ = retval; }' 'kr:vfs_read { @ = arg0; }' 'k:vfs_read { @ = args->count; }' \
        'f:vfs_read { @ = arg0; }' 't:a:b { @ = arg0; }' 't:a:b { @ = retval; }' 'k:vfs_read, kr:vfs_read { @ = retval; }'; do
        script 1 "$probe" "$KERNEL"
        output_matches '^1 invalid! '
    done
    script 0 'k:vfs_read { @n[tid] = arg2; } kr:vfs_read { @ = @n[tid] - retval; }' "$KERNEL"
}

@test "str takes text, and an argument on the stack cannot be read" {
    script 1 'k:vfs_read { @ = str(arg0); }
        k:vfs_read { @ = str(arg1); @ = str(*arg0); $p = arg0; $p += 8; @ = str($p); }' "$KERNEL"
    output_is '1 type-changed! kprobe:vfs_read'
    script 1 'k:vfs_read { @ = arg3; }' "$FIXTURES/i386/vmlinux" # which passes three in registers
    output_is '1 arg-unavailable! kprobe:vfs_read'
}

@test "a script without headers has only its own constants and the kernel's enumerators" {
    echo 'enum state { RUNNING = 1 } state;' | gcc -g -c -xc -o types.o -
    pahole --btf_encode_detached=btf types.o
    text='#define MINE 1
        enum { OWN }
        BEGIN { print(MINE + OWN + RUNNING + GONE); }'
    script 1 "$text" --arch x86_64 "$FIXTURES/x86_64/System.map" --with btf
    output_is '3 missing! GONE'
    script 0 "#include <sys/socket.h>"$'\n'"$text" --arch x86_64 "$FIXTURES/x86_64/System.map" --with btf
}

@test "what Tetragon would refuse is invalid, and a key that is not known is named" {
    pahole --btf_encode_detached=btf "$KERNEL"
    script 1 'kind: TracingPolicy
spec:
  selectorsMacros: {deny: {matchActions: [{action: Override}]}}
  kprobes:
  - {call: vfs_read, syscall: false, arg: [{index: 9}]}
  - {call: vfs_read, syscall: false, args: [{index: 5}]}
  - {call: vfs_read, syscall: false, return: true}
  - {call: vfs_read, syscall: false, selectors: [{macros: [deny]}]}' "$KERNEL" --with btf
    output_is '5 unverified arg' '6 invalid! index: 5' '7 invalid! return' '3 invalid! override:vfs_read'
}

@test "what cannot be read is named, and fails with --strict" {
    script 0 '#define FLAGS f_flags
        struct mine { int x; }
        import "other";
        k:$1 { }
        k:vfs_read { @a = ((struct mine *)arg0)->x; @b = reg("di"); @c = f()->y; @d = ((struct file *)arg0)->FLAGS; }' "$KERNEL"
    output_is '3 unverified import other' '4 unverified kprobe:$1' '5 unverified (...).y' '5 unverified FLAGS' \
        '5 unverified reg()' '5 unverified struct mine'
    xr 1 check --strict -f script "$KERNEL"
    echo 'k:vfs_read { @ = ((struct file *)arg0)->f_flags; }' >script
    xr 0 check --strict -f script "$KERNEL"
    output_matches '^not-checked.*verifier'
    xr 0 check -f script --arch x86_64 "$FIXTURES/x86_64/System.map" --with "$FIXTURES/x86_64/demo.ko"
    output_matches '^unverified.*no types'
}

@test "a parameter that moved fails only under an argument that is read" {
    cat >script <<'END'
k:inet_accept { @ = arg0; }
k:inet_accept { @ = arg1; }
k:sock_copy { @ = arg0; }
k:sock_error { @ = arg1 + ((struct sock *)arg0)->sk_err; }
END
    "$XRESOLVE" check -f script --format json -o saved.json "$OLD"
    for baseline in "$OLD" saved.json; do
        findings 1 -f script --baseline "$baseline" "$NEW"
        output_is '1 signature-changed kprobe:inet_accept' '2 signature-changed! kprobe:inet_accept' \
            '3 signature-changed! kprobe:sock_copy'
    done
    script 1 'k:inet_accept { @ = ((struct sock *)arg1)->sk_err; }' "$NEW"
    output_is '1 type-changed! kprobe:inet_accept'
    script 1 'k:vfs_read { @ = (struct file *)arg1; } k:vfs_write { @ = (struct file *)arg1; }' "$KERNEL"
    output_is '1 type-changed! kprobe:vfs_write'
}

@test "--by-symbol asks the same of a plain list" {
    printf '%s\n' do_wakeup check_call 'sock_copy to' 'inet_accept $arg1' 'do_wakeup || sock_close' '?check_call' \
        'sys_read count' 'sock_error:3' 'sock_close %di' >list
    findings 1 -f list --by-symbol --baseline "$OLD" "$NEW" --allow line-changed
    assert_equal "$(grep '!' <<<"$output")" "$(printf '%s\n' '1 inlined! do_wakeup' '2 cloned! check_call' \
        '3 signature-changed! sock_copy to' '9 invalid! sock_close %di')"
}

@test "a plain list checks a member alone, and the main job passes over it" {
    printf '%s\n' 'struct sock.sk_family' 'struct sock.gone' '?struct gone.x' 'struct sock.gone || struct sock.sk_drops' \
        'struct sock.sk_err' 'struct sock->x' sock_close >list
    findings 1 -f list --baseline "$OLD" "$NEW"
    output_is '2 missing! struct sock.gone' '3 missing struct gone.x' '4 missing struct sock.gone' \
        '5 type-changed! struct sock.sk_err' '5 field-moved struct sock.sk_err' '6 invalid! struct sock->x'
    xr 0 -f list "$NEW"
    output_is 'p:probe/sock_close sock_close+0'
}

@test "--only-new fails on what worked on the baseline, be that a kernel or its report" {
    printf '%s\n' nonesuch do_trap security_map_alloc sock_touch vfs_read >list
    xr 1 check -f list --format json -o saved.json "$OLD"
    jq 'del(.targets[].specs[] | .usable, .tracer)' saved.json >earlier-release.json
    for baseline in "$OLD" saved.json earlier-release.json; do
        findings 1 -f list --only-new --baseline "$baseline" "$NEW"
        output_is '1 missing nonesuch' '2 refused do_trap' '3 missing! security_map_alloc' \
            '4 partly-refused sock_touch' '4 partly-inlined sock_touch'
    done
    xr 0 check -D sock_touch --only-new --baseline "$NEW" "$NEW"
    xr 1 check -D do_wakeup --by-symbol --only-new --baseline "$OLD" "$NEW"
    xr 0 check -D do_wakeup --by-symbol --only-new --baseline "$NEW" "$NEW"
    xr 2 check -f list --only-new "$NEW"
    stderr_has 'needs a --baseline'
}

@test "--only-new fails on a hook of a list that the baseline skipped, and that now attaches and misreads" {
    local kernels=$FIXTURES/bpf/x86_64
    script 1 'k:blk_merge, k:__blk_account_start { @ = ((struct gendisk *)arg0)->major }' --only-new \
        --baseline "$kernels/old/vmlinux" "$kernels/new/vmlinux"
    output_has 'type-changed! kprobe:__blk_account_start'
}

@test "a script overrides only what is listed for it, and a fixed offset from a struct is named" {
    script 1 $'k:blk_submit { override(0); @ = *(arg0 + 8) }\nk:blk_wait { override(arg0 + 1) }' \
        "$FIXTURES/bpf/x86_64/old/vmlinux"
    output_is '1 unverified kprobe:blk_submit' '2 refused! kprobe:blk_wait'
}

@test "bpftrace takes no common field of a tracepoint, and no field of one that is absent" {
    local kernel=$FIXTURES/bpf/x86_64/old/vmlinux
    script 1 't:block:block_done { @ = args->common_pid }' "$kernel"
    output_is '1 invalid! tracepoint:block:block_done'
    script 0 't:block:block_done, t:block:gone { @ = count() }' "$kernel"
    script 1 't:block:block_done, t:block:gone { @ = args->error }' "$kernel"
    output_is '1 missing! tracepoint:block:gone'
}

@test "-f takes folders, and is repeated; other commands refuse a tracer's file" {
    mkdir -p tools/deep empty
    echo 'k:one {}' >tools/deep/no-suffix
    echo two >tools/probes.txt
    echo 'These are our tools' | tee tools/notes.txt >empty/README
    printf '#!/usr/bin/awk -f\nBEGIN { }\n' >tools/sum
    echo three >list
    findings 1 -f tools -f list "$KERNEL"
    output_is '1 missing! two' '1 missing! kprobe:one' '1 missing! three'
    stderr_has 'notes.txt, sum'
    xr 2 check -f empty "$KERNEL"
    printf '%s\n' '# Policies' '```yaml' 'kind: TracingPolicy' 'spec: {kprobes: [{call: sys_quoted}]}' '```' >tools/README.md
    echo 'macro one() { 1 }' >tools/library
    xr 1 check -f tools "$KERNEL"
    stderr_has 'README.md, notes.txt, sum'
    for name in damaged.yaml damaged.bt; do
        cp tools/README.md "empty/$name"
        xr 2 check -f tools -f empty "$KERNEL"
        stderr_has "$name"
        rm "empty/$name"
    done
    xr 2 -f "$DATA/files.bt" "$KERNEL"
    stderr_has 'this is a bpftrace script, which is for `xresolve check -f`'
    xr 2 decode -f "$DATA/files.yaml" "$KERNEL" /dev/null
    stderr_has 'a Tetragon policy'
}

@test "a damaged file, or one without bounds, is an error that names its line" {
    refused() {
        xr 2 check -f file "$KERNEL"
        stderr_has "$1"
    }
    printf 'k:vfs_read {\n if (1 { }\n}' >file && refused 'line 3: this } closes nothing'
    printf 'k:vfs_read { }\n/* x' >file && refused 'line 2: this comment never ends'
    printf 'k:vfs_read { }\nk:vfs_write' >file && refused 'line 2: expected probes'
    printf 'k:vfs_read { }\nstruct\xc2\xa0a { }' >file && refused 'line 2: the byte 0xc2'
    echo 'macro m() { m() } BEGIN { m() }' >file && refused 'nest too deeply'
    { echo 'BEGIN { m40 } macro m0() { 1 }' && for i in {1..40}; do echo "macro m$i() { m$((i - 1)) + m$((i - 1)) }"; done; } >file
    refused 'too many'
    printf 'kind: TracingPolicy\nspec: [\n  a: }' >file && refused 'line 3'
    printf 'kind: TracingPolicy\nspec: &a [*a]' >file && refused 'no anchor'
    printf 'kind: TracingPolicy\nspec: %s' "$(printf '[%.0s' {1..5000})" >file && refused 'more than 64 deep'
    { echo $'kind: TracingPolicy\na0: &a0 [x]' && for i in {1..40}; do echo "a$i: &a$i [*a$((i - 1)), *a$((i - 1))]"; done; } >file
    refused 'aliases written out'
}

@test "every format points at the finding's own line" {
    cp "$DATA/files.bt" .
    for format in text markdown junit; do
        xr 1 check -f files.bt --format $format "$KERNEL"
        output_matches 'arg-unavailable.*files.bt:15|files.bt:15: arg-unavailable'
    done
    output_lacks ' file='
    output_lacks ' line='
    xmllint --noout - <<<"$output"
    xr 1 check -f files.bt --format github "$KERNEL"
    output_has '::error file=files.bt,line=15,title=arg-unavailable'
}

@test "GitHub gets ten annotations of a level, the gravest first, and a count of the rest" {
    { yes do_trap | head -n 11 && echo 'gone##[error]'; } >list
    xr 1 check -f list --format github "$KERNEL"
    assert_equal "$(grep -c '^::error' <<<"$output")" 10
    [[ ${lines[0]} == '::error file=list,line=12,'* ]]
    assert_equal "${lines[9]}" '::error title=xresolve check::3 more errors are in the log'
    output_matches '^refused on .*list:11: do_trap'
    { yes 'gone##[error]' | head -n 11; } >list
    xr 1 check -f list --format github "$KERNEL"
    assert_equal "$(grep -v '^::' <<<"$output" | grep -c '##\[')" 0
}

@test "the manual's steps for CI" {
    mkdir -p bin build/bpf tools policies kernels/{old,new}
    ln -s "$XRESOLVE" bin/xresolve
    for age in old new; do
        cp "$FIXTURES/check/$age/vmlinux" kernels/$age
        pahole --btf_encode_detached=kernels/$age/vmlinux.btf kernels/$age/vmlinux
    done
    echo '__attribute__((section("kprobe/security_map_alloc"))) int probe(void) { return 0; }' >build/probe.c
    clang-19 -target bpf -O2 -g -c build/probe.c -o build/bpf/probe.o
    echo 'k:nonesuch {} k:inet_accept { @ = arg1; }' >tools/accept.bt
    echo '{kind: TracingPolicy, spec: {kprobes: [{call: security_map_alloc, syscall: false}]}}' >policies/maps.yaml
    mapfile -t steps < <(sed -n 's/^  run: //p' "$ROOT/docs/tracers.md")
    PATH=$PWD/bin:$PATH
    run -1 bash -c "${steps[0]}"
    output_matches '^::error file=.*build/probe.c,line=1,title=missing on kernels/new'
    run -1 bash -c "${steps[1]}"
    assert_equal "$(grep ^::error <<<"$output" | cut -d: -f3)" \
        'error file=tools/accept.bt,line=1,title=signature-changed on kernels/new'
    run -1 bash -c "${steps[2]}"
    assert_equal "$(xmllint --xpath 'string(//testcase[failure]/@classname)' report.xml)" kernels/new
}
