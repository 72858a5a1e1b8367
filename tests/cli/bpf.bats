#!/usr/bin/env bats
# `check` on BPF objects that clang builds from fixtures/bpf, whose sources say what is expected.
# tests/kernels/test_tracers.py holds it against libbpf itself.
load helper

LITTLE=$FIXTURES/bpf/x86_64
BIG=$FIXTURES/bpf/s390x

objcopy() { llvm-objcopy-19 "$@"; }

# findings EXIT_STATUS ARGS...: sets $output to "LINE STATUS[!] SPEC" for each.
findings() {
    xr "$1" check --format json --cmdline lsm=bpf "${@:2}"
    output=$(jq -r '.targets[0].specs[] | .spec as $spec | .findings[] |
        "\(.line) \(.status)\(if .failed then "!" else "" end) \($spec)"' <<<"$output")
}

# gives FILE RELEASE EXIT_STATUS [FINDING...]: in both byte orders.
gives() {
    local folder
    for folder in "$LITTLE" "$BIG"; do
        findings "$3" -f "$folder/$1" "$folder/$2/vmlinux"
        output_is "${@:4}"
    done
}

@test "each kind of hook" {
    gives hooks.o old 0
    gives hooks.o new 1 '4 missing! kprobe/blk_account_start' '5 missing! kretprobe/blk_flush' \
        '7 missing! kprobe.multi/blk_flu*' '9 missing! fexit/bpf_rq_release' '10 missing! lsm.s/task_free' \
        '12 missing! tp_btf/block_flush' '13 missing ?kprobe/account_page_dirtied'
}

@test "hooks that libbpf cannot attach fail, and those that cannot be checked are named" {
    gives absent.o old 1 '12 unverified kprobe in open_entry and 3 more' '4 missing! ksyscall/gone' \
        '5 missing! tracepoint/block/block_gone' '6 missing! raw_tp/block_lost' '7 inlined! kprobe/rw_verify_area' \
        '8 cloned! kprobe/finish_task_switch' '9 refused! kprobe/do_trap' '10 refused! fentry/_copy_from_iter' \
        '11 invalid! kprobe/vfs_*' '14 unverified uprobe//bin/sh:main' '15 unverified struct_ops/init' \
        '18 missing! kprobe/free_entry'
    xr 1 check -f "$LITTLE/absent.o" -f "$LITTLE/hooks.o" "$LITTLE/old/vmlinux"
    output_has 'at run time: kprobe in open_entry, fexit/dummy_read, kprobe/lookup_entry, kretprobe/lookup_return'
    assert_equal "$(grep -c '^not-checked.*verifier' <<<"$output")" 1
}

@test "each kind of CO-RE relocation, with flavours, and in a subprogram" {
    gives accesses.o old 0
    gives accesses.o new 1 '29 type-changed! struct request.result in submit' \
        '30 type-changed! struct request.tag in submit' '32 type-changed! struct request.cmd[10] in submit' \
        '34 missing! struct elevator.depth in submit' '34 unverified struct elevator in submit' \
        '36 missing! enum req_op.REQ_OP_WRITE_SAME in submit' '19 missing! struct request___mine.rq_disk in submit'
}

@test "an access fails only if no test keeps it from running" {
    gives guards.o old 0
    gives guards.o new 1 '48 missing! struct request.rq_disk in guarded_by_another' \
        '55 missing! kfunc bpf_rq_release in guarded_by_a_value' \
        '62 unverified struct request.rq_disk in guarded_by_the_loader'
}

@test "symbols, kfuncs and settings" {
    gives externs.o old 0 '13 unverified ksym jiffies in submit' '14 unverified ksym elevator in submit' \
        '18 unverified kconfig CONFIG_HZ in submit'
    gives externs.o new 1 '13 unverified ksym jiffies in submit' '14 missing! ksym elevator in submit' \
        '16 type-changed! kfunc bpf_rq_acquire in submit' '17 missing! kfunc bpf_rq_release in submit' \
        '18 unverified kconfig CONFIG_HZ in submit'
    printf 'CONFIG_%s=y\n' X86_64 KALLSYMS KALLSYMS_ALL >config
    findings 1 -f "$LITTLE/externs.o" "$LITTLE/old/vmlinux" --with config
    output_is '18 missing! kconfig CONFIG_HZ in submit'
    echo CONFIG_HZ=250 >>config
    xr 0 check --strict -f "$LITTLE/externs.o" "$LITTLE/old/vmlinux" --with config
}

@test "twins are each reported, and fail only if none works" {
    gives twins.o old 0 '7 missing kprobe/__blk_merge'
    gives twins.o new 1 '6 missing kprobe/blk_merge' '8 missing! fentry/blk_flush' '9 missing! kprobe/blk_flush'
    xr 0 check -f "$LITTLE/twins.o" "$FIXTURES/bpf/x86_64/old/vmlinux"
    output_has 'kprobe/blk_merge works instead'
    objcopy --remove-section .BTF "$LITTLE/old/vmlinux" without-btf
    findings 0 -f "$LITTLE/twins.o" without-btf
    output_is '4 refused fentry/blk_submit' '7 missing kprobe/__blk_merge' '8 refused fentry/blk_flush'
}

@test "arguments and a record's bytes are read by position" {
    gives reads.o old 0
    gives reads.o new 1 '11 type-changed! kprobe/blk_issue' '31 field-moved! tp/block/block_done'
    for folder in "$LITTLE" "$BIG"; do
        xr 0 check -f "$folder/reads.o" --format json -o saved.json "$folder/old/vmlinux"
        for baseline in "$folder/old/vmlinux" saved.json; do
            findings 1 -f "$folder/reads.o" --baseline "$baseline" "$folder/new/vmlinux"
            output=$(grep blk_wait <<<"$output")
            output_is '16 signature-changed! kprobe/blk_wait' '20 signature-changed kprobe/blk_wait'
        done
    done
}

@test "a member that libbpf finds fails if the program would get a wrong value" {
    gives misreads.o old 0 '50 unverified fentry/blk_submit'
    gives misreads.o new 1 '23 type-changed! struct request___mine.priority in misread' \
        '24 type-changed! struct request___mine.state in misread' \
        '25 type-changed! struct request___mine.owner in misread' '50 unverified fentry/blk_submit'
}

@test "a record's bytes must be the field meant, and not the common ones" {
    gives records.o old 1 '19 arg-unavailable! tp/block/block_done' '27 unverified tp/block/block_done' \
        '38 field-moved! tp/block/block_done'
    findings 1 -f "$LITTLE/records.o" "$LITTLE/new/vmlinux"
    output_has '14 field-moved! tp/block/block_done'
}

@test "the kernel's own lists say where a program may sleep, change the result or call" {
    gives permits.o old 1 '10 refused! fmod_ret/vfs_read' '11 refused! fentry.s/vfs_write' \
        '20 refused! kprobe/blk_wait'
    gives permits.o new 1 '6 refused! lsm/task_kill' '7 refused! lsm.s/file_open' '8 refused! fmod_ret/blk_submit' \
        '9 refused! fentry.s/blk_submit' '10 refused! fmod_ret/vfs_read' '11 refused! fentry.s/vfs_write' \
        '15 missing! kfunc blk_submit in call' '20 refused! kprobe/blk_wait'
    objcopy --wildcard --strip-symbol '__BTF_ID__*' "$LITTLE/new/vmlinux" without-lists
    findings 0 -f "$LITTLE/permits.o" without-lists
    output_is '15 unverified kfunc blk_submit in call'
}

@test "a strong extern is needed even if its program is not loaded" {
    gives unloaded.o old 0 '9 unverified ksym elevator in if_asked'
    gives unloaded.o new 1 '9 missing! ksym elevator in if_asked' '14 missing! kfunc bpf_rq_release in uncalled'
}

@test "a guard works only where the kernel takes it" {
    for release in old new; do
        sed 's/6\.12\.0-fixture/6.01.0-fixture/g' "$LITTLE/$release/vmlinux" >$release-6.1
    done
    gives late_guards.o old 0
    gives late_guards.o new 0
    findings 1 -f "$LITTLE/late_guards.o" old-6.1
    output_is '20 missing! kfunc bpf_rq_release in tests_a_kfunc'
    findings 1 -f "$LITTLE/late_guards.o" new-6.1
    output_is '10 missing! struct request.rq_disk in calls_a_global'
}

@test "a twin must do the same job, and excuses no wrong argument of a typed hook" {
    gives strangers.o old 0
    gives strangers.o new 1 '6 type-changed! fentry/blk_issue'
    objcopy --remove-section .BTF "$LITTLE/old/vmlinux" without-btf
    findings 1 -f "$LITTLE/strangers.o" without-btf
    output_has '10 refused! fexit/blk_submit'
}

@test "a program's objects are all found, and a function that it names may stand in for a hook" {
    for folder in "$LITTLE" "$BIG"; do
        findings 1 -f "$folder/loader" "$folder/new/vmlinux"
        output_has '4 missing kprobe/blk_account_start'
        output_has '5 missing! kretprobe/blk_flush'
        output_has '31 field-moved! tp/block/block_done'
        xr 0 check -f "$folder/loader" --cmdline lsm=bpf "$folder/old/vmlinux"
    done
}

@test "a kprobe on sys_NAME finds the system call only where cilium/ebpf loads it" {
    gives call.o old 1 '4 missing! kprobe/sys_read'
    cp "$LITTLE/call.o" call_bpfel.o
    { cat "$LITTLE/old/vmlinux" "$LITTLE/call.o" && printf '\ndep\tgithub.com/cilium/ebpf\tv0.19.0\n'; } >program
    for file in call_bpfel.o program; do
        findings 0 -f $file "$LITTLE/old/vmlinux"
        output_is '4 missing kprobe/sys_read'
    done
}

@test "findings point at the source, and name the object" {
    xr 1 check -f "$BIG/guards.o" --format github "$BIG/new/vmlinux"
    output_matches '^::error file=fixtures/bpf/guards.bpf.c,line=48,.*in guards.o: struct request has no member rq_disk'
    for format in text markdown junit; do
        xr 1 check -f "$BIG/guards.o" --format $format "$BIG/new/vmlinux"
        output_has guards.bpf.c:48
    done
    objcopy --remove-section '*.BTF*' "$LITTLE/twins.o" bare.o
    xr 1 check -f bare.o "$LITTLE/new/vmlinux"
    output_matches $'^missing\t.*\tbare.o\tkprobe/blk_flush'
}

@test "the other byte order, or a kernel without BTF, is not passed in silence" {
    xr 1 check --strict -f "$BIG/twins.o" "$LITTLE/old/vmlinux"
    output_has 'the other byte order'
    objcopy --remove-section .BTF "$LITTLE/old/vmlinux" without-btf
    xr 1 check -f "$LITTLE/reads.o" without-btf
    output_has 'this kernel has no BTF'
    objcopy --dump-section .BTF=btf "$LITTLE/old/vmlinux" unused
    xr 0 check -f "$LITTLE/reads.o" without-btf --with btf
}

@test "a damaged object is an error that names the file" {
    refused() {
        xr 2 check -f bad "$LITTLE/old/vmlinux"
        stderr_has "bad: $1"
    }
    # changed SECTION COMMAND...: the object, with that section's bytes run through the command.
    changed() {
        objcopy --dump-section "$1=section" "$LITTLE/guards.o" unused
        "${@:2}" <section >replacement
        objcopy --update-section "$1=replacement" "$LITTLE/guards.o" bad
    }
    head -c 2000 "$LITTLE/guards.o" >bad && refused 'truncated ELF file'
    head -c 4000 "$LITTLE/loader" >bad && refused 'truncated ELF file'
    objcopy --strip-all "$LITTLE/twins.o" bad && refused 'this BPF object has no symbol table'
    changed .BTF.ext head -c 200 && refused 'damaged BPF object: its .BTF.ext is cut short'
    changed .BTF head -c 200 && refused ''
    changed .text head -c 12 && refused 'damaged BPF object: a section ends inside an instruction'
    changed .text head -c 8 && refused 'damaged BPF object: a function lies outside its section'
    cp "$LITTLE/old/vmlinux" bad && refused 'this ELF file is no probe list, and holds no BPF object'
}
