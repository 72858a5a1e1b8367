# %return in programs and libraries. tests/kernels/test_returns.py runs the lines.
# shellcheck disable=SC2016  # $retval is xresolve's
load helper
load user_helper

BUILT=$FIXTURES/user
EXITS=$BUILT/x86_64-gnu/exits

# build COMPILER-AND-FLAGS... <SOURCE: l.so
build() {
    x86_64-linux-gnu-gcc -O2 -g -fPIC -fno-semantic-interposition -nostdlib -shared "$@" - -o l.so
}

# is_on_returns_of FILE SYMBOL: the lines printed are plain probes on its return instructions, and all of them.
is_on_returns_of() {
    [[ $output == p:* && $output != *$'\nr:'* ]] || fail "not plain probes: $output"
    assert_equal "$(printed_offsets)" "$(returns_of "$1" "$2")"
}

@test "C that calls only what the file shows keeps its return probe" {
    local program
    for program in "$BUILT"/{x86_64,x86_64-gnu,i386,arm,arm64,s390x,riscv64}/exits; do
        xr 0 "$program" 'leaf%return $retval' 'closed%return $retval'
        offsets_are "$program" leaf closed
        output_matches '^r:probe_exits/closed__return [^ ]* \$retval:s32$'
    done
}

@test "a function whose return address may be seen is probed on its returns, and lint calls r: there unsafe" {
    local function
    for function in calls_back switches recursive asks_who_called calls_and_asks; do
        xr 0 --target-path /p "$EXITS" "$function%return result=\$retval"
        is_on_returns_of "$EXITS" "$function"
        output_matches "^p:probe_p/${function}__return [^ ]* result=%ax:"
        xr 1 lint --target-path /p "$EXITS" - <<<"r:a /p:$(offset_of "$EXITS" "$function")"
        output_has '1 unsafe return-address'
    done
}

@test "on every ABI, a switch is no tail call, and a read of the return address is found" {
    local program
    for program in "$BUILT"/*/exits; do
        xr 0 "$program" switches%return asks_who_called%return calls_and_asks%return
        output_lacks r:probe
    done
}

@test "a tail call to harmless code takes a return probe of its own, as do the returns beside it" {
    xr 0 --target-path /p "$EXITS" 'hands_over%return $retval'
    assert_equal "$(grep -c '^r:probe_p/hands_over__return .* \$retval:s32$' <<<"$output")" 2
    output_has ":$(returns_of "$EXITS" hands_over) "
    output_lacks ":$(offset_of "$EXITS" hands_over) "
    xr 0 lint --strict --target-path /p "$EXITS" - <<<"$output"
}

@test "a tail call that cannot be followed exactly fails the spec" {
    xr 1 "$EXITS" only_hands_over%return
    is_on_returns_of "$EXITS" shared
    stderr_has 'its other callers'
    xr 0 --allow extra-hits "$EXITS" only_hands_over%return
    xr 1 "$EXITS" through_pointer%return
    output_is
    stderr_has 'a jump through a pointer'
    xr 1 --force "$EXITS" through_pointer%return
    offsets_are "$EXITS" through_pointer

    build -xc <<<'int other(int); int f(int a) { if (other(a)) return 5; return other(2); }'
    xr 1 l.so f%return
    is_on_returns_of l.so f
    stderr_has 'a tail call to code that these files do not show'
    xr 0 --allow missed-hits l.so f%return
}

@test "a tail call is followed into a clone that nothing else calls" {
    local source='int other(int); __attribute__((noinline)) static int g(int a, int b) { return other(a) * b; }
        int f(int a) { return g(a + 1, 77); }'
    build -xc <<<"$source"
    xr 0 l.so f%return
    is_on_returns_of l.so g.constprop.0
    build -xc <<<"$source int h(int a) { return g(a, 77) + 1; }"
    xr 1 l.so f%return
}

@test "a conditional return, and a delay slot that makes the result, fail the spec" {
    printf '%s\n' '.globl f; .type f, @function; f: ltr %r2, %r2; ber %r14; svc 3; br %r14; .size f, . - f' |
        clang-19 --target=s390x-linux-gnu --ld-path=ld.lld-19 -nostdlib -shared -x assembler - -o l.so
    xr 1 l.so f%return
    assert_equal "$(printed_offsets)" $(($(offset_of l.so f) + 6))
    stderr_has 'f+2 is a conditional return'

    printf '%s\n' '.set noreorder; .globl f; .type f, @function; f: syscall; jr $ra; li $v0, 4; .size f, . - f' |
        clang-19 --target=mips64el-linux-gnuabi64 --ld-path=ld.lld-19 -nostdlib -shared -x assembler - -o l.so
    xr 0 l.so f%return
    output_matches "^p:.*:$(($(offset_of l.so f) + 4))$"
    xr 0 l.so 'f%return $retval'
    output_matches "^r:.*:$(($(offset_of l.so f) + 4)) "
}

@test "assembly that runs on into the next function is not taken to have ended" {
    printf '%s\n' '.globl f; .type f, @function; f: test %edi, %edi; jne 2f; ret; 2: cmp %edi, %esi; jb 1f; .size f, . - f' \
        '.type g, @function; g: call *%rax; ret; .size g, . - g; .type h, @function; h: 1: ret; .size h, 1' | build -xassembler
    xr 1 l.so f%return
    stderr_has 'cannot all be followed'
}

@test "a C++ function that throws is probed on its returns, those of a nameless cold part too" {
    build -xc++ <<<'__attribute__((cold)) int rare(int); int f(int a) { if (a < 0) throw a; return a ? a : rare(a) + 1; }'
    xr 0 --target-path /l l.so 'f%return $retval'
    assert_equal "$(printed_offsets)" "$(returns_of l.so _Z1fi,_Z1fi.cold | sort -n)"
    local want=${output//:s32/}
    llvm-objcopy-19 --strip-all-gnu l.so
    xr 0 --strict --target-path /l l.so 'f%return $retval'
    assert_equal "$output" "$want"
}

@test "a return of a C++ function that is also inlined fails the spec" {
    build -xc++ <<<'namespace { struct X { int a; int get() const { return a * 3; } }; }
        int (X::*kept)() const __attribute__((used)) = &X::get; int user(int a) { return X{ a }.get(); }'
    xr 1 l.so X::get%return
    stderr_has 'which inlined it'
    xr 0 --no-inlines l.so X::get%return
}

@test "a global in a return is read from the return instruction's own address" {
    local library=$BUILT/x86_64/whole/libknown.so
    xr 0 "$library" 'known_add%return secret'
    is_on_returns_of "$library" known_add
    output_has " secret=+$(($(address_of "$library" secret) - $(address_of "$library" known_add) -
        $(returns_of "$library" known_add) + $(offset_of "$library" known_add)))(%ip):s32"
}

@test "raw fetches follow the result, and are refused where the return would change them" {
    xr 0 "$EXITS" 'calls_back%return +8($retval):u8 %bx'
    output_has ' +8(%ax):u8 %bx'
    xr 1 "$EXITS" 'calls_back%return $stack0'
    stderr_has 'before the return'
}

@test "RISC-V: a compressed return, which only some kernels take, is undecided" {
    printf '%s\n' .text '.globl leaf' '.type leaf, @function' 'leaf: c.jr ra' '.size leaf, . - leaf' >leaf.s
    clang-19 --target=riscv64-linux-gnu --ld-path=ld.lld-19 -nostdlib -shared leaf.s -o leaf.so
    xr 0 leaf.so leaf
    stderr_has 'before 6.6'
    xr 1 --strict leaf.so leaf
}

@test "Arm: a prelinked library's constants are no code, though its debug file has them elsewhere" {
    xr 0 --target-path /l "$FIXTURES/user/arm/whole/libknown.so" enqueue%return
    want=$output
    xr 0 --target-path /l "$FIXTURES/user/arm/prelinked/libknown.so" enqueue%return
    output_is "$want"
}

@test "code that another binary may run on a signal stack is probed on its returns" {
    local source='__attribute__((noinline)) int leaf(int x) { return x * 3; } int ends(int x) { return x ? leaf(x) : 7; }'
    build -xc <<<"$source"
    xr 0 l.so leaf%return
    is_on_returns_of l.so leaf
    stderr_lacks sigaltstack
    xr 0 l.so ends%return
    stderr_has sigaltstack
    build -xc <<<"$source int sigaltstack(void); int sets(void) { return sigaltstack() + 1; }"
    xr 1 l.so ends%return
    output_lacks r:probe
}

@test "namesakes in a library keep one event, though only one of them can be probed on its returns" {
    local apart='static __attribute__((noinline)) int'
    echo "$apart f(int x) { return x * 3; } int a(int x) { return f(x) + 1; }" >first.c
    build first.c -xc <<<"$apart g(int x) { return x * 5; } $apart f(int x) { return x ? g(x) : 7; }
        int b(int x) { return f(x) + g(x + 1); }"
    xr 0 l.so f%return
    assert_equal "$(cut -d ' ' -f 1 <<<"$output" | xargs)" 'r:probe_l/f__return r:probe_l/f__return'
}
