# What passes counts right, or no file could tell. The counts are gcov's.
# shellcheck disable=SC2154  # bats sets $stderr
load helper

GCC=(x86_64-linux-gnu-gcc -g -O2)
CLANG=(clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -g -O2)
ALIKE=$ROOT/fixtures/hits/alike.c

@test "in plain code, no function or line that passes miscounts, and most lines pass" {
    [[ $(uname -m) == x86_64 ]] || skip 'count-hits needs an x86-64 machine'
    run "$ROOT/tests/tools/count-hits" "$ROOT/fixtures/hits/ordinary.c"
    output_has 'lines, miscount: 0'
    output_has 'functions, miscount: 0'
    reached=$(sed -n 's/^lines, reached: //p' <<<"$output")
    passed=$(sed -n 's/^lines, exit 0: //p' <<<"$output")
    ((reached > 300 && 3 * passed > 2 * reached))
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
    stderr_has 'has no store, call or branch'
    assert_equal "${#lines[@]}" 3 # of six calls
    xr 1 readers.so readers.c:1
    xr 0 --allow missed-hits readers.so size_of
    xr 0 readers.so 'size_o*'
    build_readers readers.cc 1
    xr 1 readers.so size_of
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

@test "no file tells a decided test from an earlier return" {
    cannot_tell DECIDED_TEST $'\tif (verbose)' 'decided the test' subject:3 "${CLANG[@]}"
}

@test "no file tells a merged statement from a test that always holds" {
    cannot_tell LIKE_STATEMENT $'\t\treturn emit(3)' 'merged a like statement' subject:3 "${GCC[@]}"
}

@test "no file tells a loop that became arithmetic from a line without code" {
    cannot_tell HIDDEN_LOOP 'total += STEP' 'one hit stands for all' subject:5 "${CLANG[@]}"
}
