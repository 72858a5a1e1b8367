# One call gives one hit. Expected places come from the disassembly; tests/kernels/test_hits.py counts real hits.
# shellcheck disable=SC2016,SC2154  # bats sets $stderr
load helper

SOURCE=$ROOT/fixtures/hits/calls.c
GCC=(x86_64-linux-gnu-gcc -g -O2 -fno-align-loops -fcf-protection=none)
CLANG=(clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -g -O2 -falign-loops=1 -ffunction-sections)

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    "${GCC[@]}" "$SOURCE" -o gcc
    "${CLANG[@]}" -Wl,--icf=all "$SOURCE" -o clang
}

# addresses_of PROGRAM FUNCTION PATTERN: those of the instructions that match.
addresses_of() {
    code_of "$1" "$2" | awk -v pattern="$3" '$1 ~ /:$/ && $0 ~ pattern { sub(":", "", $1); print "0x" $1 }'
}

# sites_in PROGRAM SPEC: the symbol and address of each site, of a spec that must pass.
sites_in() {
    xr 0 --format json "$@"
    jq -r '.specs[].sites[] | "\(.symbol) \(.address)"' <<<"$output"
}

# Nothing is said of this line that is not said of any in optimised code.
has_only_general_notes() {
    assert_equal "$(grep -v -e 'leave no trace' -e 'no file shows either' <<<"$stderr")" ''
}

@test "each repeat of an inlined call in an unrolled loop is probed" {
    for case in gcc:four_passes gcc:unrolled clang:unrolled; do
        program=$BATS_FILE_TMPDIR/${case%:*} caller=${case#*:}
        repeats=$(code_of "$program" "$caller" | grep -c '<tick>')
        ((repeats >= 4))
        xr 0 "$program" "in_$caller"
        assert_equal "${#lines[@]}" "$repeats"
    done
    # Nothing of the caller's lies between these repeats, so the loop might be the function's own.
    xr 1 "$BATS_FILE_TMPDIR/clang" in_four_passes
    stderr_has '--allow missed-hits'
}

@test "where only gcc marks the repeats, only its probes can record arguments" {
    xr 0 "$BATS_FILE_TMPDIR/gcc" 'in_four_passes $comm'
    assert_equal "${#lines[@]}" 4
    xr 1 "$BATS_FILE_TMPDIR/clang" 'in_unrolled $comm'
    stderr_has 'without arguments'
    xr 0 --allow missed-hits "$BATS_FILE_TMPDIR/clang" 'in_unrolled $comm'
}

@test "a function that begins with a loop is probed behind it, unless arguments are asked for" {
    for program in "$BATS_FILE_TMPDIR"/{gcc,clang}; do
        code_of "$program" loops_first | grep -q 'jne.*<loops_first>'
        behind=$(code_of "$program" loops_first | awk '/ret/ { sub(":", ""); print $1 }')
        assert_equal "$(sites_in "$program" loops_first)" "loops_first 0x$behind"
        xr 0 "$program" loops_first%return
        output_matches '^p:'
        xr 1 "$program" 'loops_first turns'
        stderr_has '--allow extra-hits'
    done
}

@test "calls of itself that became a loop are probed, or else reported" {
    for program in "$BATS_FILE_TMPDIR"/{gcc,clang}; do
        assert_equal "$(code_of "$program" recurses | grep -c call)" 0
        xr 1 "$program" recurses%return
        stderr_has '--allow missed-hits'
        xr 0 --no-inlines "$program" recurses
    done
    assert_equal "$(sites_in "$BATS_FILE_TMPDIR/gcc" recurses | wc -l)" \
        "$(code_of "$BATS_FILE_TMPDIR/gcc" recurses | grep -c '<sink>')"
    xr 1 "$BATS_FILE_TMPDIR/clang" recurses
}

@test "functions that gcc or lld folded fail, and name each other" {
    for program in "$BATS_FILE_TMPDIR"/{gcc,clang}; do
        for twin in first_twin second_twin; do
            xr 1 "$program" "$twin"
            stderr_has 'folded first_twin, second_twin'
            xr 0 --allow folded "$program" "$twin"
        done
    done
    "${GCC[@]}" -fno-ipa-icf "$SOURCE" -o apart
    xr 0 apart first_twin second_twin
}

@test "a function that gcc left as a jump to its twin adds to that one's hits" {
    for name in kept thunk; do
        printf 'extern volatile long sink; void %s(long x) {\n' "$name"
        printf 'sink = x * %d;\n' {3..30}
        echo '}'
    done >twins.c
    "${GCC[@]}" -shared -fPIC -fvisibility=protected twins.c -o twins.so
    code_of twins.so thunk | grep -q 'jmp.*<kept>'
    xr 1 twins.so kept
    stderr_has 'folded kept, thunk'
    xr 0 twins.so thunk
}

@test "an alias is not folded, and has the inlined copies of its function" {
    for program in "$BATS_FILE_TMPDIR"/{gcc,clang}; do
        sites_in "$program" other_name >aliased
        assert_equal "$(wc -l <aliased)" 2
        grep -q '^main ' aliased
        assert_equal "$(cut -d' ' -f2 aliased)" "$(sites_in "$program" original | cut -d' ' -f2)"
    done
}

@test "aliases in assembly are not folded" {
    for name in one other; do
        printf '%s\n' ".globl $name" ".type $name, @function" "$name:"
    done >aliases.s
    printf '%s\n' nop ret '.size one, . - one' '.size other, . - other' >>aliases.s
    "${GCC[@]}" -shared aliases.s -o aliases.so
    assert_equal "$(llvm-dwarfdump-19 aliases.so | grep -c DW_TAG_subprogram)" 2
    xr 0 aliases.so one other
}

@test "a deleting destructor is not probed as well as the one that it calls" {
    printf '%s\n' 'volatile int sink; struct Node { virtual ~Node(); };' \
        '__attribute__((noinline)) Node::~Node() { sink = 1; }' >node.cc
    for debug in -g -g0; do
        "${CLANG[@]}" "$debug" -shared -fPIC -fvisibility=hidden node.cc -o node.so
        code_of node.so _ZN4NodeD0Ev | grep -q 'call.*<_ZN4NodeD[12]Ev>'
        assert_equal "$(sites_in node.so 'Node::~Node' | grep -c D0)" 0
        assert_equal "$(sites_in node.so _ZN4NodeD0Ev | grep -c D0)" 1
    done
}

@test "a .dwp file serves as well as plain DWARF, and a missing .dwo fails" {
    specs=(original 'four_passes:5 sink' 'tick value' 'original value')
    for build in "${GCC[*]} -gdwarf-4:x86_64-linux-gnu-dwp" "${CLANG[*]} -fno-function-sections:llvm-dwp-19" \
        "${CLANG[*]} -gdwarf-4 -fno-function-sections:llvm-dwp-19"; do
        read -ra compile <<<"${build%:*}"
        "${compile[@]}" "$SOURCE" -o program
        xr 0 program "${specs[@]}"
        want=$output
        "${compile[@]}" -gsplit-dwarf -c "$SOURCE"
        "${compile[@]}" calls.o -o program
        "${build##*:}" calls.dwo -o all.dwp
        rm calls.dwo
        xr 1 program original
        stderr_has calls.dwo
        stderr_has '--allow missed-hits'
        xr 0 --no-inlines program original
        xr 0 --with all.dwp program original
        xr 0 --with all.dwp program "${specs[@]}"
        assert_equal "$output" "$want"
        mv all.dwp program.dwp
        xr 0 program original
        rm program.dwp
    done
}

@test "a target without DWARF says once that it hides inlined calls, in check too" {
    llvm-objcopy-19 --strip-debug "$FIXTURES/x86_64/vmlinux" bare
    printf '%s\n' vfs_read vfs_write >list
    for job in "-f list bare" "check -f list bare"; do
        read -ra words <<<"$job"
        xr 0 "${words[@]}"
        assert_equal "$(grep -c 'calls that were inlined are missed; give the vmlinux' <<<"$stderr")" 1
    done
    xr 0 --no-inlines -f list bare
    stderr_lacks inlined
}

@test "the line that declares a function counts its calls as its name does" {
    for program in "$BATS_FILE_TMPDIR"/{gcc,clang}; do
        for name in loops_first in_unrolled; do
            assert_equal "$(sites_in "$program" "$name:0")" "$(sites_in "$program" "$name")"
        done
    done
    xr 1 "$BATS_FILE_TMPDIR/clang" in_four_passes:0
    stderr_has '--allow missed-hits'
}

@test "a line of a folded function fails as its entry does" {
    for point in first_twin:0 first_twin:2; do
        xr 1 "$BATS_FILE_TMPDIR/gcc" "$point"
        stderr_has 'folded first_twin, second_twin'
    done
}

@test "a mark that gcc doubles gives one probe, and one that it loses behind a loop is restored" {
    "${GCC[@]}" -shared -fPIE -Wl,-Bsymbolic "$ROOT/fixtures/hits/passes.c" -o passes.so
    code_of passes.so find | grep -A1 '<find>:' | grep -q jmp
    test=$(code_of passes.so find | awk '/test/ { sub(":", ""); print $1 }')
    assert_equal "$(sites_in passes.so find)" "find 0x$test"
    assert_equal "$(sites_in passes.so find:2)" "find 0x$test"
    returns=$(code_of passes.so length | awk '/ret/ { sub(":", ""); print "length 0x" $1 }')
    assert_equal "$(wc -l <<<"$returns")" 2
    assert_equal "$(sites_in passes.so length:7 | sort)" "$returns"
}

@test "a line or an inlined call that clang has in two loops fails" {
    "${CLANG[@]}" -shared -fPIE -Wl,-Bsymbolic "$ROOT/fixtures/hits/passes.c" -o passes.so
    code_of passes.so total | grep -q xmm
    for point in total:5 clamp; do
        xr 1 passes.so "$point"
        stderr_has '--allow missed-hits'
    done
    xr 0 passes.so length:5
}

build_marks() {
    "${@:2}" -shared -fPIE -Wl,-Bsymbolic "$ROOT/fixtures/hits/marks.c" -o "$1"
}

@test "a mark that takes the address of a label moves ahead of it, unless arguments are asked for" {
    build_marks gcc.so "${GCC[@]}"
    store=$(code_of gcc.so copies | awk '/\$0x1,/ { sub(":", ""); print $1 }')
    assert_equal "$(sites_in gcc.so copies:4)" "copies 0x$store"
    xr 1 --force gcc.so 'copies:4 y'
    stderr_has 'without arguments'
    stderr_has '--allow extra-hits'
}

@test "the line of a macro that loops is probed ahead of the loop" {
    build_marks gcc.so "${GCC[@]}"
    head=$(code_of gcc.so repeats | awk '/jne/ { print $3 }')
    sites_in gcc.so repeats:3 >sites
    assert_equal "$(wc -l <sites)" 1
    (($(cut -d' ' -f2 sites) < head))
}

@test "a line that was merged with another, or whose mark one path passes twice, fails" {
    build_marks gcc.so "${GCC[@]}"
    assert_equal "$(code_of gcc.so same_ends | grep -c '0x7,')" 1
    xr 1 gcc.so same_ends:8
    stderr_has '--allow extra-hits'
    xr 0 gcc.so same_ends:6
    powerpc-linux-gnu-gcc-12 -g -Os -fno-pic -shared -nostdlib "$ROOT/fixtures/hits/marks.c" -o small.so
    xr 1 small.so removes:12
    stderr_has '--allow extra-hits'
    xr 0 small.so removes:6 removes:13
}

@test "a recursion that begins with its test fails where it became a loop, and a true loop passes" {
    build_marks gcc.so "${GCC[@]}"
    build_marks clang.so "${CLANG[@]}"
    for case in clang.so:divisor clang.so:chooses gcc.so:chooses; do
        assert_equal "$(code_of "${case%:*}" "${case#*:}" | grep -c call)" 0
        xr 1 "${case%:*}" "${case#*:}"
        stderr_has 'become a loop'
    done
    xr 0 clang.so divisor_by_loop
    xr 0 gcc.so divisor_by_loop divisor
}

@test "calls that were taken out of their loop fail, as does a line that clang unrolled" {
    build_marks gcc.so "${GCC[@]}"
    build_marks clang.so "${CLANG[@]}"
    code_of gcc.so sums | grep -q imul
    xr 1 gcc.so only_reads
    stderr_has '--allow missed-hits'
    assert_equal "$(sites_in gcc.so unrolls:4 | wc -l)" 3
    xr 1 clang.so unrolls:4
    stderr_has '--allow missed-hits'
}

build_lines() {
    "${@:2}" -shared -nostdlib -fPIE -Wl,-Bsymbolic "$ROOT/fixtures/hits/lines.c" -o "$1"
}

@test "a line or an inlined call whose mark lies above the branch of an earlier break or continue fails" {
    build_lines lifted.so aarch64-linux-gnu-gcc-12 -g -O2
    xr 1 lifted.so breaks:5
    stderr_has '--allow missed-hits'
    xr 1 lifted.so 'ticks $comm'
    stderr_has '--allow missed-hits'
    assert_equal "$(sites_in lifted.so ticks)" "continues $(addresses_of lifted.so continues 'str.*x21, #0x8')"
    xr 0 lifted.so breaks:3 breaks:7
}

@test "a line fails if gcc vectorised it, made it a selection, or unrolled the loop round its own" {
    build_lines O2.so "${GCC[@]}"
    build_lines O3.so "${GCC[@]}" -O3
    code_of O3.so adds | grep -q paddq
    code_of O3.so selects_once | grep -q cmov
    assert_equal "$(code_of O3.so repeats_twice | grep -c jne)" 2
    for point in adds:3 selects:3 selects:5 repeats_twice:4; do
        xr 1 O3.so "$point"
        stderr_has '--allow missed-hits'
    done
    xr 0 O2.so adds:3 repeats:3
}

@test "a line that an unrolled recursion begins three times on one instruction gets three probes" {
    build_lines unrolled.so aarch64-linux-gnu-gcc-12 -g -O2
    assert_equal "$(code_of unrolled.so multiplies_thrice | grep -cE '\sbl?(\.\w+)?\s')" 0
    assert_equal "$(sites_in unrolled.so multiplies:2 | sort -u | grep -c multiplies_thrice)" 3
    xr 1 unrolled.so 'multiplies:2 %x0'
    stderr_has 'begins twice on one instruction'
}

@test "a line that clang gave to the jump above it fails" {
    build_lines clang.so "${CLANG[@]}"
    xr 1 clang.so picks:5
    stderr_has '--allow missed-hits'
    xr 0 clang.so picks:3
}

@test "repeats do not fail a line of the outermost block, unless a goto can lead back to it" {
    build_lines clang.so "${CLANG[@]}"
    (($(code_of clang.so repeats | grep -c '<sink>') > 2))
    xr 0 clang.so repeats:3 repeats:4
    assert_equal "$(code_of clang.so goes_back | grep -c call)" 2
    xr 1 clang.so goes_back:4
}

@test "an empty asm does not pass clang's rows off as gcc's marks" {
    build_lines clang.so "${CLANG[@]}"
    xr 0 clang.so fences:3
}

@test "s390x: a probe on a branch goes to both ways out of it, and an address there is refused" {
    echo 'long half(long *at, long *end) { return at != end ? *at / 2 : 7; }' >half.c
    s390x-linux-gnu-gcc-12 -march=z10 -O2 -g -shared -nostdlib half.c -o half.so
    code_of half.so half >code
    read -r entry target < <(awk '/cgrje/ { sub(":", ""); print $1, $5 }' code)
    assert_equal "$(sites_in half.so 'half at')" "$(printf 'half 0x%x\n' $((0x$entry + 6)) "$target")"
    xr 1 half.so "0x$entry"
    stderr_has QEMU
}

@test "an inlined call fails if its mark was lifted above a branch that its own caller begins behind" {
    s390x-linux-gnu-gcc-12 -g -O2 -fPIE -pie -nostdlib -e chooses "$ROOT/fixtures/hits/lifted.c" -o lifted
    # In `chooses`, the line table begins `halves` ahead of `wraps`, which calls it.
    llvm-dwarfdump-19 --debug-line lifted | awk '$2 == 22 {on = 1} on && /is_stmt/ && ($2 == 5 || $2 == 15) {print $2}' >order
    assert_equal "$(head -n 2 order | xargs)" "5 15"
    xr 1 lifted halves
    stderr_has 'at chooses+'
}

@test "a line fails if it also has a probe in code that clang merged from two calls" {
    clang-19 --target=aarch64-linux-gnu --ld-path=ld.lld-19 -g -O2 -fPIE -pie -nostdlib -e chooses \
        "$ROOT/fixtures/hits/merged.c" -o merged
    llvm-dwarfdump-19 merged | grep -q 'call_line.(0)'
    xr 1 merged wraps:3
    stderr_has '--allow extra-hits'
}

build_loops() {
    clang-19 --target="$1-linux-gnu" --ld-path=ld.lld-19 -g -O2 "${@:2}" -shared -nostdlib -fPIE -Wl,-Bsymbolic \
        "$ROOT/fixtures/hits/loops.c" -o loops.so
}

@test "a line fails if clang made its loop a memset, one wide store or straight arithmetic" {
    for machine in x86_64 aarch64 s390x; do
        build_loops "$machine"
        assert_equal "$(code_of loops.so clears_two | grep -cE '\s(j\w+|b\.\w+|brctg?)\s')" 0
        for point in clears:3 clears_by_pointer:4 clears_two:3 stirs_thrice:5; do
            xr 1 loops.so "$point"
            stderr_has '--allow missed-hits'
        done
        xr 0 loops.so means_memset:4
    done
}

@test "a line of clang's gets a note if the line above it may have headed a loop" {
    build_loops x86_64
    xr 0 loops.so follows_blank_line:4
    stderr_has 'if it heads a loop'
    xr 0 loops.so follows_blank_line:2
    has_only_general_notes
}

@test "a recursion of known depth that became arithmetic fails" {
    build_loops x86_64 -flto
    assert_equal "$(code_of loops.so multiplies | grep -cE '\s(j\w+|call\w*)\s')" 0
    xr 1 loops.so multiplies
    stderr_has 'become a loop'
}

@test "an unrolled call is probed on a store that each repeat runs, not on one that the first may skip" {
    build_loops x86_64
    counts=$(code_of loops.so four_tests | awk '/<calls>/ { sub(":", ""); print "four_tests 0x" $1 }')
    assert_equal "$(wc -l <<<"$counts")" 4
    assert_equal "$(sites_in loops.so tests_bit)" "$counts"
}

@test "the rest of another function that gcc folded with this one's is no call of it, and has none of its lines" {
    "${GCC[@]}" -O3 -shared -fPIE -Wl,-Bsymbolic "$ROOT/fixtures/hits/parts.c" -o parts.so
    code_of parts.so borrower | awk '/call/ { sub(":", ""); print "0x" $1 }' | llvm-addr2line-19 -f -e parts.so | grep -qx lender
    for point in lender lender:5; do
        assert_equal "$(sites_in parts.so "$point" | cut -d' ' -f1 | xargs)" "lender calls_both"
    done
}

@test "a test that some ways have decided, and go round, fails" {
    "${CLANG[@]}" -shared -fPIE -Wl,-Bsymbolic "$ROOT/fixtures/hits/threads.c" -o threads.so
    for point in checks_result:3 checks_default:6; do
        xr 1 threads.so "$point"
        stderr_has '--allow missed-hits'
    done
    xr 0 threads.so checks_plainly:3
    has_only_general_notes
}

@test "a deleting destructor is probed where clang inlined the plain one" {
    printf '%s\n' 'volatile int sink;' 'struct Node {' '  virtual ~Node() { sink = 1; }' '};' \
        'Node *make() { return new Node; }' >node.cc
    "${CLANG[@]}" -shared -fPIC -fvisibility=hidden node.cc -Wl,-u,_Z4makev -o node.so
    code_of node.so _ZN4NodeD0Ev | grep -q '<sink>'
    assert_equal "$(sites_in node.so 'Node::~Node' | cut -d' ' -f1 | sort | xargs)" '_ZN4NodeD0Ev _ZN4NodeD2Ev'
}

@test "what the files can neither show nor rule out gets a note" {
    "${GCC[@]}" -shared -fPIE -Wl,-Bsymbolic "$ROOT/fixtures/hits/threads.c" -o gcc.so
    "${CLANG[@]}" -shared -fPIE -Wl,-Bsymbolic "$ROOT/fixtures/hits/threads.c" -o clang.so
    for library in gcc.so clang.so; do
        xr 0 "$library" checks_twice:4
        stderr_has 'decided the test'
        for point in is_multiple is_multiple:2 tries; do
            xr 0 "$library" "$point"
            stderr_has 'leave no trace'
        done
        xr 0 "$library" checks_result checks_plainly:2
    has_only_general_notes
    done
}

build_tables() {
    "${@:2}" -shared -fPIE -Wl,-Bsymbolic "$ROOT/fixtures/hits/tables.c" -o "$1"
}

@test "a recursion that became a loop is seen through a jump table, and where its test is the whole function" {
    build_tables gcc.so "${GCC[@]}"
    build_tables clang.so "${CLANG[@]}"
    assert_equal "$(sites_in gcc.so walks)" "walks $(addresses_of gcc.so walks 'cmpl.*0x5')"
    assert_equal "$(sites_in gcc.so skips | cut -d' ' -f2)" "$(addresses_of gcc.so skips 'sink>' | sed -n '1p;3p')"
    for function in walks skips; do
        assert_equal "$(code_of clang.so "$function" | grep -c "call.*<$function>")" 0
        xr 1 clang.so "$function"
        stderr_has 'become a loop'
    done
    for library in gcc.so clang.so; do
        assert_equal "$(sites_in "$library" skips_by_loop)" \
            "skips_by_loop $(addresses_of "$library" skips_by_loop . | sed -n 2p)"
    done
}

@test "a loop whose label has the marks of the declarations above it is no recursion" {
    build_tables small.so "${GCC[@]}" -Os
    code_of small.so scans | grep -q 'jne.*<scans>'
    xr 0 --format json small.so scans
    assert_equal "$(jq '.specs[].sites | map(select(.offset == 0)) | length' <<<"$output")" 0
}

@test "an inlined call that only a jump table leads to is probed ahead of its test" {
    build_tables clang.so "${CLANG[@]}"
    assert_equal "$(sites_in clang.so frees)" "dispatches $(addresses_of clang.so dispatches '0x8.%rdi')"
}

@test "an inlined call fails if a path has decided its first test, and jumps into its middle" {
    build_tables gcc.so "${GCC[@]}"
    assert_equal "$(code_of gcc.so checks | grep -c 'testq.*%rax, %rax')" 2
    xr 1 gcc.so releases
    stderr_has 'without passing its entry'
    xr 0 --allow missed-hits gcc.so releases
}

@test "a last line fails if gcc repeated the return without its mark, and so does a load that clang put off" {
    build_tables gcc.so "${GCC[@]}"
    build_tables clang.so "${CLANG[@]}"
    assert_equal "$(code_of gcc.so ends_twice | grep -c ret)" 2
    for case in gcc.so/ends_twice:9 clang.so/sinks_load:2; do
        xr 1 "${case%/*}" "${case#*/}"
        stderr_has '--allow missed-hits'
    done
    xr 0 gcc.so ends_twice:5 ends_twice:7
}

@test "lines are studied beside type units too" {
    build_tables types.so "${GCC[@]}" -fdebug-types-section
    xr 1 types.so "tables.c:$(grep -n 'return result' "$ROOT/fixtures/hits/tables.c" | cut -d: -f1)"
    stderr_has '--allow missed-hits'
}

@test "member functions that link-time optimisation folded fail" {
    printf '%s\n' 'struct Base {' '  virtual int size() { return 0; }' '  virtual int depth() { return 0; }' \
        '  virtual int width() { return 7; }' '};' 'Base *volatile base = new Base;' \
        'int main() { return base->size() + base->depth() + base->width(); }' >base.cc
    x86_64-linux-gnu-g++-12 -g -O2 -flto base.cc -o base
    assert_equal "$(llvm-nm-19 base | awk '/4size|5depth/ { print $1 }' | sort -u | wc -l)" 1
    xr 1 base Base::size
    stderr_has '--allow folded'
    xr 0 base Base::width
}

@test "a line fails if a jump table enters it behind its first instruction" {
    for triple in x86_64-linux-gnu aarch64-linux-gnu; do
        build_tables clang.so "${CLANG[@]}" --target="$triple" -nostdlib -mllvm -aarch64-min-jump-table-entries=4
        code_of clang.so falls_through | grep -qE 'jmpq.*\*%|\sbr\s'
        xr 1 clang.so falls_through:9
        stderr_has '--allow missed-hits'
        xr 0 clang.so falls_through:13
    done
}

build_unrolled() {
    "${@:2}" -g -shared -nostdlib -fPIE -Wl,-Bsymbolic "$ROOT/fixtures/hits/unrolled.c" -o "$1"
}

@test "a recursion fails if it became a loop round a switch's comparisons, or round the one statement of an inlined call" {
    build_unrolled clang.so "${CLANG[@]}"
    build_unrolled gcc.so "${GCC[@]}" -Os
    for case in clang.so:counts_down:counts_down gcc.so:chooses:chooses_in_loop; do
        IFS=: read -r library function holder <<<"$case"
        assert_equal "$(code_of "$library" "$holder" | grep -c call)" 0
        xr 1 "$library" "$function"
        stderr_has 'become a loop'
    done
}

@test "a line fails if one copy of its loop became a block move" {
    build_unrolled small.so s390x-linux-gnu-gcc-12 -Os
    code_of small.so clears_once | grep -q mvcle
    xr 1 small.so clears:4
    stderr_has 'at clears_once+'
}

@test "a line fails if a tail call goes round it" {
    build_unrolled gcc.so "${GCC[@]}"
    code_of gcc.so passes_on | grep -q 'jmp.*ends_with_call'
    xr 1 gcc.so passes_on:6
    stderr_has 'has a way round it'
    xr 0 gcc.so passes_on passes_on:4
    xr 0 gcc.so passes_on:5
    stderr_has 'no file shows either'
}

@test "a function that only reads gets a note, unless its symbol is meant" {
    build_unrolled gcc.so "${GCC[@]}"
    xr 0 gcc.so only_reads
    stderr_has 'leave no trace'
    xr 0 --no-inlines gcc.so only_reads
    stderr_is_empty
}

@test "a probe moves past an instruction that a branch has in its delay slot, and skips" {
    mips-linux-gnu-gcc-12 -g -O2 -mno-abicalls -fno-pic -G0 -nostdlib -static -e main "$ROOT/fixtures/hits/slots.c" -o program
    mapfile -t copies < <(addresses_of program shifts 'addiu.*0x2d')
    assert_equal "${#copies[@]}" 2
    assert_equal "$(sites_in program shifts:3)" "shifts $(printf '%#x' $((copies[0] + 4)))"
    xr 1 program 'shifts:3 bits'
    stderr_has 'a branch has a copy'
}

@test "computed gotos that share one jump are followed, and a line fails where a jump cannot be" {
    build_unrolled small.so "${GCC[@]}" -Os
    assert_equal "$(code_of small.so interprets | grep -c 'jmp.*\*')" 1
    assert_equal "$(sites_in small.so interprets:11)" "interprets $(addresses_of small.so interprets 'sink>' | head -1)"
    xr 1 small.so jumps_by_offset:8
    stderr_has 'jumps to places that its code does not show'
    xr 0 small.so jumps_by_offset
}
