#!/usr/bin/env bats
# `decode`, and what `where` shares with it. Lines are held to llvm-symbolizer, and addresses to llvm-objdump.
# shellcheck disable=SC2016  # $retval is probe syntax
load helper

K=$FIXTURES/x86_64
SHIFT=0x1e00000

# start FILE SYMBOL
start() {
    echo "0x$(llvm-nm-19 "$1" | awk -v name="$2" '$3 == name { print $1; exit }')"
}

# place FILE SYMBOL OFFSET: as the kernel prints it, with the distance to the next symbol for a size.
place() {
    local next
    next=$(llvm-objdump-19 -d --section=.text "$1" | grep '>:$' | grep -A1 "<$2>" | awk 'END { print $1 }')
    printf '%s+%#x/%#x\n' "$2" "$3" $((16#$next - $(start "$1" "$2")))
}

# chain FILE ADDRESS
chain() {
    llvm-symbolizer-19 --obj="$1" --functions=short --basenames "$(printf %#x "$2")" | sed -E '/^$/d; N; s/\n/ at /; s/:[0-9]+$//'
}

# The frames that were added to the log.
added() {
    sed -nE 's/\r$//; s/ \(inlined\)//; s| at .*/| at |; s/^ {8}(.* at .*)/\1/p' <<<"$output"
}

# A kernel in which the instruction after a call is of another line, with values of many types. Sets $RETURN, the offset
# of that instruction in `caller`, and $AT, its address.
small_kernel() {
    cat >small.c <<'END'
const char linux_banner[] = "Linux version 6.1.0 (test@xresolve) (clang) #7 SMP\n";
typedef unsigned short __be16;
typedef unsigned __be32, __le32;
struct in6_addr { union { unsigned char u6_addr8[16]; } in6_u; };
enum reason { KEPT, DROPPED = 3, LOST = -1 };
struct sock { __be16 port; __be32 daddr, seq; __le32 size; struct in6_addr six; char name[8]; void (*done)(void); int cpu; };
volatile int seen;
void _stext(void) { seen = 1; }
int kaslr_seed;
__attribute__((noinline)) void callee(void) { seen = 2; }
__attribute__((noinline, noreturn)) void halt(void) { for (;;) seen = 3; }
static inline __attribute__((always_inline)) void inlined(void) { callee(); }
void caller(void)
{
    inlined();
    seen = 4;
}
void dies(void)
{
    halt();
}
void innocent(void) { seen = 5; }
int receive(struct sock *sk, enum reason reason) { return seen = sk->port + reason; }
struct sock *find(void) { return (struct sock *)(long)seen; }
void register_kprobe(void) { seen = 6; }
void _etext(void) { seen = 7; }
END
    clang-19 --target="${1:-x86_64}-linux-gnu" -O1 -g -fno-pic -falign-functions=1 -nostdlib -static -fuse-ld=lld -e _stext \
        -Wl,--build-id=sha1,-Ttext="${2:-0xffffffff81000000}" "${@:3}" small.c -o vmlinux
    AT=0x$(llvm-objdump-19 -d --disassemble-symbols=caller vmlinux | grep -A1 '<callee>' | awk 'END { print $1 }' | tr -d :)
    RETURN=$((AT - $(start vmlinux caller)))
}

x86_kernel() {
    small_kernel x86_64 0xffffffff81000000 -mcmodel=kernel
    FRAME=$(place vmlinux caller "$RETURN")
    ON_CALL=$(chain vmlinux $((AT - 1)))
    ON_ITSELF=$(chain vmlinux "$AT")
    SHIFTED=$(printf %x $((AT + SHIFT)))
    [[ $ON_CALL == $'inlined at small.c:12\ncaller at small.c:15' && $ON_ITSELF == 'caller at small.c:16' ]]
}

# decodes STATUS LINE...: with $OPTIONS.
decodes() {
    printf '%s\n' "${@:2}" >log
    xr "$1" decode vmlinux "${OPTIONS[@]}" log
}

@test "a return address is put on its call, behind any prefix" {
    x86_kernel
    for line in " $FRAME" "[   12.345678]  $FRAME" "<4>[   12.345678][  T123]  $FRAME" "4,812,12345678,-; $FRAME" \
        "Dec 29 10:00:00 pc kernel: [12.345678]  $FRAME" "2026-12-29T10:00:00+0000 ra kernel:  $FRAME"$'\r' \
        $'\e[32m[   12.345678] \e[0m\e[1m'"$FRAME"$'\e[0m' " [<$SHIFTED>] $FRAME" " => $FRAME <$SHIFTED>" "lr : $FRAME" \
        " callee from $FRAME" "[c000000004627930] [$SHIFTED] $FRAME" "        caller+$RETURN" "sh-1 [000] 5.1: callee <-$FRAME" \
        "sh-1 [000] ..... 5.1: back: ($FRAME <- callee) arg1=0x0"; do
        decodes 0 "$line"
        assert_equal "${lines[0]}" "$line"
        assert_equal "$(added)" "$ON_CALL"
        stderr_is_empty
    done
}

@test "a program counter stays on itself, though a call comes before it" {
    x86_kernel
    for line in "RIP: 0010:$FRAME" "RIP: 0010:[<$SHIFTED>]  [<$SHIFTED>] $FRAME" "EIP: $FRAME" \
        "pc : $FRAME" "PC is at $FRAME" "NIP [$SHIFTED] $FRAME" "epc   : $SHIFTED $FRAME" \
        "  ERA: $SHIFTED $FRAME" "TPC: <$FRAME>" " $FRAME (P)" "--- interrupt: 900 at $FRAME" \
        "WARNING: CPU: 0 PID: 1 at small.c:16 $FRAME" "WARNING: small.c:16 at $FRAME, CPU#0: sh/1" \
        "Krnl PSW : 0704c00180000000 $SHIFTED ($FRAME)" "sh-1 [000] ..... 5.1: hit: ($FRAME) x=1" \
        "sh-1 0d..1 52us : hit: ($FRAME)" "[    5.100000] hit: ($FRAME)"; do
        decodes 0 "$line"
        assert_equal "$(added)" "$ON_ITSELF"
    done
    decodes 0 "pc : $FRAME" "lr : $FRAME" "Call trace:" " $FRAME" " $FRAME"
    assert_equal "$(added)" "$ON_ITSELF"$'\n'"$ON_CALL"$'\n'"$ON_ITSELF"$'\n'"$ON_CALL"
    decodes 0 " => el1h_64_irq+0x64/0x68" " => $FRAME" " => $FRAME"
    assert_equal "$(added)" "$ON_ITSELF"$'\n'"$ON_CALL"
}

@test "s390's status word is past all but a fault of memory" {
    x86_kernel
    decodes 0 "Oops: 0038 ilc:3 [#1] SMP" "Krnl PSW : 0704c00180000000 $SHIFTED ($FRAME)"
    assert_equal "$(added)" "$ON_ITSELF"
    decodes 0 "monitor event: 0040 ilc:2 [#1] SMP" "Krnl PSW : 0704c00180000000 $SHIFTED ($FRAME)"
    assert_equal "$(added)" "$ON_CALL"
}

@test "a call that ends its function is found, though the kernel names the next one" {
    small_kernel aarch64 0xffff800008000000
    want=$(chain vmlinux $(($(start vmlinux innocent) - 4)))
    [[ $want == 'dies at small.c:20' ]]
    decodes 0 " $(place vmlinux halt 4)" " $(place vmlinux innocent 0)"
    assert_equal "$(added | tail -n 1)" "$want"
    decodes 0 " $(place vmlinux callee 4)" " $(place vmlinux innocent 0)"
    assert_equal "$(added | tail -n 1)" 'innocent at small.c:22'
    size=$(($(start vmlinux innocent) - $(start vmlinux dies)))
    decodes 0 " $(place vmlinux dies "$size")"
    assert_equal "$(added)" "$want"
}

@test "on every ABI, the frame after a call is on the line of the call" {
    for kernel in "$FIXTURES"/*/System.map; do
        kernel=${kernel%/*}/vmlinux
        xr 0 "$kernel" --force --allow unrecorded register_kretprobe+0
        name=$(sed -E 's/.* (.*)\+.*/\1/' <<<"$output")
        for ((offset = 0; offset < 64; offset++)); do echo " $name+$offset"; done >log
        xr 0 decode --format json "$kernel" log
        [[ $kernel == */sparc64/* ]] && continue # its frames hold the calls themselves
        line=$(grep -n 'return register_kprobe(probe)' "$ROOT/fixtures/kernel/base.c" | cut -d: -f1)
        output_matches "\"return\":true,\"frames\":\[\{\"function\":\"register_kretprobe\",[^}]*\"line\":$line,"
    done
}

@test "unreliable frames stay marked" {
    x86_kernel
    for line in " ? $FRAME" " [<$SHIFTED>] ? $FRAME" "[c000000004627930] [$SHIFTED] $FRAME (unreliable)" "([<$SHIFTED>] $FRAME)"; do
        decodes 0 "$line"
        assert_equal "$(added)" "? ${ON_CALL/$'\n'/$'\n'? }"
    done
}

@test "frames of modules are decoded, and a module that is absent is named" {
    frame=$(place "$K/demo.ko" demo_read 9)
    printf '%s\n' "RIP: 0010:$frame [demo]" " lo_ioctl+0x10/0x8a0 [loop]" >log
    xr 0 decode "$K/vmlinux" --with "$K/demo.ko" log
    ld.lld-19 --unresolved-symbols=ignore-all -e 0 "$K/demo.ko" -o linked # llvm-symbolizer confuses sections that overlap
    assert_equal "$(added)" "$(chain linked $(($(start linked demo_read) + 9)))"
    stderr_has "the module loop was not given"
    xr 1 decode --strict "$K/vmlinux" --with "$K/demo.ko" log
}

@test "each source of the KASLR offset serves, and without one an address is left alone" {
    x86_kernel
    llvm-nm-19 -n vmlinux | while read -r address rest; do printf '%016x %s\n' $((16#$address + SHIFT)) "$rest"; done >kallsyms
    panic="Kernel Offset: $SHIFT from 0xffffffff81000000 (relocation range: 0xffffffff80000000-0xffffffffbfffffff)"
    for raw in " [<$SHIFTED>]" " [<$SHIFTED>] 0x$SHIFTED" "[   1.000000]  0x$SHIFTED" " => 0x$SHIFTED <$SHIFTED>" "lr : $SHIFTED"; do
        OPTIONS=()
        decodes 0 "$raw" "$panic"
        assert_equal "$(added)" "$ON_CALL"
        output_has " is ${FRAME%/*}"
        decodes 0 "$raw" " [<$SHIFTED>] $FRAME"
        assert_equal "$(added)" "$ON_CALL"$'\n'"$ON_CALL"
        for option in --with=kallsyms --kaslr-offset=$SHIFT; do
            OPTIONS=("$option")
            decodes 0 "$raw"
            assert_equal "$(added)" "$ON_CALL"
        done
    done
    OPTIONS=()
    decodes 0 " [<${AT#0x}>]" " [<00000000a1b2c3d4>] $FRAME"
    assert_equal "$(added)" "$ON_CALL"
    stderr_has "how far KASLR moved"
    decodes 0 " [<${AT#0x}>]" "Kernel Offset: disabled"
    assert_equal "$(added)" "$ON_CALL"
    xr 2 decode vmlinux --kaslr-offset 12345 log
    llvm-objcopy-19 --redefine-sym innocent=kaslr_get_random_long vmlinux # as on i386, which says so though it was moved
    decodes 0 " [<${AT#0x}>]" "Kernel Offset: disabled"
    assert_equal "$(added)" ""
}

@test "a trace fails under an offset that leaves its addresses after no calls" {
    x86_kernel
    OPTIONS=(--kaslr-offset "$SHIFT")
    true=() false=()
    for name in _stext callee innocent receive find register_kprobe; do
        true+=(" [<$SHIFTED>]") false+=("$(printf ' [<%x>]' $(($(start vmlinux $name) + SHIFT + 2)))")
    done
    decodes 0 "Call Trace:" "${true[@]}" "${false[@]:0:2}"
    decodes 1 "pc : $SHIFTED" "Call Trace:" "${false[@]}"
    output_is "pc : $SHIFTED" "Call Trace:" "${false[@]}"
    stderr_has "its KASLR offset is not $SHIFT"
}

@test "each boot of a log has its own offset" {
    x86_kernel
    other=$(printf %x $((AT + 2 * SHIFT)))
    decodes 0 " [<$SHIFTED>]" "Kernel Offset: $SHIFT from 0xffffffff81000000" \
        " [<$other>]" "Kernel Offset: $(printf %#x $((2 * SHIFT))) from 0xffffffff81000000"
    assert_equal "$(added)" "$ON_CALL"$'\n'"$ON_CALL"
    for reboot in "[    0.100000] up" "-- Boot 0123 --" "Linux version 6.1.0 (test@xresolve) (clang) #7 SMP"; do
        decodes 0 "[   90.000000]  [<$SHIFTED>] $FRAME" "$reboot" " [<$SHIFTED>]"
        assert_equal "$(added)" "$ON_CALL"
    done
    for last in "Rebooting in 1 seconds.." "---[ end Kernel panic - not syncing: Fatal exception ]---"; do
        decodes 0 " [<$SHIFTED>]" "Kernel Offset: $SHIFT from 0xffffffff81000000" "$last" " [<$SHIFTED>]"
        assert_equal "$(added)" "$ON_CALL"
    done
}

@test "a program's frames are not taken for the kernel's" {
    x86_kernel
    decodes 0 $'\t7f123 '"${FRAME%/*} (/usr/lib/libfoo.so)" $'\t7f123 '"${FRAME%/*} (/boot/vmlinux-6.1.0)"
    assert_equal "$(added)" "$ON_CALL"
    small_kernel x86_64 0x400000 # where programs are too, as on s390
    OPTIONS=(--kaslr-offset 0)
    raw=$(printf %016x "$AT")
    decodes 0 "sh-1 [000] 1.0: up: ($AT) a=1" "sh-1 [000] 1.0: <user stack trace>" " =>  <$raw>" "Call Trace:" " [<$raw>]" \
        "User PSW : 0705000180000000 $raw" "Last Breaking-Event-Address:" " [<$raw>] 0x$raw"
    assert_equal "$(added)" "$(chain vmlinux $((AT - 1)))"
}

@test "without DWARF, addresses get their symbols, in modules too" {
    { cat "$K/System.map" && printf 'ffffffffc0001000 t first\t[demo]\nffffffffc0001040 t second\t[demo]\n'; } >kallsyms
    printf ' [<%x>]\n' $(($(start "$K/vmlinux" vfs_read) + 16)) 0xffffffffc0001008 >log
    xr 0 decode --arch x86_64 kallsyms log
    output_has " is vfs_read+0x10"
    output_has " is first+0x8 [demo]"
    printf 'ffffffffc0002000 t demo_read\t[demo]\n' | cat "$K/System.map" - >kallsyms
    xr 0 where "$K/vmlinux" --with "$K/demo.ko" --with kallsyms 0xffffffffc0002009
    assert_equal "${lines[0]}" demo:demo_read+9
}

@test "a log of another build fails, and gets no lines" {
    x86_kernel
    id=$(llvm-readelf-19 -n vmlinux | sed -n 's/.*Build ID: //p')
    heading='CPU: 0 PID: 1 Comm: sh Not tainted'
    for same in "$heading 6.1.0 #7 $id" "$heading 6.1.0 #7" "$heading 6.1" "6.1.0 #7 Not tainted" "Not tainted  (6.1.0 #7)" \
        "Not tainted  (6.1.0)" "Linux version 6.1.0 (test@xres" "needs Linux version 5.4 or later"; do
        decodes 0 "$same" " $FRAME"
        assert_equal "$(added)" "$ON_CALL"
    done
    for other in "$heading 6.1.1 #7" "$heading 6.1.0 #70" "   Tainted: G  W  6.1.1 #7" "$heading 6.1.0 #7 $(tr 0-9a-f 1-9a-f0 <<<"$id")" \
        "6.1.1 #7 Not tainted" "[ 1.0] 6.1.0 #8 Tainted: G  W" "CPU: 0    Not tainted  (6.1.0 #8)" "TRAP: 0300   Not tainted  (6.1.1)" \
        "Linux version 6.1.0 (test@xresolve) (clang) #8 SMP" " callee+0x1/0x777"; do
        decodes 1 "$other" " $FRAME"
        output_is "$other" " $FRAME"
        stderr_has "line 1 is of another build"
    done
    decodes 1 " $FRAME" " callee+0x1/0x777"
    assert_equal "$(added)" ""
    decodes 1 "$heading 6.1.1 #7" " $FRAME" "$heading 6.1.0 #7" " $FRAME"
    assert_equal "$(added)" "$ON_CALL"
    decodes 1 " nonesuch+0x1/0x20"
    stderr_has "none of the log's functions"
}

@test "another build of a module costs only that module's lines" {
    frame=$(place "$K/demo.ko" demo_read 9)
    printf '%s\n' " $frame [demo]" " demo_ioctl+0x9/0x7 [demo] " " demo_read+0x9/0x777 [demo]" "pc : $(place "$K/vmlinux" vfs_read 0)" >log
    xr 1 decode "$K/vmlinux" --with "$K/demo.ko" log
    assert_equal "$(added)" "$(chain "$K/vmlinux" "$(start "$K/vmlinux" vfs_read)")"
}

@test "an oops that is cut anywhere gets no wrong line, and does not fail" {
    x86_kernel
    for line in " $FRAME" " [<$SHIFTED>] $FRAME" "Kernel Offset: $SHIFT from 0xffffffff81000000"; do
        for ((length = 1; length < ${#line}; length++)); do
            printf ' %s\n%s\n' "$FRAME" "${line:0:length}"
        done
    done >log
    xr 0 decode vmlinux log
    assert_equal "$(added | sort -u)" "$(sort <<<"$ON_CALL")"
}

@test "values are shown by their types, in either byte order" {
    cat >list <<'END'
got=receive sk port=sk->port to=sk->daddr seq=sk->seq size=sk->size six=sk->six done=sk->done cpu=sk->cpu reason
back=receive%return $retval
found=find%return sk=$retval port=$retval->port
END
    OPTIONS=(-f list --kaslr-offset "$SHIFT")
    six='six_in6_u_u6_addr8={0xfe,0x80,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x1}'
    for row in 'aarch64 port=0x901f to=0x100007f seq=0x1000000 size=0x2' 'aarch64_be port=0x1f90 to=0x7f000001 seq=0x1 size=0x2000000'; do
        small_kernel "${row%% *}" 0xffff800008000000
        done=$(printf %#x $(($(start vmlinux callee) + SHIFT)))
        decodes 0 "sh-1 [000] 5.1: got: (receive+0x0) sk=0xffff000000001000 ${row#* } $six done=$done cpu=-1 reason=3"
        assert_equal "${lines[2]}" "        port=8080 to=127.0.0.1 seq=1 size=2 six_in6_u_u6_addr8=fe80::1 done=callee reason=DROPPED"
    done
    decodes 0 "back__return: (0x1 <- receive) arg1=-2" "back__return: (0x1 <- receive) arg1=2" "found__return: (0x1 <- find) sk=0xffffffffffffff95 port=0x50"
    assert_equal "$(grep '^ ' <<<"$output")" $'        arg1=-ENOENT\n        sk=-ENOTCONN port=(stale: see sk)'
    decodes 0 "back__return: (0x1 <- receive) other=-2"
    output_lacks ENOENT
    stderr_has "not those of one spec"
}

@test "errnos are the target's own" {
    echo 'back=vfs_read%return $retval' >list
    echo 'back__return: (0x1 <- vfs_read) arg1=-60' >log
    for row in x86_64:ENOSTR mips:ENOSTR sparc64:ETIMEDOUT; do
        xr 0 decode -f list "$FIXTURES/${row%:*}/vmlinux" log
        output_has "arg1=-${row#*:}"
    done
    echo 'back__return: (0x1 <- vfs_read) arg1=-145' >log
    xr 0 decode -f list "$FIXTURES/mips/vmlinux" log
    output_has arg1=-ETIMEDOUT
}

@test "a string shows that a number is stale, and cannot pass for a field or a banner" {
    x86_kernel
    echo 'got=receive name=sk->name:string port=sk->port' >list
    OPTIONS=(-f list)
    decodes 0 'got: (receive+0x0) name=(fault) port=0x901f'
    output_has 'port=(stale: see name)'
    decodes 0 'got: (receive+0x0) name="a" port=0x5000 "" port=0x901f' 'got: (receive+0x0) name="Linux version 9 (x" port=0x901f'
    assert_equal "$(grep -c '^ *port=' <<<"$output")" 1
    output_has port=8080
}

@test "junk and long lines pass through whole, and are harmless on a terminal" {
    x86_kernel
    python3 -c 'import random, sys; sys.stdout.buffer.write(random.Random(1).randbytes(3 << 20) + b"\n")' >junk
    printf '%065536d\n%0200000d %s\n' 0 0 "$FRAME" >>junk
    "$XRESOLVE" decode vmlinux junk 2>said | cmp - junk
    [[ $(grep -c 'longer than 65536 bytes' said) == 1 ]]
    "$XRESOLVE" decode -q vmlinux -o copy --depfile rules junk
    cmp copy junk
    grep -q junk rules
    xr 2 decode vmlinux -o junk junk
    printf '\e]0;title\a\t\0 %s\r\n' "$FRAME" >log
    run script -qec "$(printf '%q ' "$XRESOLVE" decode vmlinux log)" /dev/null
    assert_equal "${lines[0]}" '\x1b]0;title\x07'$'\t''\x00 '"$FRAME"$'\r'
    assert_equal "$(added)" "$ON_CALL"
}

@test "a line is answered before the next arrives, though it waits a while for an offset" {
    x86_kernel
    coproc "$XRESOLVE" decode -q vmlinux
    for line in "pc : $FRAME" " [<$SHIFTED>]"; do
        echo "$line" >&"${COPROC[1]}"
        IFS= read -rt 60 answer <&"${COPROC[0]}"
        assert_equal "$answer" "$line"
        [[ $line != pc* ]] || read -rt 60 answer <&"${COPROC[0]}"
    done
}

@test "JSON has one object for each line, and passes its schema" {
    x86_kernel
    echo 'got=receive port=sk->port' >list
    OPTIONS=(--format json -f list)
    decodes 0 " ? $FRAME" $'\xff\x01' " [<$SHIFTED>]" " gone+0x1/0x2 [gone]" "got: (receive+0x0) port=0x901f"
    python3 - "$ROOT/docs/decode.schema.json" "${lines[@]}" <<'END'
import json, sys, jsonschema
lines = [json.loads(line) for line in sys.argv[2:]]
for line in lines:
    jsonschema.validate(line, json.load(open(sys.argv[1])))
assert [line["line"] for line in lines] == [1, 2, 3, 4, 5]
assert [(frame["line"], frame["inlined"]) for frame in lines[0]["places"][0]["frames"]] == [(12, True), (15, False)]
assert [line["places"][0]["problem"] for line in lines[2:4]] == ["unknown-shift", "unknown-module"]
assert lines[4]["values"] == [{"name": "port", "recorded": "0x901f", "meaning": "8080", "stale": False}]
END
}

@test "where takes several places, standard input, and the same sources of the offset" {
    x86_kernel
    frames() { sed -nE 's/ \(inlined\)//; s| at .*/| at |; s/^  //p' <<<"$output"; }
    xr 0 where vmlinux "$AT caller+$RETURN" "Call Trace:"$'\n <TASK>\n'" $FRAME"$'\n'" $FRAME"
    assert_equal "$(frames)" "$ON_ITSELF"$'\n'"$ON_ITSELF"$'\n'"$ON_CALL"$'\n'"$ON_CALL"
    xr 0 where vmlinux - <<<"RAX: $SHIFTED RBX: $SHIFTED"$'\n'" [<$SHIFTED>]"$'\n'"Kernel Offset: $SHIFT from 0xffffffff81000000"
    assert_equal "$(frames)" "$ON_CALL"
    xr 1 where vmlinux - <<<" [<${AT#0x}>]"
    stderr_has "how far KASLR moved"
    llvm-nm-19 -n vmlinux | while read -r address rest; do printf '%016x %s\n' $((16#$address + SHIFT)) "$rest"; done >kallsyms
    for option in --with=kallsyms --kaslr-offset=$SHIFT; do
        xr 0 where vmlinux "$option" - <<<"$SHIFTED"
        assert_equal "$(frames)" "$ON_ITSELF"
    done
    xr 1 where vmlinux - <<<"nothing of use"
    stderr_has "has no place"
}
