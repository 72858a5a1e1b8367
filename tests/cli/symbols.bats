#!/usr/bin/env bats
# Specs to lines, from symbol tables.
# shellcheck disable=SC2154  # bats sets stderr
load helper

X86=$FIXTURES/x86_64

# offset_from MAP ANCHOR NAME: the distance from ANCHOR to each symbol NAME, by the linker's map.
offset_from() {
    local base address
    base=$(awk -v name="$2" '$3 == name {print $1}' "$1")
    while read -r address; do
        echo $((0x$address - 0x$base))
    done < <(awk -v name="$3" '$3 == name {print $1}' "$1")
}

# write_map ROW...: a System.map of 64-bit text, with one function of these names in each 256 bytes.
write_map() {
    local address=0xffffffff81000000 name
    for name in _stext "$@" _etext; do
        printf '%016x T %s\n' "$address" "$name"
        address=$((address + 256))
    done >System.map
}

@test "a ppc64 ET_DYN kernel gives the dot symbol, and the same offset from either file" {
    for file in vmlinux System.map; do
        xr 0 --arch ppc64 "$FIXTURES/ppc64/$file" do_fork
        output_is 'p:probe/do_fork .do_fork+0'
        xr 0 --arch ppc64 --anchor _text "$FIXTURES/ppc64/$file" do_fork
        output_is 'p:probe/do_fork _text+701488'
    done
}

@test "every ABI resolves a function of its kernel and of its module" {
    for folder in "$FIXTURES"/*/; do
        [[ -e $folder/System.map && -e $folder/demo.ko ]] || continue
        case $folder in
        */ppc64/) want=('.vfs_write+0' '.demo_read+0') ;;
        */ppc64le/ | */ppc64-elfv2/ | */riscv64/) want=('vfs_write+8' 'demo_read+8') ;;
        *) want=('vfs_write+0' 'demo_read+0') ;;
        esac
        xr 0 --allow unrecorded "$folder/vmlinux" --with "$folder/demo.ko" vfs_write demo_read
        output_is "p:probe/vfs_write ${want[0]}" "p:probe/demo_read demo:${want[1]}"
    done
}

@test "each function of a duplicated name gets an anchored line" {
    mapfile -t offsets < <(offset_from "$X86/System.map" _stext t_show)
    for file in vmlinux System.map; do
        xr 0 --arch x86_64 "$X86/$file" t_show
        output_is "p:probe/t_show _stext+${offsets[0]}" "p:probe/t_show _stext+${offsets[1]}"
    done
}

@test "a name that a module has too is anchored in vmlinux" {
    printf '%s\n' 'ffffffff81000000 T _stext' 'ffffffff81000100 t probe' 'ffffffff81000200 T _etext' \
        $'ffffffffc0000000 t first\t[disk]' $'ffffffffc0000040 t probe\t[disk]' $'ffffffffc0000060 t probe\t[disk]' >kallsyms
    xr 0 --arch x86_64 kallsyms probe=probe
    output_is 'p:probe/probe _stext+256' 'p:probe/probe disk:first+64' 'p:probe/probe disk:first+96'
    xr 0 --arch x86_64 kallsyms -m disk first
    output_is 'p:probe/first disk:first+0'
}

@test "a source name finds its clones, never a cold part, and a .part only when nothing else is left" {
    write_map a.cold a.isra.0 a.constprop.0.isra.0 a.isra.0.cold __pfx_b b b.part.0 c.part.0 d.llvm.123 ab
    xr 1 --arch x86_64 System.map c
    xr 0 --arch x86_64 --no-inlines System.map a b c d
    output_is 'p:probe/a a.isra.0+0' 'p:probe/a a.constprop.0.isra.0+0' 'p:probe/b b+0' 'p:probe/c c.part.0+0' \
        "p:probe/d _stext+$(offset_from System.map _stext d.llvm.123)"
    stderr_has 'a.isra.0'
    xr 0 --arch x86_64 System.map b.part.0
    output_is 'p:probe/b b.part.0+0'
}

@test "sys_NAME finds the target's syscall entry" {
    for row in x86_64:__x64_sys_read i386:__ia32_sys_read arm64:__arm64_sys_read s390x:__s390x_sys_read \
        arm:sys_read ppc64:.sys_read sparc64:sys_read; do
        xr 0 "$FIXTURES/${row%:*}/vmlinux" sys_read
        output_is "p:probe/sys_read ${row#*:}+0"
    done
    xr 0 "$X86/vmlinux" 'sys_wr*'
    output_is 'p:probe/sys_write __x64_sys_write+0'
}

@test "returns, offsets, addresses, groups and raw arguments" {
    write_map first second
    # shellcheck disable=SC2016  # the kernel's own variable
    xr 0 --arch x86_64 --group farm System.map 'first%return $retval' second+0x10 0xffffffff81000120 'io:go=first n=%di:u32'
    # shellcheck disable=SC2016
    output_is 'r:farm/first__return first+0 $retval' 'p:farm/second second+16' 'p:farm/first first+32' \
        'p:io/go first+0 n=%di:u32'
}

@test "an offset past the function's end is refused, and printed only by force" {
    write_map first second
    xr 1 --arch x86_64 System.map first+260
    output_is
    stderr_has 'ask for second+4'
    xr 1 --arch x86_64 --force System.map first+260
    output_is 'p:probe/first second+4'
}

@test "a glob drops what cannot be probed with one note, and naming it outright fails" {
    xr 0 "$X86/vmlinux" 'vfs_*'
    output_has 'p:probe/vfs_read vfs_read+0'
    output_lacks vfs_caches_init
    assert_equal "$(grep -c vfs_caches_init <<<"$stderr")" 1
    xr 1 "$X86/vmlinux" vfs_caches_init
    stderr_has not-text
}

@test "event names fit the kernel's limit and never collide" {
    long=$(printf 'f%.0s' {1..63})
    write_map "${long}a" "${long}b" f
    xr 0 --arch x86_64 System.map "${long}a" "${long}b" "${long}a%return" f f+4 f_1=f
    output_is "p:probe/$long ${long}a+0" "p:probe/${long:2}_1 ${long}b+0" "r:probe/${long:8}__return ${long}a+0" \
        'p:probe/f f+0' 'p:probe/f_2 f+4' 'p:probe/f_1 f+0'
}

@test "two specs may not ask for one event name" {
    xr 1 "$X86/vmlinux" io=vfs_read io=vfs_write other:io=vfs_write
    output_is 'p:probe/io vfs_read+0' 'p:other/io vfs_write+0'
    stderr_has 'already asked for by io=vfs_read'
}

@test "a miss suggests near names and hides no other spec" {
    xr 1 "$X86/vmlinux" vfs_raed 'vfs_read+' init_task vfs_write
    output_is 'p:probe/vfs_write vfs_write+0'
    stderr_has 'near names: vfs_read'
    stderr_has 'not an offset'
    stderr_has "'init_task' is data"
    xr 1 "$X86/vmlinux" "$X86/demo.ko" vfs_write
    stderr_has 'put --with before it'
}

@test "lists have optional lines and alternatives, and errors give file and line" {
    printf '%s\n' '?gone' 'old_read || do_trap || vfs_read # renamed' 'missing || lost' '?do_trap' >list
    xr 1 "$X86/vmlinux" -f list vfs_write
    output_is 'p:probe/old_read vfs_read+0' 'p:probe/vfs_write vfs_write+0'
    stderr_has 'note: list:1: '
    stderr_has 'using vfs_read'
    stderr_has 'error: list:3: '
    stderr_has 'error: list:4: '
}

@test "an anchor that cannot work is refused" {
    xr 1 --anchor nowhere "$X86/vmlinux" vfs_read
    stderr_has 'anchor nowhere is not a symbol'
    xr 1 --anchor t_show "$X86/vmlinux" vfs_read
    stderr_has 'does not name one symbol'
    xr 1 --anchor _etext "$X86/vmlinux" vfs_read
    stderr_has 'negative offset'
    write_map first
    echo '0000000000001000 D __start_per_cpu' >>System.map
    xr 1 --arch x86_64 --anchor __start_per_cpu System.map first
    stderr_has 'over 4 GiB below'
}

@test "where System.map cannot show the offset, vmlinux is asked for" {
    xr 0 --arch ppc64le "$FIXTURES/ppc64le/System.map" vfs_write
    output_is 'p:probe/vfs_write vfs_write+0'
    xr 1 --arch ppc64le --anchor _stext "$FIXTURES/ppc64le/System.map" vfs_write
    output_is
    stderr_has vmlinux
    xr 0 --anchor _stext "$FIXTURES/ppc64le/vmlinux" vfs_write
    output_is "p:probe/vfs_write _stext+$(($(offset_from "$FIXTURES/ppc64le/System.map" _stext vfs_write) + 8))"
}

@test "--strict fails what the files cannot decide, and --max-probes gives no partial list" {
    xr 1 --strict --arch x86_64 "$X86/System.map" vfs_read
    xr 0 --strict "$X86/vmlinux" vfs_read
    xr 1 --max-probes 1 "$X86/vmlinux" t_show
    output_is
    stderr_has 'raise --max-probes'
}

@test "funcs lists what can be probed" {
    xr 0 funcs "$FIXTURES/ppc64/vmlinux" 'vfs_*'
    output_is vfs_kern_mount vfs_read vfs_write
    xr 0 -k "$X86/vmlinux" -F --filter 'f*_switch | do_*'
    output_is do_fork finish_task_switch
    xr 0 -k "$X86/vmlinux" -F
    output_lacks __x64_sys_read
    xr 1 funcs "$X86/vmlinux" 'nothing*'
}

@test "a module with more sections than the ELF header can count" {
    {
        printf '.section .modinfo,"a"\n.asciz "name=wide"\n.section .gnu.linkonce.this_module,"aw"\n.zero 64\n'
        seq 66000 | awk '{printf ".section .text.f%d,\"ax\"\n.type f%d,@function\nf%d: nop; ret\n", $1, $1, $1}'
    } | clang-19 --target=x86_64-linux-gnu -c -x assembler - -o wide.ko
    xr 0 --force wide.ko f65999+1
    output_is 'p:probe/f65999 wide:f65999+1'
}

@test "near names are sought for a bounded number of misses" {
    seq 201 | sed 's/.*/vfs_raed/' >list
    xr 1 "$X86/vmlinux" -f list
    assert_equal "$(grep -c 'no function' <<<"$stderr") $(grep -c 'near names: ' <<<"$stderr")" '201 200'
    stderr_has 'first 200 missing functions only'
}

@test "a line's length is judged with the names that it will have" {
    write_map f
    args=$(printf ' a%029d=%%di:u32' {1..104}) # 4056 bytes, of the 4093 that a line may have
    xr 0 --arch x86_64 System.map "f$args"
    xr 1 --arch x86_64 System.map "$(printf 'e%.0s' {1..40})=f$args"
    output_is
}

@test "a list with no spec is warned of" {
    xr 0 "$X86/vmlinux" -f - <<<'# nothing yet'
    stderr_has 'warning: the list holds no spec'
}
