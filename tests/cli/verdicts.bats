#!/usr/bin/env bats
# Where probes are refused, where entries go, and `lint`. fixtures/kernel/*.c says what each function is.

load helper

abis() {
    local folder
    for folder in "$FIXTURES"/*/demo.ko; do basename "${folder%/*}"; done
}

# lint_lines STATUS ABI LINE...: lints the lines against the fixture and its module.
lint_lines() {
    printf '%s\n' "${@:3}" >lines
    xr "$1" lint --with "$FIXTURES/$2/demo.ko" "$FIXTURES/$2/vmlinux" lines
}

words() {
    cut -d' ' -f2,3 <<<"$output" | paste -sd,
}

@test "each kind of forbidden text is refused on every ABI" {
    for abi in $(abis); do
        dot=$([[ $abi == ppc64 ]] && echo . || true)
        # +4, since on Thumb a ban begins and ends one byte late.
        lint_lines 1 "$abi" "p ${dot}do_trap+4" "p ${dot}kprobe_fault_handler" "p ${dot}irqentry_enter" \
            "p ${dot}_copy_from_iter" "p ${dot}vfs_caches_init" "p ${dot}t_show" \
            "p demo:${dot}demo_fault+4" "p demo:${dot}demo_untraced+4"
        assert_equal "$abi $(words)" "$abi reject blacklisted,reject blacklisted,reject blacklisted,reject notrace,\
reject not-text,reject not-unique,reject blacklisted,reject notrace"
    done
}

@test "what the main job prints, lint accepts, on every ABI" {
    for abi in $(abis); do
        xr 0 --allow partly-refused,unrecorded --with "$FIXTURES/$abi/demo.ko" "$FIXTURES/$abi/vmlinux" \
            vfs_read t_show demo_read rw_verify_area
        lint_lines 0 "$abi" "${lines[@]}"
        output_lacks unknown
    done
}

@test "a function's one jump label and one WARN are found on every ABI" {
    for abi in $(abis); do
        dot=$([[ $abi == ppc64 ]] && echo . || true)
        for function in "${dot}schedule" "demo:${dot}demo_ioctl"; do
            file=$([[ $function == demo:* ]] && echo demo.ko || echo vmlinux)
            size=$(llvm-nm-19 -S "$FIXTURES/$abi/$file" | awk -v name="${function##*[:.]}" '$4 == name { print $2 }')
            step=$([[ $abi == *86* ]] && echo 1 || echo 2)
            mapfile -t sweep < <(seq -f "p $function+%g" 0 "$step" $((0x$size - 1)))
            lint_lines 1 "$abi" "${sweep[@]}"
            assert_equal "$abi $function $(grep -c "static key" <<<"$output")" "$abi $function 1"
            assert_equal "$abi $(grep -c "BUG or WARN" <<<"$output")" "$abi $([[ $abi == mips* || $abi == sparc64 ]] && echo 0 || echo 1)"
            assert_equal "$abi $(grep -c "exception table" <<<"$output")" "$abi $([[ $abi == arm64* ]] && echo 1 || echo 0)"
        done
    done
}

@test "every site of an exception table is seen, with entries of 8 bytes or of 12" {
    for rest in '' ', 2'; do
        for sites in 1 2 3 6 48; do
            {
                printf '.section .modinfo,"a"\n.asciz "name=faults"\n.text\n.type copies,@function\ncopies: nop; nop\n'
                for ((i = 0; i < sites; i++)); do
                    printf '1: ldr x0, [x1]\n2: nop\n.pushsection __ex_table,"a"\n.long 1b - ., 2b - .%s\n.popsection\n' "$rest"
                done
                printf 'ret\n.size copies, . - copies\n'
            } | clang-19 --target=aarch64-linux-gnu -c -x assembler - -o faults.ko
            xr 1 lint faults.ko - < <(seq -f 'p faults:copies+%g' 8 4 $((sites * 8 + 4)))
            assert_equal "$(awk '/exception table/ { print $1 }' <<<"$output")" "$(seq 1 2 $((sites * 2)))"
        done
    done
}

@test "instruction boundaries are the disassembler's" {
    for abi in x86_64 i386 s390x arm-thumb2; do
        mapfile -t starts < <(llvm-objdump-19 -d --disassemble-symbols=vfs_write "$FIXTURES/$abi/vmlinux" |
            sed -n 's/^ *\([0-9a-f]*\): .*/\1/p')
        want=$(for start in "${starts[@]}"; do echo $((0x$start - 0x${starts[0]})); done)
        step=$([[ $abi == *86* ]] && echo 1 || echo 2)
        mapfile -t sweep < <(seq -f "p vfs_write+%g" 0 "$step" "${want##*$'\n'}")
        lint_lines 1 "$abi" "${sweep[@]}"
        assert_equal "$(awk -v step="$step" '$3 != "mid-instruction" { print ($1 - 1) * step }' <<<"$output")" "$want"
    done
}

@test "data inside an Arm function is refused, and the instructions after it are found" {
    for abi in arm armeb arm-thumb2; do
        llvm-objdump-19 -d --no-show-raw-insn "$FIXTURES/$abi/demo.ko" |
            sed -n '/<demo_ioctl>:/,/<demo_fault>:/s/^ *\([0-9a-f]*\): /\1 /p' >listing
        start=$(awk 'NR == 1 { print $1 }' listing)
        mapfile -t rows < <(grep -A1 '\.word' listing)
        lint_lines 1 "$abi" "$(for row in "${rows[@]}"; do echo "p demo:demo_ioctl+$((0x${row%% *} - 0x$start))"; done)"
        assert_equal "$abi $(words)" "$abi reject not-text,unsafe not-text,accept -"
    done
}

@test "a tracepoint takes one probe, unless the kernel can share it" {
    for name in _stext start_kernel schedule do_exit panic trace_fprobe_create __probestub_kfree __probestub_kmalloc _etext \
        __start_mcount_loc __stop_mcount_loc; do
        printf 'ffffffff81%06x T %s\n' $((++count * 256)) "$name"
    done >System.map
    printf '%s\n' "t:a kfree" "t:b kfree" "t:c kmalloc" "-:tracepoints/a" "t:d kfree" >lines
    xr 1 lint --arch x86_64 System.map lines
    assert_equal "$(words)" "unknown needs-file,reject duplicate,unknown needs-file,accept -,unknown needs-file"
    echo "ffffffff81000180 t tracepoint_user_put" >>System.map
    xr 0 lint --arch x86_64 System.map lines
}

@test "an offset inside an instruction names the boundaries on each side, and never moves" {
    xr 1 "$FIXTURES/x86_64/vmlinux" vfs_read+1
    output_is
    stderr_has "vfs_read+0 and vfs_read+5"
    xr 1 "$FIXTURES/arm64/vmlinux" vfs_read+4
    stderr_has CONFIG_KPROBES_ON_FTRACE
    stderr_has "vfs_read+0 and vfs_read+8"
}

@test "a refusal names the option that would lift it, and --force prints the line all the same" {
    xr 1 --force "$FIXTURES/x86_64/vmlinux" _copy_from_iter
    output_is "p:probe/_copy_from_iter _copy_from_iter+0"
    stderr_has CONFIG_KPROBE_EVENTS_ON_NOTRACE
}

@test "ELFv2: an entry goes to the local entry, and the global one is unsafe" {
    for abi in ppc64le ppc64-elfv2; do
        xr 0 "$FIXTURES/$abi/vmlinux" do_fork do_fork%return
        output_is "p:probe/do_fork do_fork+8" "r:probe/do_fork__return do_fork+8"
        offset=$(awk '$3 == "_stext" { a = $1 } $3 == "do_fork" { b = $1 } END { print "0x" b " - 0x" a }' \
            "$FIXTURES/$abi/System.map")
        lint_lines 1 "$abi" "p _stext+$((offset))" "p _stext+$((offset + 8))" "p do_fork"
        assert_equal "$(words)" "unsafe global-entry,accept -,accept -"
    done
}

@test "ELFv2: from a map the kernel must find the local entry, so no anchor will do" {
    xr 0 --arch ppc64le "$FIXTURES/ppc64le/System.map" do_fork
    output_is "p:probe/do_fork do_fork+0"
    xr 1 --arch ppc64le --anchor _stext "$FIXTURES/ppc64le/System.map" do_fork
    stderr_has vmlinux
}

@test "ELFv1: a descriptor's name is refused in favour of the dotted one" {
    lint_lines 1 ppc64 "p do_fork" "p .do_fork"
    output_matches '^1 reject .*\.do_fork'
    output_matches '^2 accept -$'
}

@test "riscv: an entry steps past the ftrace site, which rules out a return probe" {
    xr 1 "$FIXTURES/riscv64/vmlinux" vfs_read
    stderr_has '--allow unrecorded'
    printf 'CONFIG_%s=y\n' KPROBE_EVENTS GENERIC_ENTRY ARCH_HAVE_NMI_SAFE_CMPXCHG >safe.config
    xr 0 --with safe.config "$FIXTURES/riscv64/vmlinux" vfs_read
    output_is "p:probe/vfs_read vfs_read+8"
    xr 1 "$FIXTURES/riscv64/vmlinux" vfs_read%return
    stderr_has CONFIG_KPROBES_ON_FTRACE
    lint_lines 1 riscv64 "p vfs_read+"{0,2,4,8}
    assert_equal "$(words)" "reject ftrace-site,reject mid-instruction,unsafe ftrace-site,accept -"
}

@test "riscv: a map cannot show the step, so it asks for vmlinux" {
    xr 1 --arch riscv64 "$FIXTURES/riscv64/System.map" vfs_read
    output_is
    stderr_has "add vmlinux"
}

@test "a module's init text is printed with a caution" {
    xr 0 --with "$FIXTURES/arm/demo.ko" "$FIXTURES/arm/vmlinux" demo_init
    output_has demo:demo_init+0
    stderr_has "before loading"
}

@test "a map or a debug-only file decides what it can, and names the file that would decide the rest" {
    llvm-objcopy-19 --only-keep-debug "$FIXTURES/x86_64/vmlinux" vmlinux.debug
    printf 'p %s\n' do_trap irqentry_enter vfs_caches_init nothing >bad
    for file in "$FIXTURES/x86_64/System.map" vmlinux.debug; do
        xr 1 lint --arch x86_64 "$file" bad
        assert_equal "$(words)" "reject blacklisted,reject blacklisted,reject not-text,reject not-found"
        xr 0 lint --arch x86_64 "$file" - <<<"p _copy_from_iter"
        output_matches '^1 unknown needs-file .*add vmlinux'
        xr 1 lint --strict --arch x86_64 "$file" - <<<"p vfs_read"
    done
}

@test "a program whose only symbol is at address 0 is judged like any other" {
    printf '%s\n' '.globl f' '.type f, @function' 'f: movl %edi, %eax' 'ret' '.size f, 3' >zero.s
    echo 'SECTIONS { . = 0; .text : { *(.text) } }' >zero.lds
    clang-19 --target=x86_64-linux-gnu -c zero.s
    ld.lld-19 -T zero.lds -e f zero.o -o zero
    offset=$(($(llvm-readelf-19 -lW zero | awk '$1 == "LOAD" { print $2 }')))
    xr 0 --target-path /zero zero f
    output_is "p:probe_zero/f /zero:$offset"
    xr 1 lint zero - < <(printf 'p:e%s /zero:%s\n' 1 $((offset + 1)) 2 $((offset + 2)))
    assert_equal "$(words)" "unsafe mid-instruction,accept -"
}

@test "of several markers at one address, the first note decides" {
    printf '%s\n' '.globl f' 'f: nop' 'ret' '.data' 'counter: .short 0' '.section .note.stapsdt, "", @note' >folded.s
    for name in a b c; do
        printf '%s\n' '.long 8, 29, 3' '.asciz "stapsdt"' '.quad f, 0, counter' ".asciz \"p\", \"$name\", \"\"" '.balign 4'
    done >>folded.s
    clang-19 --target=x86_64-linux-gnu -c folded.s
    ld.lld-19 -e f folded.o -o folded
    offset=$(($(llvm-readelf-19 -lW folded | awk '$1 == "LOAD" && / R E / { print $2 }')))
    xr 1 lint folded - <<<"p /folded:$offset"
    output_matches '^1 unsafe no-semaphore .* marker p:a '
}

@test "lint numbers rows and columns as the file does, however it was saved" {
    printf '\xef\xbb\xbf# probes\r\n\r\np:a vfs_read # first\r\n  p:b vfs_read %%rdi\r\n-:a' >lines
    xr 1 lint "$FIXTURES/x86_64/vmlinux" lines
    assert_equal "${lines[0]}" "3 accept -"
    [[ ${lines[1]} == "4 reject syntax column 16: "*%rdi* ]]
    assert_equal "${lines[2]}" "5 accept -"
}

@test "lint writes no control character, and refuses a line that is too long" {
    lint_lines 1 x86_64 $'p vfs\e[2Jread' "p vfs_read $(printf '%5000s' %di)"
    output_has '\x1b[2J'
    output_matches '^2 reject limit'
}

@test "a removal that names a place takes only the probes there, and a miss shows the kernel's spelling" {
    for name in g/e e; do
        lint_lines 1 x86_64 "p:g/e absent:f+0x10 a=%di" "p:g/e absent:f+0x10 a=%si" "p:g/e absent:f+32 a=%di" \
            "-:$name absent:f+0x20" "-:$name absent:f+16 a=%si" "-:$name absent:f+16 a=%si" "-:$name absent:f+16" \
            "-:$name absent:f+16" "-:$name" "-:$name absent:f+32"
        assert_equal "$(tail -n +4 <<<"$output" | cut -d' ' -f2 | paste -sd,)" \
            reject,accept,reject,accept,reject,accept,reject
        output_matches '^4 reject not-found .* line 3 begins absent:f\+32$'
        output_matches '^10 reject not-found column 1:'
    done
}

@test "lint names every register, a missing symbol, and what kind of line it reads" {
    lint_lines 1 x86_64 "p vfs_read %rip" "p %return" "vfs_read count"
    output_matches '^1 reject syntax .* ip\b'
    output_lacks " more"
    output_matches "^2 reject not-found column 3: the symbol's name is missing"
    output_matches '^3 reject syntax .*not specs'
}

@test "lint exits 2 on what is no list of definitions, and warns of an empty one" {
    xr 2 lint "$FIXTURES/x86_64/vmlinux" missing
    stderr_has missing
    xr 2 lint "$FIXTURES/x86_64/vmlinux" "$FIXTURES/x86_64/demo.ko"
    output_is
    xr 0 lint "$FIXTURES/x86_64/vmlinux" - <<<"# nothing"
    stderr_has "no definitions"
}

@test "a kernel without MAXACTIVE takes the count, and ignores it and the event's name" {
    sed 's/r\[maxactive\]/r           /' "$FIXTURES/x86_64/vmlinux" >vmlinux
    printf '%s\n' 'r10:a vfs_read' 'px:b vfs_read' 'r:c vfs_read' >lines
    xr 1 lint vmlinux lines
    assert_equal "$(words)" "unsafe unsupported,unsafe unsupported,accept -"
}
