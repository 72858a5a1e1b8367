# Files of one target that disagree exit with 2, and both are named. Also BTF as the only file.
# shellcheck disable=SC2016  # $params is a spec's word
load helper

K=$FIXTURES/x86_64
objcopy() { llvm-objcopy-19 "$@"; }

# disagree FILE OTHER WHY ARG...
disagree() {
    xr 2 "${@:4}" vfs_read
    output_is
    stderr_has "$1: "
    stderr_has "$2"
    stderr_has "$3"
}

# module NAME VERMAGIC [VERSION [MODINFO]]: one that imports vfs_read, with that version of it if there is one.
module() {
    cat >"$1.s" <<END
    .text
    .type $1_entry, @function
$1_entry: jmp vfs_read
    .section .modinfo, "a"
    .asciz "name=$1", "vermagic=$2" ${4:+, $4}
    ${3:+.section __versions, \"a\"; .quad $3; .asciz \"vfs_read\"; .balign 64}
END
    x86_64-linux-gnu-gcc -c "$1.s" -o "$1.ko"
}

# exporting_kernel FILE NAME: exports NAME with the version 0x12345678, and has its vermagic.
exporting_kernel() {
    cat >kernel.s <<END
    .text
    .globl _stext
    .type vfs_read, @function
_stext: nop
vfs_read: ret
_etext:
    .section .rodata
linux_banner: .asciz "Linux version 6.1.0-7 (a@b) (gcc) #1 SMP\n"
vermagic: .asciz "6.1.0-7 SMP modversions "
__start___ksymtab:
__ksymtab_first: .long 0, 0, 0
__ksymtab_$2: .long 0, 0, 0
__stop___ksymtab:
__start___kcrctab: .long 0x11111111, 0x12345678
__stop___kcrctab: .byte 0
END
    x86_64-linux-gnu-gcc -c kernel.s
    ld.lld-19 -e _stext -Ttext=0xffffffff81000000 kernel.o -o "$1"
}

# btf_of FILE OUT [OPTION]
btf_of() { pahole "--btf_encode_detached=$2" "${@:3}" "$1"; }

@test "a module of another release, or with other versions of its symbols" {
    exporting_kernel vmlinux vfs_read
    module same '6.1.0-7 SMP modversions ' 0x12345678
    module stable '6.1.0-8 SMP modversions ' 0x12345678
    xr 0 info --with same.ko --with stable.ko vmlinux
    stderr_is_empty
    module plain '6.1.0-8 SMP modversions '
    disagree plain.ko vmlinux "built for 6.1.0-8" --with plain.ko vmlinux
    disagree plain.ko same.ko "built for 6.1.0-8" --with plain.ko same.ko
    module later '6.12.0-1 SMP modversions ' 0x12345678
    disagree later.ko vmlinux "built for 6.12.0-1" --with later.ko vmlinux
    module preempt '6.1.0-7 SMP preempt modversions ' 0x12345678
    disagree preempt.ko vmlinux "would refuse it" --with preempt.ko vmlinux
    module rebuilt '6.1.0-7 SMP modversions ' 0x87654321
    disagree rebuilt.ko vmlinux "version 0x87654321 of vfs_read, not 0x12345678" --with rebuilt.ko vmlinux
    mkdir tree && mv same.ko rebuilt.ko tree
    disagree tree/rebuilt.ko vmlinux "of vfs_read" --with tree vmlinux
    xr 0 info -m same --with tree vmlinux
}

@test "a module that imports what a map's kernel does not export" {
    module own '6.1.0-7 SMP ' '' '"depends=", "intree=Y"'
    for name in vfs_read vfs_write; do
        exporting_kernel vmlinux $name
        llvm-nm-19 -n vmlinux >$name.map
    done
    xr 0 info --with own.ko vfs_read.map
    disagree own.ko vfs_write.map "does not export vfs_read" --with own.ko vfs_write.map
}

@test "a module of a later series than a map's symbols allow" {
    module own '6.12.0-1 SMP '
    number=0
    for name in _text start_kernel schedule do_exit panic vfs_read kprobe_dispatcher print_type_{x8,symbol,char}; do
        printf 'ffffffff81%06x T %s\n' $((number++ * 64)) "$name"
    done >later.map
    grep -v print_type_char later.map >earlier.map
    xr 0 info --arch x86_64 --with own.ko later.map
    disagree own.ko earlier.map "is from before 6.3" --arch x86_64 --with own.ko earlier.map
}

@test "BTF of another kernel" {
    btf_of "$K/vmlinux" own.btf
    btf_of "$FIXTURES/source/gcc-4/vmlinux" other.btf
    btf_of "$FIXTURES/arm/vmlinux" narrow.btf
    objcopy --add-section .BTF=own.btf "$K/vmlinux" vmlinux
    xr 0 --with own.btf vmlinux vfs_read
    disagree other.btf vmlinux "differs" --with other.btf vmlinux
    disagree other.btf "$K/System.map" "lacks" --arch x86_64 --with other.btf "$K/System.map"
    disagree other.btf own.btf "differs" --arch x86_64 --with own.btf --with other.btf "$K/System.map"
    disagree narrow.btf "$K/vmlinux" "word size" --with narrow.btf "$K/vmlinux"
}

@test "a module's BTF that continues another kernel's" {
    btf_of "$K/vmlinux" own.btf
    btf_of "$FIXTURES/source/gcc-4/vmlinux" other.btf
    objcopy --add-section .BTF=own.btf "$K/vmlinux" vmlinux
    objcopy --strip-debug "$K/demo.ko" bare.ko
    for base in own other; do
        mkdir $base
        btf_of "$K/demo.ko" $base/demo --btf_base=$base.btf
        objcopy --add-section .BTF=$base/demo bare.ko $base.ko
    done
    xr 0 --with own.ko vmlinux 'demo_read count'
    xr 0 --with bare.ko --with own/demo vmlinux 'demo_read count'
    disagree other.ko vmlinux "another build" --with other.ko vmlinux
    disagree other/demo vmlinux "another build" --with bare.ko --with other/demo vmlinux
}

@test "a .config of another release, word size or build" {
    config() { printf '# Linux/x86 %s Kernel Configuration\n' "$1" && printf 'CONFIG_%s\n' KPROBES_ON_FTRACE=y "${@:2}"; }
    config 6.12.34 KPROBES=y >own
    xr 0 info --with own "$K/vmlinux"
    config 6.1.0 KPROBES=y >older
    disagree older "$K/vmlinux" "Linux 6.1.0" --with older "$K/vmlinux"
    config 6.12.0 X86_32=y >narrow
    disagree narrow "$K/vmlinux" "32-bit" --with narrow "$K/vmlinux"

    { printf IKCFG_ST && config 6.12.0 KPROBES=y HZ=250 MODULE_SIG_ALL=y | gzip && printf IKCFG_ED; } >blob
    printf '.section .rodata\n.incbin "blob"\n' | x86_64-linux-gnu-gcc -c -xassembler - -o blob.o
    module configs '6.12.0-fixture SMP'
    ld.lld-19 -r configs.ko blob.o -o built-in.ko
    config 6.12.0 KPROBES=y HZ=250 >same
    xr 0 info --with same --with built-in.ko "$K/vmlinux"
    config 6.12.0 KPROBES=y HZ=100 >faster
    disagree faster built-in.ko "CONFIG_HZ is 100 here" --with faster --with built-in.ko "$K/vmlinux"
    config 6.12.0 HZ=250 >fewer
    disagree fewer built-in.ko "CONFIG_KPROBES is not set here" --with fewer --with built-in.ko "$K/vmlinux"
}

@test "a .config that a map's functions belie" {
    config() { printf '#\n# Linux/x86 %s Kernel Configuration\n' "$1" && printf 'CONFIG_%s=y\n' "${@:2}"; }
    for name in _stext start_kernel schedule do_exit panic vfs_read init_kprobes kprobe_dispatcher print_type_x8 \
        print_type_symbol _etext; do
        printf 'ffffffff8100%04x T %s\n' $((16 * ++row)) $name
    done >map
    config 6.1.0 KPROBES KPROBE_EVENTS >own
    xr 0 info --with own map
    config 6.1.0 KPROBES >fewer
    disagree fewer map "has kprobe_dispatcher" --with fewer map
    config 6.1.0 KPROBES KPROBE_EVENTS KPROBES_ON_FTRACE >extra
    disagree extra map "lacks kprobe_ftrace_handler" --with extra map
    config 6.12.0 KPROBES KPROBE_EVENTS >later
    disagree later map "from before 6.3" --with later map
}

@test "kallsyms without addresses is held to its names" {
    sed 's/^[0-9a-f]*/0000000000000000/' "$K/System.map" >hidden
    xr 0 --with hidden "$K/vmlinux" vfs_read
    sed 's/ vfs_write$/ vfs_scribble/' hidden >other
    disagree other "$K/vmlinux" "another kernel" --with other "$K/vmlinux"
}

@test "BTF alone is a target, raw or as btfhub packs it" {
    specs=('vfs_read count file->f_flags' 'vfs_read%return $retval' 'vfs_writ?')
    for abi in x86_64 arm64 s390x; do
        btf_of "$FIXTURES/$abi/vmlinux" 6.12.0-fixture.btf
        tar -cJf archive 6.12.0-fixture.btf
        xr 0 --arch $abi --with archive "$FIXTURES/$abi/System.map" "${specs[@]}"
        want=$output
        for file in 6.12.0-fixture.btf archive; do
            xr 0 --arch $abi $file "${specs[@]}"
            assert_equal "$output" "$want"
            stderr_has "is BTF alone, so it cannot show"
        done
    done
    xr 0 info --arch s390x archive
    output_matches '^release: +6.12.0-fixture$'
    output_matches '^symbol-table: +BTF$'
    xr 1 --arch s390x archive 0x1000
    stderr_has "has no addresses"
    xr 2 archive vfs_read
    stderr_has "add --arch"
    xr 2 --arch x86_64 archive vfs_read
    stderr_has "big-endian and 64-bit, but --arch says x86_64"
}
