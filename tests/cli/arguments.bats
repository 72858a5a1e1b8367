#!/usr/bin/env bats
# shellcheck disable=SC2016  # $retval and $params are xresolve's
load helper

# Offsets and registers follow from fixtures/values/program.c, fixtures/kernel/ and each ABI's specification.
# tests/kernels/test_values.py runs the same program.

# args ABI SPEC WANT: in the program with known values, SPEC has one line, with these arguments.
args() {
    xr 0 --target-path /program "$FIXTURES/values/$1/program" "$2"
    assert_equal "$(cut -d' ' -f3- <<<"$output")" "$3"
}

# refused ABI SPEC TEXT
refused() {
    xr 1 --target-path /program "$FIXTURES/values/$1/program" "$2"
    output_is
    stderr_has "$3"
}

kernel_args() {
    xr 0 "$FIXTURES/$1/vmlinux" "$2"
    assert_equal "$(cut -d' ' -f3- <<<"$output")" "$3"
}

@test "members, elements, strings and casts" {
    args x86_64 'pointers node->id node->next->tail node->grid[1][2]' 'id=+8(%di):s16 tail=+13(+0(%di)):x8 grid=+52(%di):s32'
    args x86_64 'pointers node->name:string node->label:string text:string' \
        'name=+16(%di):string label=+0(+24(%di)):string text_string=+0(%dx):string'
    args x86_64 'pointers ((struct node *)erased)->id *number &node->next list:string[2]' \
        'id=+8(%si):s16 number=+0(%cx):s32 next=%di:x64 list_string=+0(%r8):string[2]'
}

@test "bitfields count from the low end in both byte orders" {
    args x86_64 'pointers node->flags.second node->flags.wide' 'second=+56(%di):b5@3/8 wide=+56(%di):b19@8/32'
    args s390x 'pointers node->flags.second node->flags.wide' 'second=+56(%r2):b5@0/8 wide=+56(%r2):b19@5/32'
}

@test "a signed bitfield is recorded only when the spec asks for its bits" {
    refused x86_64 'pointers node->flags.negative' "-1 would be recorded as 63; add :u or :x"
    refused x86_64 'pointers node->flags.negative:s32' "cannot extend"
    xr 0 --target-path /program "$FIXTURES/values/x86_64/program" 'pointers node->flags.negative:u'
    output_matches 'negative=.*:b6@'
    stderr_lacks sign
}

@test "a narrow value is at the end of a big-endian stack slot" {
    args s390x 'integers u32 u32:u8' 'u32=+164(%r15):x32 u32_u8=+167(%r15):u8'
    args x86_64 'integers word far_s16' 'word=+8(%sp):s64 far_s16=+32(%sp):s16'
}

@test "a type wider than the value is cut down to it" {
    args x86_64 'pointers node->id:u64' 'id=+8(%di):u16'
    stderr_has "recorded as u16, not u64"
}

@test "clang's halves are not trusted on a big-endian target, but the convention is" {
    refused ppc32 'wide:3 big' "which end each half is"
    args ppc32 'wide big' 'big_lo=%gpr6:x32 big_hi=%gpr5:x32'
}

@test "a register pair is recorded in halves" {
    args arm 'wide big' 'big_lo=%r2:x32 big_hi=%r3:x32'
    args arm 'wide%return $retval' 'retval_lo=$retval:x32 retval_hi=%r1:x32'
    args i386 'wide big' 'big=+8($stack):s64'
}

@test "\$retval has its real type" {
    args x86_64 'aggregates%return $retval' '$retval:s32'
    args x86_64 'pointers%return $retval->id' 'id=+8($retval):s16'
    args ppc64le 'aggregates%return $retval' '%gpr3:s32'
    refused x86_64 'keep%return $retval' "returns void"
    refused x86_64 'floating%return $retval' "not returned in general registers"
    refused x86_64 'keep $retval' "only in a return probe"
    refused x86_64 'keep%return value' "record it in a probe on the entry"
}

@test "a parameter that lives in the frame is not read from there at the entry" {
    args x86_64 'addressed stored' 'stored=%di:s32'
}

@test "what cannot be expressed is refused with the reason" {
    refused x86_64 'pointers &node->id' "cannot do arithmetic"
    refused x86_64 'floating real' "floating-point"
    refused x86_64 'pointers node->grid[2]' "no element 2"
    refused x86_64 'pointers number:string' "which is no string"
    refused x86_64 'pointers node->flags:string' "write (char *)&node->flags:string"
    args x86_64 'pointers (char *)&node->flags:string' 'flags=+56(%di):string'
    refused x86_64 'pointers *erased' "has no value"
    refused x86_64 'pointers node.id' "so write node->id"
    refused x86_64 "pointers node$(printf -- '->next%.0s' {1..16})" "more memory reads"
    refused ppc64le "pointers node$(printf -- '->next%.0s' {1..12})->label:string" "the kernel allows 63"
    refused x86_64 'locals on_stack' "the nearest place where it can be read is locals+"
}

@test "\$params leaves out what it cannot read, and says so" {
    args x86_64 'floating $params' 'beside=%di:s32'
    stderr_has "left out of \$params: 'real'"
}

@test "a misspelt name lists the real ones" {
    refused x86_64 'wide bog' "before, big, after"
    refused x86_64 'pointers node->lable' "struct node has no member 'lable'; near names: node->label"
    refused x86_64 'pointers node->weight' "struct node has no member 'weight'; its members are"
    stderr_has "colour"
    refused x86_64 'pointers ((struct nod *)erased)->id' "do not define the type 'struct nod'"
}

@test "names never clash" {
    args x86_64 'pointers node->id node->next->id id_1=text' 'id=+8(%di):s16 id_2=+8(+0(%di)):s16 id_1=%dx:x64'
    refused x86_64 'pointers a=node a=text' "an earlier argument has that name"
    refused x86_64 'pointers common_pid=node' "keeps that name"
}

@test "system calls have their parameters by name" {
    kernel_args x86_64 'sys_write count buf:string' 'count=+96(%di):x64 buf_string=+0(+104(%di)):ustring'
    kernel_args s390x 'sys_write count buf[1]' 'count=+56(%r2):x64 buf=+u1(+48(%r2)):x8'
    kernel_args arm 'sys_write $params' 'fd=%r0:x32 buf=%r1:x32 count=%r2:x32'
}

@test "on s390x the spec says where a buffer is, if the files cannot" {
    local spec
    for spec in buf:string 'buf[1]' 'buf:u8[4]' '(char *)file:string' 'file->f_name:string'; do
        xr 1 "$FIXTURES/s390x/vmlinux" "vfs_write $spec"
        stderr_has "write :ustring or @user for the one, or @kernel for the other"
        xr 0 "$FIXTURES/x86_64/vmlinux" "vfs_write $spec"
    done
    kernel_args s390x 'vfs_write a=buf:ustring b=buf:string@user c=buf:string@kernel d=buf[1]@user' \
        'a=+0(%r3):ustring b=+0(%r3):ustring c=+0(%r3):string d=+u1(%r3):x8'
    xr 0 "$FIXTURES/s390x/vmlinux" 'vfs_write file->f_flags'
    stderr_has "pointers to structs and numbers are taken for the kernel's"
    xr 1 "$FIXTURES/s390x/vmlinux" 'vfs_write buf@kernel:string@user'
    stderr_has "both @user and @kernel"
}

@test "BTF gives the line that DWARF gives" {
    local spec='vfs_write $params file->f_inode->i_mode file->f_name:ustring'
    xr 0 "$FIXTURES/arm64/vmlinux" "$spec" 'vfs_read%return $retval'
    local from_dwarf=$output
    pahole --btf_encode_detached=types.btf "$FIXTURES/arm64/vmlinux"
    xr 0 --arch arm64 --with types.btf "$FIXTURES/arm64/System.map" "$spec" 'vfs_read%return $retval'
    output_is "$from_dwarf"
}

@test "without types, variables are refused and raw arguments pass" {
    xr 1 --arch x86_64 "$FIXTURES/x86_64/System.map" 'vfs_write count'
    stderr_has "need DWARF or BTF"
    xr 0 --arch x86_64 "$FIXTURES/x86_64/System.map" 'vfs_write%return n=+8(%ax):u32 $retval:s32'
    output_has ' n=+8(%ax):u32 $retval:s32'
}

@test "vars lists what can be read" {
    xr 0 vars "$FIXTURES/values/x86_64/program" floating
    output_is "Available variables at floating" $'\t@<floating+0>' $'\t\tint\tbeside'
    xr 0 vars --range --externs --filter '!words' "$FIXTURES/values/x86_64/program" floating
    output_has $'[INV]\tdouble\treal'
    output_has $'[VAL]\tint\tbeside\t@<floating+[0-'
    output_has $'[EXT]\tvolatile short[4]\ttable'
    output_lacks words
    xr 1 vars "$FIXTURES/values/x86_64/program" floatin
    # shellcheck disable=SC2154  # xr sets it
    assert_equal "$(grep -ow floating <<<"$stderr")" floating
}

@test "an offset inside an unoptimised prologue has no parameter in the frame yet" {
    echo 'int twice(int number) { return 2 * number; }' >twice.c
    clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -O0 -g -nostdlib -static -e twice twice.c -o twice
    # push %rbp; mov %rsp,%rbp; mov %edi,-4(%rbp)
    xr 1 --target-path /twice twice 'twice+4 number'
    stderr_has "inside the function's prologue"
    xr 0 --target-path /twice twice 'twice+7 number'
    output_has 'number=-4(%bp):s32'
}

@test "so it is with gcc's optimised code, which has several rows at the entry" {
    echo 'long last(long a, long b, long c, long d, long e, long f, long g) {
              volatile long kept;
              kept = a;
              return kept + f + g; }' >last.c
    x86_64-linux-gnu-gcc -O2 -g -fcf-protection=none -fno-omit-frame-pointer -nostdlib -static -e last last.c -o last
    # push %rbp; mov %rsp,%rbp; mov %rdi,-8(%rbp)
    xr 1 --target-path /last last 'last+1 kept'
    stderr_has "inside the function's prologue"
    xr 0 --target-path /last last 'last+1 f g'
    output_has 'f=%r9:s64 g=+16(%sp):s64'
}

# link FILE...: a program that starts at `probed`, with its files in this order.
link() {
    clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -O1 -g -nostdlib -static -e probed "$@" -o program
}

@test "a struct that is only declared needs every definition to agree" {
    echo 'struct state; int probed(struct state *state) { return !state; }' >probed.c
    echo 'struct state { int a, b; }; int one(struct state *s) { return s->b; }' >one.c
    echo 'struct state { int a, b; }; int same(struct state *s) { return s->b; }' >same.c
    echo 'struct state { int b, a; }; int other(struct state *s) { return s->b; }' >other.c
    link probed.c one.c same.c
    xr 0 program 'probed state->b'
    output_has 'b=+4(%di):s32'
    link probed.c one.c same.c other.c -e other
    xr 1 program 'probed state->b'
    stderr_has "one.c and other.c define it differently"
    xr 0 program 'other s->b'
    output_has 'b=+0(%di):s32'
}

@test "a class's own struct is not the one of that name outside it" {
    echo 'struct Box { struct Impl; }; extern "C" int probed(Box::Impl *impl) { return !impl; }' >probed.cc
    echo 'struct Impl { int a, b; }; int other(Impl *impl) { return impl->b; }' >other.cc
    link probed.cc other.cc
    xr 1 program 'probed impl->b'
    stderr_has "inside a class or namespace"
}

@test "a global has its own type, not that of a namesake that was optimised out" {
    echo 'int probed(void) { return 0; }' >probed.c
    echo 'static const char limit = 3; int early(void) { return limit; }' >early.c
    echo 'long limit = 5;' >late.c
    link probed.c early.c late.c
    xr 0 program 'probed limit'
    output_matches 'limit=@.*:s64$'
}

@test "another file's static never stands in for a local" {
    echo 'volatile int sink; int probed(int n) { if (sink) { int total = sink; sink = total * n; } return 0; }' >probed.c
    echo 'static int total, calls; int other(int n) { calls++; return total += n * calls; }' >other.c
    link probed.c other.c
    xr 1 program 'probed total'
    stderr_has "belongs to a block of the function"
    xr 1 program 'probed calls'
    stderr_has "if the static variable of other.c is meant, give --force"
    xr 0 --force program 'probed calls'
}

@test "a module's global is counted from a name that other modules are unlikely to have" {
    xr 0 --with "$FIXTURES/x86_64/demo.ko" "$FIXTURES/x86_64/vmlinux" 'demo_read demo_total'
    output_has 'demo_total=@demo_total:s64'
    stderr_lacks "other loaded module"
    llvm-objcopy-19 --redefine-sym demo_total=total --redefine-sym demo_key=key "$FIXTURES/x86_64/demo.ko" plain.ko
    xr 0 --with plain.ko "$FIXTURES/x86_64/vmlinux" 'demo_read demo_total'
    output_has 'demo_total=@total:s64'
    stderr_has "@total is right only if no other loaded module"
    llvm-objcopy-19 --redefine-sym demo_total=total "$FIXTURES/x86_64/demo.ko" mixed.ko
    xr 0 --with mixed.ko "$FIXTURES/x86_64/vmlinux" 'demo_read demo_total'
    output_matches 'demo_total=@demo_key[-+][0-9]+:s64'
}

@test "a raw @name is the symbol that the site's module sees" {
    local objcopy=(llvm-objcopy-19 --redefine-sym demo_total=total) kernel=$FIXTURES/x86_64/vmlinux
    "${objcopy[@]}" "$FIXTURES/x86_64/demo.ko" demo.ko
    printf 'name=other\0' >modinfo
    "${objcopy[@]}" --update-section .modinfo=modinfo --prefix-symbols other_ "$FIXTURES/x86_64/demo.ko" prefixed.ko
    llvm-objcopy-19 --redefine-sym other_total=total --redefine-sym other_demo_total=total prefixed.ko other.ko
    xr 0 --with demo.ko --with other.ko "$kernel" 'demo_read demo_total' 'raw=demo_read demo_total=@total:s64'
    output_lacks @total
    assert_equal "${lines[2]##* } ${lines[3]##* }" "${lines[0]##* } ${lines[1]##* }"
    xr 1 --with demo.ko --with other.ko "$kernel" 'vfs_read +8(@total)'
    stderr_has "the first of 2 symbols of that name"
    xr 0 --with demo.ko "$kernel" 'vfs_read @total @jiffies+4'
    output_has ' @total @jiffies+4'
    xr 0 -m demo --with demo.ko --with other.ko "$kernel" 'demo_read @other_demo_key'
    output_has ' @other_demo_key'
    xr 1 -m demo --with demo.ko "$kernel" 'demo_read @other_demo_key'
    stderr_has "unless in a module that was not given"
}

@test "a result that no caller uses is refused, and one that a caller uses is not" {
    local program
    for program in "$FIXTURES"/values/*/results "$FIXTURES"/values/results-*; do
        xr 1 --target-path /results "$program" {dropped,specialised}'%return $retval'
        output_is
        stderr_has "'\$retval' may never be computed"
        xr 0 --target-path /results "$program" {plain,compared,stored,passed_on,pointed_to}'%return $retval'
        xr 0 --force --target-path /results "$program" 'dropped%return $retval'
    done
}

@test "\$argN is refused where a clone has another parameter there" {
    cat >clone.c <<'END'
volatile long sink;
static __attribute__((noinline)) void take(long first, long unused, long third) { sink = first + third; }
void _stext(void) { take(sink, sink, sink); take(sink, sink, sink); }
END
    x86_64-linux-gnu-gcc -O2 -g -fno-pic -nostdlib -static -e _stext clone.c -o vmlinux
    xr 0 vmlinux 'take $arg1'
    xr 1 vmlinux 'take $arg3'
    stderr_has "'\$arg3' is not 'third' in take."
    xr 0 vmlinux 'take third' "$(llvm-nm-19 -j vmlinux | grep take) \$arg2"
    output_has 'third=%si:s64'
}

@test "raw words that the kernel would misread are spelled so that it cannot" {
    kernel_args arm64 'vfs_write a=$arg8 b=$arg9 c=+4($arg10):u8' 'a=$arg8 b=+0(%sp) c=+4(+8(%sp)):u8'
    args ppc64le 'pointers%return id=+8($retval):s16' 'id=+8(%gpr3):s16'
    refused x86_64 'keep%return +8($retval)' "returns void"
}

@test "\$argN is refused from a map alone where the ABI never has it" {
    xr 1 --arch arm "$FIXTURES/arm/System.map" 'vfs_write $arg3'
    output_is
    stderr_has 'a register does the same'
    xr 0 --arch arm64 "$FIXTURES/arm64/System.map" 'vfs_write $arg3'
}

@test "an old kernel gets the spellings that it takes" {
    printf '%016x T %s\n' 0xffffffff81000000 _stext 0xffffffff81000100 vfs_read 0xffffffff81000200 kprobe_dispatcher \
        0xffffffff81000300 _etext >System.map-4.4.0
    xr 0 --arch x86_64 System.map-4.4.0 'vfs_read a=%di:x32 b=+0(%si):ustring c=+u8(%si):u8'
    output_has ' a=%di:u32 b=+0(%si):string c=+8(%si):u8'
}

@test "current and per-CPU variables say which release reads them" {
    xr 1 "$FIXTURES/x86_64/vmlinux" 'vfs_read current->pid'
    stderr_has "'current' needs Linux 7.3"
    printf '%016x %s\n' 0 'D __per_cpu_start' 8 'D counts' 16 'D __per_cpu_end' 0xffffffff81000000 'T _stext' \
        0xffffffff81000100 'T vfs_read' 0xffffffff81000200 'T _etext' >System.map
    xr 1 --arch x86_64 System.map 'vfs_read @counts'
    stderr_has "write this_cpu_read(@counts)"
}
