# Options and tools that change what the DWARF of a binary can be trusted for.
# shellcheck disable=SC2154  # bats sets $stderr
load helper

HITS=$ROOT/fixtures/hits
GCC=(x86_64-linux-gnu-gcc -g -O2)
CLANG=(clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -g -O2)

# judge TOOL FIXTURE OPTION...
judge() {
    [[ $(uname -m) == x86_64 ]] || skip "$1 needs an x86-64 machine"
    run "$ROOT/tests/tools/$1" "${@:3}" "$HITS/$2"
}

@test "an inlined function that only reads fails in a user binary, where one of its calls left no trace" {
    judge count-hits traceless.c
    assert_equal "$status" 0
    "${GCC[@]}" "$HITS/traceless.c" -o program
    xr 1 program is_blank
    stderr_has 'has no store or call'
    xr 0 program clears
}

@test "so does one without a branch, where clang has outlined repeated code" {
    judge count-hits traceless.c --clang-flags=-Oz
    assert_equal "$status" 0
    local build=(clang-19 --target=aarch64-linux-gnu --ld-path=ld.lld-19 -g -Oz "$HITS/traceless.c" -o program)
    "${build[@]}"
    code_of program OUTLINED_FUNCTION_0 | grep -q eor
    xr 1 program clears
    stderr_has '-mno-outline'
    "${build[@]}" -mno-outline
    xr 0 program clears
}

@test "a function that clang split into sections has one entry, and its lines count rightly" {
    judge count-hits ordinary.c --clang-flags='-Xclang -fbasic-block-sections=all'
    output_has 'functions, miscount: 0'
    judge count-hits traceless.c --clang-flags='-Xclang -fbasic-block-sections=all'
    assert_equal "$status" 0
}

@test "so it is where only its cold part is split off, as by a profile" {
    printf '!%s\n!!0\n' skips opens_last >clusters
    judge count-hits traceless.c --clang-flags="-Xclang -fbasic-block-sections=list=$PWD/clusters"
    assert_equal "$status" 0
    "${CLANG[@]}" -fbasic-block-sections=list=clusters "$HITS/traceless.c" -o program
    llvm-nm-19 program | grep -q ' opens_last.cold$'
    xr 0 program clears
}

@test "values stay right where the linker drops the jumps between such sections" {
    judge compare-values stale.c --clang-flags='-fbasic-block-sections=all -funique-basic-block-section-names
        -ffunction-sections -Wl,--optimize-bb-jumps'
    assert_equal "$status" 0
}

@test "code whose inlined calls clang did not describe fails, unlike code that has none" {
    {
        echo 'long total; long adds(long x) { return total += x; }'
        for i in {1..20}; do echo "long calls$i(long x) { return adds(x) * $i; }"; done
    } >calls.c
    "${CLANG[@]}" -shared -fPIC -gno-inline-line-tables calls.c -o program
    assert_equal "$(code_of program calls7 | grep -c adds)" 0
    xr 1 program adds calls.c:1
    stderr_has '-gno-inline-line-tables'
    xr 0 --no-inlines program adds
    "${CLANG[@]}" -shared -fPIC -fno-inline calls.c -o program
    xr 0 program adds
    "${CLANG[@]}" -shared -fPIC calls.c -o program
    xr 0 program adds
    stderr_lacks '-gno-inline-line-tables'
    head -3 calls.c >few.c
    "${CLANG[@]}" -shared -fPIC -gno-inline-line-tables few.c -o program
    xr 0 program adds
    stderr_has 'if it was built with -gno-inline-line-tables'
}

@test "after BOLT, only the symbols of gcc's functions pass" {
    printf '\0\0\0\0\0\0\0\0\0\0\0\0' >note
    "${GCC[@]}" "$HITS/traceless.c" -o plain
    llvm-objcopy-19 --add-section .note.bolt_info=note plain program
    for spec in clears skips opens_last:2; do
        xr 0 plain "$spec"
        xr 1 program "$spec"
        stderr_has 'BOLT rewrote program'
    done
    xr 0 --no-inlines program skips
    "${CLANG[@]}" "$HITS/traceless.c" -o plain
    llvm-objcopy-19 --add-section .note.bolt_info=note plain program
    xr 0 program clears
    printf '\0\0\0\0\014\0\0\0\0\0\0\0-inline-all\0' >note
    llvm-objcopy-19 --add-section .note.bolt_info=note plain program
    xr 1 program clears
}

# The plugin here does nothing. The kernel's own moves members after gcc has described them.
@test "with the plugin that shuffles structs, members are refused, but for those that it leaves alone" {
    echo 'int plugin_is_GPL_compatible; int plugin_init(void *a, void *b) { return 0; }' |
        x86_64-linux-gnu-gcc -shared -fPIC -xc - -o randomize_layout_plugin.so
    mkdir -p include/uapi
    echo 'struct how { long flags, mode; };' >include/uapi/how.h
    cat >program.c <<'END'
#include "include/uapi/how.h"
struct file { long flags; int mode; };
typedef struct { int counter; } atomic;
struct wrapper { struct file file; } wrapper;
union either { long whole; struct { int low, high; }; };
long opens(struct file *file, struct how *how, atomic *count, union either *either)
{
    return file->mode + how->mode + count->counter + either->high;
}
END
    "${GCC[@]}" -shared -fPIC -fplugin=./randomize_layout_plugin.so program.c -o program
    for argument in 'file->mode' '*file' '&file[1]' 'either->high' '*(long *)&((struct wrapper *)file)[1]'; do
        xr 1 program "opens $argument"
        stderr_has 'RANDSTRUCT'
        output_is
    done
    xr 0 program 'opens file how->mode count->counter either->whole'
    output_has 'file=%di:x64 mode=+8(%si):s64 counter=+0(%dx):s32 whole=+0(%cx):s64'
    xr 0 --force program 'opens file->mode'
    output_has 'mode=+8(%di):s32'
}

@test "a parameter of unoptimised code is refused where the prologue ends before it is stored" {
    printf 'long adds(long x, int y)\n{\n\treturn x + y;\n}\nint main(void) { return adds(1, 2); }\n' >profiled.c
    "${CLANG[@]}" -O0 -pg profiled.c -o program
    code_of program adds | grep -A6 'call.*mcount' | grep -q -- '-0x8(%rbp)$'
    xr 1 program 'adds x'
    stderr_has 'is not stored yet'
    stderr_lacks 'adds+0'
    xr 0 program 'adds:2 x y'
    printf 'long outer(long q)\n{\n\tlong in(void) { return q; }\n\treturn in();\n}\n' >nested.c
    "${GCC[@]}" -O0 -shared -fPIC nested.c -o program
    xr 1 program 'outer q'
    xr 0 program 'outer:3 q'
    "${GCC[@]}" -O0 -fstack-protector-all profiled.c -o program
    xr 0 program 'adds x y'
}

@test "values stay right where a pragma stops gcc's tracking, and in clang's DWARF 3" {
    echo '#pragma GCC optimize("no-var-tracking")' >pragma.h
    judge compare-values misplaced.c --gcc-flags="-include $PWD/pragma.h" --clang-flags=-gdwarf-3
    assert_equal "$status" 0
}

@test "a small function is refused past its entry where a pragma stops the tracking of assignments" {
    cat >small.c <<'END'
long next(long);
long small(long a, long b)
{
    long x = next(a);
    b += 3;
    x += next(x);
    return next(b) + x;
}
void leaf(volatile long *p, long b)
{
    *p = 1;
    b += 3;
    *p = 2;
    p[b] = 3;
}
END
    "${GCC[@]}" -shared -fPIC small.c -o program
    xr 0 program 'small:4 x' 'leaf:4 p'
    printf 'long total;\nlong adds(long a, long b)\n{\n\tlong sum = a + b;\n\ttotal += sum;\n\treturn sum;\n}\n' >tiny.c
    "${GCC[@]}" -shared -fPIC tiny.c -o tiny
    xr 0 tiny 'adds:3 sum'
    stderr_has 'if a pragma stopped gcc'
    sed -i '1i #pragma GCC optimize("no-var-tracking-assignments")' small.c
    "${GCC[@]}" -shared -fPIC small.c -o program
    xr 1 program 'small:4 b'
    stderr_has 'that gcc tracked assignments'
    xr 1 program 'leaf:4 b'
    xr 0 program 'small a b'
    output_has 'a=%di:s64 b=%si:s64'
}

@test "a large function is refused where gcc gave up tracking its assignments" {
    {
        echo 'long next(long); long mixes(long a, long b) {'
        for i in {1..30}; do echo "  long v$i = next(a + $i); a = next(v$i) + b; b ^= v$i;"; done
        echo '  return a + b; }'
    } >large.c
    "${GCC[@]}" -shared -fPIC large.c -o program
    xr 0 program 'mixes:9 b'
    "${GCC[@]}" -shared -fPIC --param max-vartrack-size=1 large.c -o program 2>log
    grep -q 'retrying without' log
    xr 1 program 'mixes:9 b'
    stderr_has 'that gcc tracked assignments'
}

@test "without tracking, the entry is refused where an option or attribute may have changed the convention" {
    echo 'long next(long); long adds(long a, long b) { return next(a) + next(b) + a + b; }' >adds.c
    "${GCC[@]}" -shared -fPIC -fno-var-tracking -mabi=ms adds.c -o program
    xr 1 program 'adds a'
    "${GCC[@]}" -shared -fPIC -fno-var-tracking -m32 -mregparm=3 -nostdlib adds.c -o program
    xr 1 program 'adds a'
    cat >>adds.c <<'END'
__attribute__((ms_abi)) long calls(long a, long b) { return next(a) + next(b) + a + b; }
__attribute__((ms_abi)) long leaf(long a, long b) { return a * b + 1; }
__attribute__((ms_abi)) long homed(long a) { return next((long)&a); }
struct big { long a, b, c; };
long stacked(struct big big) { return big.a + big.c; }
END
    "${GCC[@]}" -shared -fPIC -fno-var-tracking adds.c -o program
    xr 1 program 'calls a' 'leaf a'
    output_is
    xr 0 program 'adds a b'
    output_has 'a=%di:s64 b=%si:s64'
    "${GCC[@]}" -shared -fPIC adds.c -o program
    xr 0 program 'leaf a b'
    output_has 'a=%cx:s64 b=%dx:s64'
    xr 0 program 'stacked big.c'
    output_has 'c=+24(%sp):s64'
    run "$XRESOLVE" program 'homed a'
    output_lacks '(%sp)'
}

@test "so is a struct above a realigned frame, once its register may have changed" {
    cat >aligned.c <<'END'
struct four { long a, b, c, d; };
void use(void *);
long keeps(long count, struct four four)
{
    _Alignas(64) long fixed[8] = { count, 1 };
    long varying[count];
    use(fixed), use(varying), use(&four);
    use(&four);
    return count;
}
END
    "${GCC[@]}" -shared -fPIC -fstack-clash-protection aligned.c -o program
    llvm-dwarfdump-19 --name=four program | grep -q 'DW_OP_breg1[0-9]'
    xr 1 program 'keeps:5 four.a'
    stderr_has 'realigned frame'
}

@test "so are the variables of a region that clang outlined for OpenMP" {
    printf 'void use(long);\nvoid runs(long n, long k)\n{\n#pragma omp parallel for\n' >regions.c
    printf '\tfor (long i = 0; i < n; i++)\n\t\tuse(i + k);\n}\n' >>regions.c
    "${CLANG[@]}" -O0 -fopenmp -fPIC -c regions.c
    ld.lld-19 -shared regions.o -o program
    xr 1 program 'regions.c:6 k'
    stderr_has 'OpenMP'
    xr 0 program 'runs k'
}

@test "the lines of two functions whose target_clones gcc folded fail" {
    for name in first second; do
        printf '__attribute__((target_clones("avx2", "default"))) long %s(long x)\n' "$name"
        printf '{\n\ttotal += x;\n\treturn next(x) + next(total);\n}\n'
    done >body.h
    { echo 'long total, next(long);' && cat body.h; } >clones.c
    "${GCC[@]}" -shared -fPIC clones.c -o program
    (($(llvm-dwarfdump-19 program | grep -A2 DW_TAG_subprogram | grep -c DW_AT_low_pc) < 4))
    xr 1 program clones.c:4 clones.c:9
    stderr_has 'folded'
    "${GCC[@]}" -shared -fPIC -fno-ipa-icf clones.c -o program
    xr 0 program clones.c:4 clones.c:9
}
