# Functions that gcc folded, where each must keep its symbol. The disassembly shows where their calls go.
# shellcheck disable=SC2154  # bats sets $stderr
load helper

GCC=(x86_64-linux-gnu-gcc -g -O2 -fcf-protection=none)

# build_twins CALLER OPTION...: two functions with the same code, which gcc folds.
build_twins() {
    printf '%s\n' 'volatile long sink;' >twins.c
    printf 'long %s(long x)\n{\n\tsink = x * 3;\n\tsink = x * 5;\n\treturn sink;\n}\n' first second >>twins.c
    printf '%s\n' "$1" >>twins.c
    "${GCC[@]}" -shared -nostdlib -fPIE -Wl,-Bsymbolic "${@:2}" twins.c -o twins.so
}

@test "a function that gcc folded, and gave a copy of the other's code, passes if its file calls neither" {
    build_twins ''
    assert_equal "$(llvm-dwarfdump-19 twins.so | grep -A8 DW_TAG_subprogram | grep -c DW_AT_frame_base)" 1
    xr 0 twins.so first second
    stderr_lacks folded
    # Nothing tells the copy from a function that only calls the first.
    stderr_has 'dropped or merged some calls'
}

@test "both fail if its file's calls went to the other, be that inlined or called" {
    for options in -fno-early-inlining '-Os -fno-inline' '-Os -fno-inline -gsplit-dwarf'; do
        # shellcheck disable=SC2086  # several options
        build_twins 'long calls_second(long x) { return second(x) + 1; }' $options
        assert_equal "$(code_of twins.so calls_second | grep -c '<second>')" 0
        xr 1 twins.so second
        stderr_has 'gcc folded it with first'
        xr 1 twins.so first
        stderr_has 'folded first, second into one'
        xr 0 --allow folded twins.so first second
    done
}

@test "both pass if gcc inlined every call before it folded them, but not if a constant made it take only one" {
    build() {
        printf '%s\n' 'void use(long);' "long "{first,second,third}"(long x, long y) { $1 }" "$2" \
            'long other(long x) { return second(x, x + 1) + 2; }' >twins.c
        "${GCC[@]}" -shared -nostdlib -fPIE -Wl,-Bsymbolic -fopt-info-inline=inlined twins.c -o twins.so
    }
    build 'use(x); use(y); return 0;' 'long one(long x) { return first(x, 4) + 1; }'
    grep -q 'second/.* into other' inlined
    xr 0 twins.so first second third
    rm inlined
    build 'use(x * 3 + y); use((x ^ 77) * y + (x >> 3)); return x * x * y + (x >> 5);' \
        'long one(void) { return second(3, 4) + 1; }'
    grep -q 'second/.* into one' inlined
    grep -q 'first/.* into other' inlined
    xr 1 twins.so second
    stderr_has 'gcc folded it with first'
}

@test "both fail if the copy was compiled otherwise, or the calls went to a clone, a part or another partition" {
    for build in sinks:-O2 prints:-O3 counts:-O2 'prints:-flto -flto-partition=max'; do
        pair=${build%:*}
        # shellcheck disable=SC2086  # several options
        "${GCC[@]}" ${build#*:} -Wl,--export-dynamic-symbol=sink "$ROOT/fixtures/hits/twins.c" -o twins
        assert_equal "$(code_of twins main | grep -c "call.*<${pair}_second")" 0
        for name in first second; do
            xr 1 twins "${pair}_$name"
            stderr_has '--allow folded'
        done
        xr 0 twins sink
    done
}

@test "calls and jumps through a register count too, as a large code model makes them" {
    build_twins 'long calls_second(long x) { return second(x) + 1; }' -Os -fno-inline -mcmodel=large
    code_of twins.so calls_second | grep -q 'call.*\*%'
    for name in first second; do
        xr 1 twins.so $name
        stderr_has '--allow folded'
    done
}

@test "a function fails if a folded one jumps to it, after link-time optimisation too" {
    for options in -fno-lto -flto; do
        build_twins '__attribute__((visibility("default"))) long (*const both[])(long) = { first, second };' -Os $options
        code_of twins.so second | grep -q 'jmp.*<first>'
        xr 1 twins.so first
        stderr_has 'folded first, second into one'
        xr 0 twins.so second
    done
}

@test "a function is not taken for folded because a folded one calls it" {
    printf '%s\n' 'volatile long sink;' '__attribute__((noipa)) void helper(long x) { sink = x; }' >twins.c
    printf 'void %s(void) { helper(3); }\n' first second >>twins.c
    "${GCC[@]}" -shared -nostdlib -fPIE -Wl,-Bsymbolic twins.c -o twins.so
    assert_equal "$(llvm-dwarfdump-19 twins.so | grep -c DW_AT_frame_base)" 2
    xr 0 twins.so helper first second
}

# build_holders ATTRIBUTE BODY OTHER_BODY: two twins that inline `stores`, and a like function that inlines `differs`.
build_holders() {
    printf '%s\n' 'volatile long sink; long one, other;' >twins.c
    printf 'static void %s(long value)\n{\n\t%s;\n}\n' stores "$2" differs "$3" >>twins.c
    printf "$1"' long %s(long x, long y)\n{\n\tsink = x * 3;\n\t%s(y);\n\treturn sink;\n}\n' \
        first stores second stores third differs >>twins.c
    "${GCC[@]}" -shared -nostdlib -fPIE -Wl,-Bsymbolic twins.c -o twins.so
    assert_equal "$(llvm-dwarfdump-19 twins.so | grep -c DW_TAG_inlined_subroutine)" 2
}

@test "a call that was inlined into the kept function fails, since the copy has no DWARF" {
    for attribute in '' '__attribute__((weak))'; do
        build_holders "$attribute" 'one = value' 'other = value'
        for spec in stores stores:2; do
            xr 1 twins.so $spec
            stderr_has 'folded a function that inlines it with second'
            xr 0 --allow folded twins.so $spec
        done
    done
}

@test "weak twins pass, since each keeps its calls" {
    printf '%s\n' '__attribute__((weak)) void '{first,second}'(void) {}' 'void both(void) { first(); second(); first(); }' >twins.c
    "${GCC[@]}" -shared -nostdlib -fPIC twins.c -o twins.so
    assert_equal "$(llvm-dwarfdump-19 twins.so | grep -c DW_AT_frame_base)" 2
    code_of twins.so both | grep -q '<second@plt>'
    xr 0 twins.so first second
}

@test "one in a function that differs by a global, a condition or a constant passes" {
    for bodies in 'one = value|other = value' 'if (value) one = 1|if (!value) one = 1' 'one = 1|one = 2' \
        'one = value + 0x10000|one = value + 0x20000'; do
        build_holders '' "${bodies%|*}" "${bodies#*|}"
        xr 0 twins.so differs
    done
}

@test "it fails if the copy was compiled otherwise" {
    "${GCC[@]}" "$ROOT/fixtures/hits/twins.c" -o twins
    xr 1 twins sinks_last
    stderr_has 'folded a function that inlines it with sinks_second'
}

@test "twins pass if they are so small that gcc inlines their calls before it folds them" {
    printf '%s\n' 'void helper(long x);' 'void '{first,second}'(long x) { helper(x); }' \
        'void calls_'{'first(void) { first(1)','second(void) { second(2)'}'; helper(0); }' >twins.c
    "${GCC[@]}" -shared -nostdlib -fPIE -Wl,-Bsymbolic twins.c -o twins.so
    for name in first second; do
        xr 0 --format json twins.so $name
        assert_equal "$(jq -r '[.specs[].sites[].symbol] | sort | join(" ")' <<<"$output")" "calls_$name $name"
    done
    "${GCC[@]}" -shared -nostdlib -fPIE -Wl,-Bsymbolic -fno-early-inlining twins.c -o twins.so
    xr 1 twins.so second
}

@test "nops for ftrace ahead of the DWARF's entry change no verdict on twins, aliases or lines" {
    cp "$ROOT/fixtures/hits/twins.c" twins.c
    printf '%s\n' 'void inlines(long x) { sink(x + 1); }' 'void holds(long x) { inlines(x); sink(2); }' \
        'void other_name(long x) __attribute__((alias("inlines")));' >>twins.c
    printf '%s\n' {sinks,prints,counts}_{first,second} sinks_last inlines holds 'other_name x' >specs
    seq -f '?twins.c:%g' "$(wc -l <twins.c)" >>specs
    for nops in 0 2; do
        aarch64-linux-gnu-gcc-12 -g -O2 -rdynamic -fpatchable-function-entry=$nops twins.c -o twins
        xr 1 --format json -f specs twins
        jq -c '.specs[] | [.spec, .failed, .gaps[].status, .sites[].symbol]' <<<"$output" >$nops.seen
    done
    grep -q '"sinks_first",true,"folded"' 0.seen
    grep -q '"other_name x",false,.*"holds"' 0.seen
    diff 0.seen 2.seen
}
