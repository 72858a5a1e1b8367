#!/usr/bin/env bats
# Probes that a kernel takes, and that then do harm or never fire.
# shellcheck disable=SC2016,SC2154  # specs hold dollar signs; xr sets stderr
load helper

SAFE=rcutree.use_softirq=0

# write_map RELEASE SYMBOL...: writes System.map-RELEASE, of a whole kernel that also has these.
write_map() {
    local name count=0
    for name in _stext start_kernel schedule do_exit panic register_kprobe kprobe_dispatcher vfs_read "${@:2}" _etext; do
        printf '8010%04x T %s\n' $((++count * 256)) "$name"
    done >"System.map-$1"
}

config_with() {
    printf '#\n# Automatically generated file; DO NOT EDIT.\n#\n' >config
    printf 'CONFIG_%s\n' KPROBE_EVENTS=y "$@" >>config
}

@test "MIPS: every command holds that a kprobe needs the parameter, where RCU callbacks flush kprobes" {
    llvm-objcopy-19 --add-symbol kprobe_flush_task=.text:0,function "$FIXTURES/mips/vmlinux" vmlinux
    xr 1 vmlinux vfs_read
    output_is
    stderr_has "unsafe (boot-parameter)"
    stderr_has "$SAFE"
    xr 1 lint vmlinux - <<<'p vfs_read'
    output_matches '^1 unsafe boot-parameter '
    for query in funcs 'lines vfs_read'; do
        read -r command operand <<<"$query"
        xr 0 "$command" vmlinux ${operand:+"$operand"}
        stderr_has "$SAFE"
        xr 0 "$command" --cmdline $SAFE vmlinux ${operand:+"$operand"}
        stderr_lacks "$SAFE"
    done
    xr 0 --cmdline $SAFE vmlinux vfs_read
    stderr_is_empty
    xr 0 lint --cmdline $SAFE vmlinux - <<<'p vfs_read'
    xr 1 check -f - --target set=vmlinux --cmdline $SAFE --target unset=vmlinux <<<vfs_read
    output_matches '^# vfs_read +ok +refused'
}

@test "MIPS: the command line is read as the kernel reads it" {
    write_map 6.1.0 kprobe_flush_task rcu_gp_kthread
    for line in "a $SAFE b" rcutree.use-softirq=n 'rcutree.use_softirq="off"' "rcutree.use_softirq=1 $SAFE"; do
        xr 0 --arch mips --cmdline "$line" System.map-6.1.0 vfs_read
    done
    for line in "" threadirqs rcutree.use_softirq rcutree.use_softirq=on "$SAFE rcutree.use_softirq=1" "x$SAFE" "-- $SAFE" "a=\"b $SAFE c\""; do
        xr 1 --arch mips --cmdline "$line" System.map-6.1.0 vfs_read
    done
}

@test "MIPS: a built-in command line counts if it takes effect" {
    write_map 6.1.0 kprobe_flush_task rcu_gp_kthread
    config_with CMDLINE_BOOL=y "CMDLINE=\"quiet $SAFE\""
    xr 0 --arch mips --with config --cmdline rcutree.use_softirq=1 System.map-6.1.0 vfs_read
    config_with CMDLINE_BOOL=y "CMDLINE=\"quiet $SAFE\"" MIPS_CMDLINE_BUILTIN_EXTEND=y
    xr 1 --arch mips --with config --cmdline rcutree.use_softirq=1 System.map-6.1.0 vfs_read
    config_with "CMDLINE=\"$SAFE\""
    xr 1 --arch mips --with config System.map-6.1.0 vfs_read
    config_with CMDLINE_BOOL=y 'CMDLINE="quiet"' CMDLINE_OVERRIDE=y
    xr 1 --arch mips --with config --cmdline $SAFE System.map-6.1.0 vfs_read
}

@test "MIPS: kernels without the fault need nothing" {
    write_map 5.15.0 kprobe_flush_task
    write_map 6.1.0
    write_map 6.2.0 kprobe_flush_task kretprobe_hash_lock
    for release in 5.15.0 6.1.0 6.2.0; do
        xr 0 --arch mips System.map-$release vfs_read
    done
    write_map 6.3.0 kprobe_flush_task
    xr 0 --arch arm System.map-6.3.0 vfs_read
}

@test "MIPS: the formats for booting set the parameter, which tiny RCU lacks" {
    write_map 6.1.0 kprobe_flush_task rcu_gp_kthread
    xr 0 --arch mips --format cmdline System.map-6.1.0 vfs_read
    output_is "$SAFE kprobe_event=p:probe/vfs_read,vfs_read+0"
    xr 0 --arch mips --format cmdline --cmdline $SAFE System.map-6.1.0 vfs_read
    output_is "kprobe_event=p:probe/vfs_read,vfs_read+0"
    xr 0 --arch mips --format bootconfig System.map-6.1.0 vfs_read
    assert_equal "${lines[0]}" "kernel.rcutree.use_softirq = 0"

    write_map 6.1.0 kprobe_flush_task
    xr 0 --arch mips System.map-6.1.0 vfs_read
    write_map 6.6.0 kprobe_flush_task
    xr 1 --arch mips --cmdline $SAFE --format cmdline System.map-6.6.0 vfs_read
    output_is
    stderr_has "tiny RCU"
}

# thumb_kernel REGISTER: a vmlinux whose emulator of a push calls through this register.
thumb_kernel() {
    cat >kernel.c <<END
const char linux_banner[] = "Linux version 6.1.0 (a@b) (cc) #1\n";
__attribute__((naked)) void t16_emulate_push(void) { __asm__("ldm r12, {r0-r7}; blx $1"); }
__attribute__((weak)) int start_kernel(int a) { return a; }
int five(int a, int b, int c, int d, int e) { return start_kernel(a + e) + 1; }
END
    clang-19 --target=thumbv7a-linux-gnueabi -mthumb -O2 -g -fno-pic -fomit-frame-pointer -c kernel.c
    ld.lld-19 -e five -Ttext=0xc0008000 --defsym=_stext=0xc0008000 --defsym=_etext=0xc0009000 kernel.o -o vmlinux
}

@test "Thumb-2: an entry moves past a push that this build would oops on, and the stack is read from there" {
    thumb_kernel r10
    xr 0 -k vmlinux 'five a e' five%return
    output_is 'p:probe/five five+0 a=%r0:s32 e=+0(%sp):s32' 'r:probe/five__return five+0'
    stderr_lacks push

    thumb_kernel r7
    llvm-objdump-19 -d --disassemble-symbols=five vmlinux | grep -A1 '<five>:' | grep -E 'push.\{r[0-7], lr\}'
    xr 0 -k vmlinux 'five a e'
    output_is 'p:probe/five five+2 a=%r0:s32 e=+8(%sp):s32'
    for spec in five%return 'five $stack0'; do
        xr 1 -k vmlinux "$spec"
        stderr_has t16_emulate_push
    done
}

@test "LoongArch: the second nop of the ftrace site is unsafe" {
    xr 1 lint "$FIXTURES/loongarch64/vmlinux" - < <(printf 'p vfs_read+%s\n' 0 4 8)
    assert_equal "$(cut -d' ' -f2,3 <<<"$output" | paste -sd,)" "accept -,unsafe ftrace-site,accept -"
    output_has "vfs_read+0 and vfs_read+8"
}

@test "Arm: data in a function is refused though no mapping symbol marks it" {
    cat >kernel.c <<'END'
const char linux_banner[] = "Linux version 6.1.0 (a@b) (cc) #1\n";
volatile int table[8];
int start_kernel(int a)
{
    switch (a) {
    case 0: table[3] = 0x12345678; break;
    case 1: table[1] = 7; table[2] = 1; break;
    case 2: return table[5];
    case 3: table[4] += 2; break;
    case 4: table[6] ^= a; break;
    }
    return 0x7654321;
}
END
    for flags in 'armv6-linux-gnueabi' 'armebv7-linux-gnueabi -mno-movt' 'thumbv7a-linux-gnueabi -mthumb -mno-movt'; do
        read -ra flags <<<"$flags"
        clang-19 --target="${flags[0]}" "${flags[@]:1}" -O2 -fno-pic -c kernel.c
        ld.lld-19 -e start_kernel -Ttext=0xc0008000 --defsym=_stext=0xc0008000 --defsym=_etext=0xc0009000 kernel.o -o marked \
            "$([[ ${flags[0]} == armeb* ]] && echo --be8 || echo -O1)"
        llvm-objcopy-19 --wildcard --strip-symbol='$*' marked stripped
        size=$(llvm-nm-19 -S marked | awk '$4 == "start_kernel" { print $2 }')
        seq -f 'p start_kernel+%g' 0 4 $((0x$size - 1)) >lines
        xr 1 lint -k marked lines
        (($(grep -c "is data" <<<"$output") >= 3))
        want=$output
        xr 1 lint -k stripped lines
        assert_equal "$output" "$want"
    done
}

@test "init code can be probed at boot, unless it has run by then" {
    cat >kernel.c <<'END'
#define INIT __attribute__((section(".init.text"), noinline, weak))
const char linux_banner[] = "Linux version 6.1.0 (a@b) (cc) #1\n";
void kprobe_dispatcher(void) {}
INIT void setup_arch(void) {}
INIT void start_kernel(void) { setup_arch(); }
INIT void helper(void) {}
INIT void core(void) {}
INIT void trace_boot_init(void) {}
INIT void subsys(void) {}
INIT void init_kprobe_trace(void) {}
INIT void device(void) { helper(); }
__attribute__((section(".initcalls"))) void (*calls[])(void) = { core, trace_boot_init, subsys, init_kprobe_trace, device };
END
    echo 'SECTIONS { . = 0xc0008000; .text : { _stext = .; *(.text) _etext = .; } .rodata : { *(.rodata) }
        .init.text : { _sinittext = .; *(.init.text) _einittext = .; }
        .initcalls : { __initcall_start = .; *(.initcalls) __initcall_end = .; } }' >kernel.lds
    clang-19 --target=i386-linux-gnu -fno-pic -c kernel.c
    ld.lld-19 -e start_kernel -T kernel.lds kernel.o -o vmlinux
    xr 1 -k vmlinux device
    stderr_has "--format bootconfig or cmdline"
    xr 1 -k vmlinux --format cmdline start_kernel setup_arch core subsys device
    output_is "kprobe_event=p:probe/device,device+0"
    assert_equal "$(grep -c "never fire" <<<"$stderr") $(grep -c "bootconfig is early enough" <<<"$stderr")" "4 1"
    xr 1 -k vmlinux --format bootconfig core subsys helper
    assert_equal "$(grep -o '".*"' <<<"$output" | paste -sd' ')" '"subsys+0" "helper+0"'
    stderr_has "helper is init code: the probe sees only"
    xr 0 -k vmlinux --format cmdline kprobe_dispatcher
    stderr_has "earlier calls"
}

@test "a release past the newest that was proved gets one note" {
    write_map 99.1.0
    xr 0 --arch arm System.map-99.1.0 vfs_read schedule
    assert_equal "$(grep -c "note: Linux 99.1.0 is newer than" <<<"$stderr")" 1
    write_map 6.1.0
    xr 0 --arch arm System.map-6.1.0 vfs_read
    stderr_lacks "is newer than"
}

# odd_kernel ENTRY LEAD [CLANG_OPTION]: 32 functions, each with a BUG entry of this C struct's members, and an ftrace
# record that lies LEAD bytes before it.
odd_kernel() {
    local n
    {
        printf '%s\n' 'const char linux_banner[] = "Linux version 6.1.0 (a@b) (cc) #1\n";' "struct bug_entry { $1 };"
        for n in start_kernel f{1..31}; do
            echo "__attribute__((naked)) void $n(void) { __asm__(\".fill 40, 1, 0x90\"); }"
        done
        echo '__attribute__((section("__bug_table"))) struct bug_entry bugs[] = {'
        printf '{ (char *)%s + 20 },\n' start_kernel f{1..31}
        echo '}; __attribute__((section("__mcount_loc"))) char *sites[] = {'
        printf "(char *)%s - $2,\n" start_kernel f{1..31}
        echo '};'
    } >kernel.c
    clang-19 --target=i386-linux-gnu -fno-pic -c "${@:3}" kernel.c
    ld.lld-19 -e start_kernel -Ttext=0xc0008000 --defsym=_stext=0xc0008000 --defsym=_etext=0xc0009000 kernel.o -o vmlinux
}

@test "a table of a new shape is read by the kernel's own struct, or else the verdict is unknown" {
    odd_kernel 'char *bug_addr; int more[6];' 0 -g
    xr 1 lint -k vmlinux - < <(printf 'p f9+%s\n' 20 21)
    output_matches '^1 reject bad-instruction .*BUG'
    output_matches '^2 accept'
    odd_kernel 'char *bug_addr; int more[6];' 0
    xr 0 lint -k vmlinux - <<<'p f9+20'
    output_matches '^1 unknown undecodable .*__bug_table'
    odd_kernel 'char *bug_addr; int more[2];' 0
    llvm-objcopy-19 --dump-section __bug_table=table vmlinux
    truncate -s -4 table # as when the last entry is not padded
    llvm-objcopy-19 --update-section __bug_table=table vmlinux
    xr 1 lint -k vmlinux - <<<'p f9+20'
    odd_kernel 'char *bug_addr; int more[2];' 8
    xr 0 lint -k vmlinux - <<<'p f9+21'
    output_matches '^1 unknown undecodable .*__mcount_loc'
}
