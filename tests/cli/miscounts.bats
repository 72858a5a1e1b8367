# What passes counts right, or no file could tell. The counts are gcov's.
# shellcheck disable=SC2154  # bats sets $stderr
load helper

GCC=(x86_64-linux-gnu-gcc -g -O2)
CLANG=(clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -g -O2)
ALIKE=$ROOT/fixtures/hits/alike.c

# counts_rightly_in OPTION... SOURCE...
counts_rightly_in() {
    [[ $(uname -m) == x86_64 ]] || skip 'count-hits needs an x86-64 machine'
    run "$ROOT/tests/tools/count-hits" "$@"
    output_has 'lines, miscount: 0'
    output_has 'functions, miscount: 0'
}

# counts_rightly FIXTURE [LINES [OPTION...]]: more than so many are reached.
counts_rightly() {
    counts_rightly_in "${@:3}" "$ROOT/fixtures/hits/$1"
    reached=$(sed -n 's/^lines, reached: //p' <<<"$output")
    passed=$(sed -n 's/^lines, exit 0: //p' <<<"$output")
    ((reached > ${2:-300} && 3 * passed > 2 * reached))
}

@test "in plain code, no function or line that passes miscounts, and most lines pass" {
    counts_rightly ordinary.c
}

@test "nor on Arm, whose instructions have conditions, nor on MIPS, whose branches have slots" {
    counts_rightly ordinary.c 200 --arch arm
    counts_rightly reordered.c 80 --arch arm
    counts_rightly ordinary.c 200 --arch mips
}

@test "nor where a line's code or mark lies on another way, or its loop was unrolled without a trace of its own" {
    counts_rightly elsewhere.c 200
}

@test "nor in classes and cases that were copied from each other" {
    counts_rightly copied.cc 150
}

# On arm64 clang gives the jump in `reads` no row, and so nothing shows that the line has other ways.
@test "nor where the first test of a loop above leads past the line, or one way alone keeps its code" {
    [[ $(uname -m) == x86_64 ]] || skip 'count-hits needs an x86-64 machine'
    run "$ROOT/tests/tools/count-hits" "$ROOT/fixtures/hits/guards.c"
    output_matches '^lines, exit 0: [1-9][0-9]'
    output_lacks gcc
    output_lacks x86_64
}

@test "nor where an inlined call's entry lies on the way of another call, or of another case" {
    counts_rightly borrowed.c 20 --arch ppc64le --gcc-flags=-O3
    counts_rightly borrowed.c 20 --arch riscv64
    counts_rightly borrowed.c 20 --arch arm
}

@test "nor where an if was unrolled, or an arm of it went into a delay slot or begins with a nop" {
    counts_rightly arms.c 40 --arch mips
    counts_rightly arms.c 40 --arch ppc64le
    clang-19 --target=powerpc64-linux-gnu -g -O2 -nostdlib -Wl,-e,main "$ROOT/fixtures/hits/arms.c" -o arms
    # The line's first instruction is the jump that ends the arm above.
    xr 1 arms chooses:5
    llvm-objdump-19 -d --no-show-raw-insn arms >code
    xr 0 --format json --allow missed-hits arms chooses:5
    grep -E "^ *$(jq -r '.specs[0].sites[0].address[2:]' <<<"$output"):\s+b " code
}

@test "nor where a caller decides the first half of a call, and goes straight to the part that has the second" {
    counts_rightly halves.c 80
    "${GCC[@]}" -flto "$ROOT/fixtures/hits/halves.c" -o halves
    xr 1 halves hangs_up
    stderr_has 'the call at closes_if_open+'
}

@test "under gcc, no call that is marked on a shared epilogue gains hits" {
    [[ $(uname -m) == x86_64 ]] || skip 'count-hits needs an x86-64 machine'
    # Calls that do nothing are dropped without a trace: those of `middle`, and under clang those of `last`.
    run "$ROOT/tests/tools/count-hits" "$ROOT/fixtures/hits/epilogues.c"
    output_has 'lines, miscount: 0'
    assert_equal "$(grep -c 'gcc.*: last:' <<<"$output")" 0
    output_has 'functions, miscount with no note: 0'
}

@test "a clone that link-time optimisation left without marks is probed behind the loop that it begins with" {
    printf '%s\n' 'void emit(long);' 'void drains(const long *item, long last)' \
        $'{\n\tdo\n\t\temit(*item);\n\twhile (*++item);\n\temit(last);\n}' >drains.c
    printf '%s\n' '#include "opaque.h"' 'void drains(const long *, long);' 'int main(int count, char **words)' \
        $'{\n\temit(count);\n\tdrains((const long *)words, 3);\n\treturn 0;\n}' >main.c
    counts_rightly_in --flags="-I$ROOT/fixtures/hits" --gcc-flags='-Os -flto' --arguments='a b c' main.c drains.c
    "${GCC[@]}" -Os -flto "-I$ROOT/fixtures/hits" main.c drains.c -o program
    xr 0 program drains
}

@test "a last assertion whose failure is followed by another block is no recursion" {
    cat >asserts.c <<'END'
long locks(long), takes(long), owner;
__attribute__((noinline)) void complains(long is_fatal) { if (is_fatal) __builtin_trap(); owner++; }
static inline long owner_of(long *block) { if (block[0] & 4) return block[-8]; return owner; }
long allocates(long size)
{
	if (__builtin_expect_with_probability(size < 0, 0, 0.9999))
		locks(size);
	long *block = (long *)takes(size);
	CHECK(owner_of(block) == size);
	return (long)block;
}
END
    x86_64-linux-gnu-gcc -g -O2 -shared -fPIC -fno-semantic-interposition -fno-reorder-blocks-and-partition \
        '-DCHECK(x)=((x) ? (void)0 : (complains(size), __builtin_unreachable()))' asserts.c -o library
    xr 0 library allocates
}

@test "nor where a line shares instructions with a call, a test or another function" {
    counts_rightly shared.c
    # Two ways meet at this call's mark, and both are calls.
    "${GCC[@]}" -Os "$ROOT/fixtures/hits/shared.c" -o shared
    xr 0 shared reports
    # The statements in this one's loop are its callback's, not its caller's.
    "${GCC[@]}" "$ROOT/fixtures/hits/shared.c" -o shared
    xr 0 shared "walks text"
}

@test "nor where one way loses the mark of a statement, or gains it" {
    counts_rightly followers.c
}

@test "nor where a mark, or all that is left of a call, lies away from its statement" {
    counts_rightly strays.c
}

@test "nor where an earlier test decides a later one, or is joined to it" {
    counts_rightly decided.c
    counts_rightly decided.cc 100
}

@test "a loop's test on a line of its own passes if clang has not optimised it" {
    line=$(grep -n 'node != shelf->end' "$ROOT/fixtures/hits/decided.c" | cut -d: -f1)
    "${CLANG[@]}" -O0 "$ROOT/fixtures/hits/decided.c" -o plain
    xr 0 plain "decided.c:$line"
}

@test "nor where a function calls itself through another that is inlined" {
    counts_rightly round_trips.c 100
    for compiler in "${GCC[*]}" "${CLANG[*]}"; do
        $compiler "$ROOT/fixtures/hits/round_trips.c" -o program
        xr 0 program climbs
    done
}

@test "gcc's marks show that too where the call is the only statement, or follows a loop" {
    printf '%s\n' 'void emit(long); void walks(long *); long parses(char *);' \
        $'static void step(long *p)\n{\n\tif (!p)\n\t\treturn;\n\temit(p[1]);\n\twalks((long *)*p);\n}' \
        $'__attribute__((noinline)) void walks(long *p)\n{\n\tstep(p);\n}' \
        $'static long item(char *p)\n{\n\temit(*p);\n\tif (*p == 44)\n\t\treturn parses(p + 1);\n\treturn 0;\n}' \
        $'__attribute__((noinline)) long parses(char *p)\n{\n\twhile (*p == 32)\n\t\tp++;\n\treturn item(p);\n}' >trips.c
    "${GCC[@]}" -shared -nostdlib -fPIC -fno-semantic-interposition trips.c -o trips.so
    for function in walks parses; do
        assert_equal "$(code_of trips.so $function | grep -c "<$function\(@plt\)\?>$")" 0
        xr 1 trips.so $function
        stderr_has 'become a loop'
    done
}

@test "a constructor's variant that only jumps to gcc's unified one gets no probe" {
    printf '%s\n' 'void emit(long); struct base { long size = 1; virtual ~base() {} };' \
        'struct shared : virtual base { __attribute__((noinline)) shared(long x); };' \
        $'shared::shared(long x)\n{\n\temit(x);\n\temit(x + size);\n}' \
        'struct last : shared { last(long x) : shared(x) {} };' \
        'void makes(long x) { shared one(x); last other(x); }' >shared.cc
    "${GCC[@]}" -Os -shared -nostdlib -fPIC -fvisibility=hidden shared.cc -o shared.so
    code_of shared.so _ZN6sharedC2El | grep -q 'jmp.*<_ZN6sharedC4El>'
    xr 0 --format json shared.so shared::shared
    assert_equal "$(jq -r '.specs[].sites[].symbol' <<<"$output")" _ZN6sharedC4El
}

@test "a test that shares its line with its statement fails where gcc has decided it" {
    printf '%s\n' 'volatile long sink; void emit(long x) { sink = x; } long weigh(long x) { return sink + x; }' \
        $'void decides(long x)\n{\n\tlong size = x & 1 ? x : weigh(x);\n' \
        $'\tif (!(x & 1)) emit(size);\n\n\temit(size + 1);\n}' >decides.c
    "${GCC[@]}" -fno-inline -shared -nostdlib -fPIE -Wl,-Bsymbolic decides.c -o decides.so
    assert_equal "$(code_of decides.so decides | grep -cE '\sjn?e\s')" 1
    xr 1 decides.so decides.c:6
    stderr_has 'has a way round it'
    xr 0 decides.so decides.c:4
}

@test "a for loop's test on a line of its own fails where a probe would count only its first run" {
    printf '%s\n' 'struct pair { char *key, *text; }; struct table { int count; struct pair *pairs; };' \
        'int strcmp(const char *, const char *);' \
        $'char *looks_up(struct table *table, char *key)\n{\n\tint left;\n\tstruct pair *pair;\n' \
        $'\tfor (left = table->count, pair = table->pairs;\n\t     left > 0;\n\t     left--, pair++) {' \
        $'\t\tif (!strcmp(pair->key, key))\n\t\t\treturn pair->text;\n\t}\n\treturn 0;\n}' >table.c
    aarch64-linux-gnu-gcc-12 -g -O2 -shared -nostdlib -fPIC table.c -o table.so
    xr 1 table.so table.c:9
    stderr_has 'missed-hits'
    xr 0 table.so table.c:8
}

@test "a simple function fails if nothing calls it any more, and passes if anything can" {
    for program in "$FIXTURES"/user/*/uncalled-{fixed,pie}; do
        xr 0 "$program" called in_table in_case passed stored main
        # Only its own label names it, and on ppc64 that is a descriptor's.
        (($(llvm-objdump-19 -d "$program" | grep -c '<worked_out[+>]') <= 1))
        xr 1 "$program" worked_out
        stderr_has 'calls worked_out or takes its address'
        xr 0 --no-inlines "$program" worked_out
    done
    "${CLANG[@]}" -rdynamic "$ROOT/fixtures/user/uncalled.c" -o exports
    xr 0 exports worked_out
    # A table lists every function.
    for layout in -pie -no-pie; do
        "${GCC[@]}" $layout -fpatchable-function-entry=2 "$ROOT/fixtures/user/uncalled.c" -o patchable
        xr 0 patchable called in_table passed
        xr 1 patchable worked_out
    done
    # The callers lose their symbols; the table's relocation is packed.
    "${CLANG[@]}" -Wl,-x,--pack-dyn-relocs=android "$ROOT/fixtures/user/uncalled.c" -o packed
    xr 0 packed in_table
    "${GCC[@]}" -Wl,-x "$ROOT/fixtures/user/uncalled.c" -o nameless
    assert_equal "$(llvm-nm-19 nameless | grep -c chooses)" 0
    xr 0 nameless called in_case
    mips-linux-gnu-gcc-12 -g -O2 -shared -nostdlib -fPIC -fvisibility=hidden "$ROOT/fixtures/user/uncalled.c" -o mips.so
    xr 0 mips.so in_case passed stored
}

@test "nor where functions of one name begin on one instruction" {
    counts_rightly namesakes.cc 60
    output_has "functions, exit 0: $(sed -n 's/^functions, reached: //p' <<<"$output")"
    "${CLANG[@]}" "$ROOT/fixtures/hits/namesakes.cc" -o namesakes
    xr 1 namesakes 'put value'
    stderr_has 'begin on one instruction'
}

@test "each line that a pattern matches has a probe, though two begin together" {
    printf '%s\n' 'void emit(long);' $'void scales(long x)\n{\n\tlong step = x;\n\temit(step);\n}' >scales.c
    "${GCC[@]}" -shared -nostdlib -fPIC -fno-optimize-sibling-calls scales.c -o scales.so
    xr 0 --format json scales.so scales.c:4 scales.c:5
    assert_equal "$(jq '[.specs[].sites[].address] | unique | length' <<<"$output")" 1
    xr 0 scales.so 'scales;*step*'
    assert_equal "${#lines[@]}" 2
}

@test "the lines of optimised code fail if its DWARF lacks columns, marks or functions" {
    for compiler in "${GCC[*]} -g"{1,no-column-info,no-statement-frontiers} "${CLANG[*]} -g"{1,no-column-info}; do
        $compiler "$ROOT/fixtures/hits/followers.c" -o program
        xr 1 program followers.c:29
        stderr_has 'its DWARF lacks the columns'
        xr 0 program after_loop
    done
    "${GCC[@]}" -O0 -gno-column-info "$ROOT/fixtures/hits/followers.c" -o program
    xr 0 program followers.c:31
}

@test "a tail call through a pointer goes round a line as any other does" {
    printf '%s\n' 'long (*hook)(long);' $'long calls(long x)\n{\n\tlong status = 7;\n\tif (x & 1)' \
        $'\t\tstatus = hook(x);\n\treturn status;\n}' >calls.c
    for compiler in "${GCC[*]}" "${CLANG[*]}"; do
        $compiler -shared -nostdlib -fPIC calls.c -o calls.so
        code_of calls.so calls | grep -q 'jmp.*\*'
        xr 1 calls.so calls.c:7
    done
}

@test "a tail call through a thunk that has two names, as a kernel's first does, is no call that comes back" {
    printf '%s\n' 'void (*hook)(long); void emit(long); long ready;' \
        $'void calls(long x)\n{\n\tif (__builtin_expect(!ready, 0))\n\t\temit(x);\n\temit(0);\n\thook(x);\n}' \
        'void __x86_indirect_thunk_array(void) {}' \
        'void __x86_indirect_thunk_rax(void) __attribute__((alias("__x86_indirect_thunk_array")));' >calls.c
    "${GCC[@]}" -shared -nostdlib -fPIE -Wl,-Bsymbolic -fcf-protection=none -mindirect-branch=thunk-extern calls.c -o calls.so
    code_of calls.so calls | grep -q 'jmp.*<__x86_indirect_thunk'
    xr 0 calls.so calls.c:5 calls.c:6
    xr 1 calls.so calls%return
    stderr_has 'is a jump through a pointer'
}

@test "a tail call of a function's own entry is a call, and no loop" {
    printf '%s\n' 'void emit(long);' 'void again(long) __asm__("down");' \
        $'void down(long n)\n{\n\temit(n);\n\tif (n)\n\t\tagain(n - 1);\n}' >down.c
    for protection in none full; do
        "${GCC[@]}" -fcf-protection=$protection -shared -nostdlib -fPIC -fvisibility=hidden down.c -o down.so
        code_of down.so down | grep -q 'jmp.*<down>'
        xr 0 --format json down.so 'down n'
        assert_equal "$(jq -r '.specs[].sites[].address' <<<"$output")" \
            "$(llvm-nm-19 down.so | sed -n 's/^0*\(.*\) . down$/0x\1/p')"
    done
    echo $'void down(long n)\n{\n\tdo\n\t\t__asm__ volatile("nop");\n\twhile (--n);\n}' >down.c
    "${GCC[@]}" -fcf-protection=none -shared -nostdlib -fPIC down.c -o down.so
    xr 1 down.so 'down n'
}

@test "a line that is marked on a jump back, and where that leads, has one probe for each of its calls" {
    "${GCC[@]}" -O3 -shared -nostdlib -fPIC -fvisibility=hidden "$ROOT/fixtures/hits/doubled.cc" -o doubled.so
    calls=$(code_of doubled.so _Z7unrollsmj | grep -c 'callq.*%')
    xr 0 doubled.so twice:5
    assert_equal "${#lines[@]}" "$calls"
}

@test "a line of a file that a function includes fails, unless the code is unoptimised" {
    printf 'sink = 3;\n' >body.inc
    printf 'volatile long sink;\nvoid fills(long n)\n{\n\twhile (n--) {\n#include "body.inc"\n\t}\n}\n' >fills.c
    for compiler in "${GCC[*]}" "${CLANG[*]}"; do
        $compiler -shared -nostdlib -fPIC fills.c -o fills.so
        xr 1 fills.so body.inc:1
        stderr_has 'lies outside the text of the function'
        $compiler -O0 -shared -nostdlib -fPIC fills.c -o fills.so
        xr 0 fills.so body.inc:1
    done
    sed -i 's/void fills(long n)/long n; void fills(void)/' fills.c
    "${GCC[@]}" -O0 -shared -nostdlib -fPIC fills.c -o fills.so
    xr 0 fills.so body.inc:1
}

@test "a line fails if another instance of its template passes it without code" {
    printf '%s\n' 'template <long factor> __attribute__((noinline)) long scaled(long x)' '{' $'\tx *= factor;' \
        $'\treturn x;' '}' 'template long scaled<77>(long);' >scaled.cc
    "${CLANG[@]}" -shared -nostdlib -fPIC scaled.cc -o scaled.so
    xr 0 scaled.so scaled.cc:3
    echo 'template long scaled<1>(long);' >>scaled.cc
    "${CLANG[@]}" -shared -nostdlib -fPIC scaled.cc -o scaled.so
    assert_equal "$(code_of scaled.so _Z6scaledILl1EEll | grep -c mul)" 0
    xr 1 scaled.so scaled.cc:3
    stderr_has 'has no code in this copy'
}

@test "an inline function that several units describe is judged as if one did" {
    sed 's/^APART long/APART inline long/; /^APART void steps/s/APART/APART inline/; /^APART void emit.*)$/,$d;
         s/^long verbose/extern long verbose/; /^void (.volatile/d; s/^APART inline long weigh/long weigh/' \
        "$ROOT/fixtures/hits/ordinary.c" >ordinary.h
    for unit in first second third; do
        echo '#include "ordinary.h"' >$unit.cc
    done
    seq -f '?line%g=ordinary.h:' 230 | paste -d '' - <(seq 230) >specs
    for units in first.cc 'first.cc second.cc third.cc'; do
        # shellcheck disable=SC2086  # several files
        "${GCC[@]}" -fkeep-inline-functions -shared -nostdlib -fPIC $units -o all.so
        xr 1 --format json -f specs all.so
        jq -c '.specs[] | [.spec, .failed, .sites[].address]' <<<"$output" >"${units##* }.seen"
    done
    (($(grep -c 'true,"0x' first.cc.seen) > 5))
    diff first.cc.seen third.cc.seen
}

@test "unoptimised code has no doubts and no notes" {
    for compiler in "${GCC[*]}" "${CLANG[*]}"; do
        $compiler -O0 "$ROOT/fixtures/hits/ordinary.c" -o program
        xr 0 program guards_macro:3 decides_half:4 decides_report:3 size_of add_up
        stderr_is_empty
    done
}

# build_readers FILE COUNT: COUNT functions that each call an accessor twice.
build_readers() {
    echo 'static inline long size_of(const long *item) { return item[1]; }' >"$1"
    for ((number = 0; number < $2; number++)); do
        printf 'long area%d(const long *item)\n{\n\treturn size_of(item) * size_of(item) + %d;\n}\n' $number $number >>"$1"
    done
    "${CLANG[@]}" -shared -nostdlib -fPIC "$1" -o readers.so
}

@test "an inlined function that only computes fails, if it has several copies or is C++" {
    build_readers readers.c 3
    xr 1 readers.so size_of
    stderr_has 'has no store or call'
    assert_equal "${#lines[@]}" 3 # of six calls
    xr 1 readers.so readers.c:1
    xr 0 --allow missed-hits readers.so size_of
    xr 0 readers.so 'size_o*'
    build_readers readers.cc 1
    xr 1 readers.so size_of
}

@test "one that gcc marked passes if it also has a symbol, unless a macro repeats its calls" {
    build_readers readers.c 3
    sed -i 's/^static inline //; s/size_of(item) + /3 + /' readers.c
    "${GCC[@]}" -shared -nostdlib -fPIC -fno-semantic-interposition readers.c -o readers.so
    xr 0 readers.so size_of
    assert_equal "${#lines[@]}" 4
    printf '%s\n' '#define EACH(a) for (long n = size_of(a) + size_of(a); n--; n -= size_of(a))' 'void visit(long);' \
        $'void visit_all(const long *item)\n{\n\tEACH(item)\n\t\tvisit(n);\n}' >>readers.c
    "${GCC[@]}" -shared -nostdlib -fPIC -fno-semantic-interposition readers.c -o readers.so
    xr 1 readers.so size_of
    stderr_has 'has no store or call'
}

@test "one that gcc says it inlined fails if no copy is left" {
    printf '%s\n' $'int is_error(unsigned long code)\n{\n\treturn code > -22UL;\n}' 'unsigned long tries(void);' \
        $'unsigned long checks(void)\n{\n\tunsigned long code = tries();\n\tif (is_error(code))' \
        $'\t\treturn code;\n\treturn tries() + 1;\n}' >errors.c
    "${GCC[@]}" -shared -nostdlib -fPIC -fno-semantic-interposition errors.c -o errors.so
    assert_equal "$(llvm-dwarfdump-19 errors.so | grep -c DW_TAG_inlined_subroutine)" 0
    xr 1 errors.so is_error
    stderr_has 'gcc also inlined it'
}

# counts_of OPTION...: how often each line of alike.c runs.
counts_of() {
    rm -f ./*.gcda
    gcc-12 --coverage "$@" "$ALIKE" -o counted && ./counted
    gcov-12 --stdout ./*.gcda
}

# cannot_tell CASE TEXT NOTE SPEC COMPILER...: the two builds are one, though the line with TEXT runs differently.
cannot_tell() {
    "${@:5}" "-D$1" "$ALIKE" -o one
    "${@:5}" "-D$1" -DOTHER "$ALIKE" -o other
    cmp one other
    counts=$({ counts_of "-D$1" && counts_of "-D$1" -DOTHER; } | grep -F "$2" | grep -v '^ *-:' | cut -d: -f1 | sort -u)
    assert_equal "$(wc -l <<<"$counts")" 2
    xr 0 one "$4"
    stderr_has "$3"
}

@test "no file shows a call that the compiler dropped" {
    for compiler in "${GCC[*]}" "${CLANG[*]}"; do
        # shellcheck disable=SC2086  # several words
        cannot_tell DROPPED_CALLS 'return x * 3' 'leave no trace' triples $compiler
        # shellcheck disable=SC2086
        cannot_tell DROPPED_CALLS 'if (level)' 'leave no trace' reports $compiler
    done
}

@test "a function that only reads and asserts gets the note on merged calls, and so does its first line" {
    printf '%s\n' '#include <assert.h>' 'int puts(const char *);' '__attribute__((noinline)) int reads(const int *p)' '{' \
        'assert(p[0]);' 'return p[1];' '}' 'void prints(const char *p) { puts(p); puts(p); }' '#include <string.h>' \
        'int measures(const char *p) { return strlen(p) + 1; }' >pure.c
    "${GCC[@]}" -shared -fPIC pure.c -o pure.so
    for spec in reads reads:2 measures; do
        xr 0 pure.so $spec
        stderr_has 'no hit'
    done
    xr 0 pure.so prints
    stderr_is_empty
}

@test "no file tells a macro from an inlined call that clang did not describe" {
    cannot_tell HIDDEN_CALL 'sink = x;' 'leave no trace' records "${CLANG[@]}" -gno-inline-line-tables
}

@test "no file tells a decided test from an earlier return" {
    cannot_tell DECIDED_TEST $'\tif (verbose)' 'decided the test' subject:3 "${CLANG[@]}"
}

@test "no file tells a merged statement from a test that always holds" {
    cannot_tell LIKE_STATEMENT $'\t\treturn emit(3)' 'merged a like statement' subject:3 "${GCC[@]}"
}

@test "no file tells two cases that do the same from one with two labels" {
    cannot_tell LIKE_CASE 'emit(2 * 2)' 'merged a like statement' subject:4 "${GCC[@]}"
}

@test "no file tells a loop that became arithmetic from a line without code" {
    cannot_tell HIDDEN_LOOP 'total += STEP' 'one hit stands for all' subject:5 "${CLANG[@]}"
}
