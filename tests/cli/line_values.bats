# A value at a line is the one that the line begins with. tests/kernels/test_line_values.py records them too.
# shellcheck disable=SC2154  # bats sets $stderr
load helper

SOURCE=$ROOT/fixtures/hits/values.c
GCC=(x86_64-linux-gnu-gcc -g -O2)

# records_truly PERCENT FIXTURE OPTION...: no value differs from an unoptimised build's, and so many are not refused.
records_truly() {
    [[ $(uname -m) == x86_64 ]] || skip 'compare-values needs an x86-64 machine'
    run "$ROOT/tests/tools/compare-values" "${@:3}" "$ROOT/fixtures/hits/$2"
    output_has 'false: 0'
    asked=$(sed -n 's/^asked: //p' <<<"$output")
    ((asked > 400 && 100 * $(sed -n 's/^recorded: //p' <<<"$output") > $1 * asked))
}

@test "a statement without code does not show its result ahead of itself" {
    for flags in -gdwarf-5 -gdwarf-4 '-gdwarf-5 -gsplit-dwarf' '-gdwarf-4 -gsplit-dwarf' -fdebug-types-section; do
        # shellcheck disable=SC2086  # several flags
        "${GCC[@]}" $flags "$SOURCE" -o program
        xr 0 program 'assigns:5 level' 'assigns:6 level' 'assigns:7 level' 'rounds step'
        assert_equal "$(grep -o '[0-9]*:s64' <<<"$output" | xargs)" '3:s64 5:s64 5:s64 6:s64'
    done
}

@test "without views, a constant that may come from a later statement is refused" {
    "${GCC[@]}" -gno-variable-location-views "$SOURCE" -o program
    xr 1 program 'assigns:5 level'
    stderr_has 'does not say from which statement'
    xr 0 program 'assigns:6 level'
    output_matches '5:s64'
}

@test "memory is refused where a store to it was moved across the line" {
    "${GCC[@]}" "$SOURCE" -o program
    xr 1 program 'fills:4 record->second'
    stderr_has 'moved a store to it across this place'
    assert_equal "$output" ''
    xr 0 --force program 'fills:4 record->second'
    xr 0 program 'fills:4 record->total' 'fills:7 record->second'
}

# Some of these compilers have no C library.
build_bare() {
    sed 's/#include <stdio.h>//' "$SOURCE" | "$1" -g -O2 -no-pie -nostdlib -e main -xc - -o program
}

@test "so is memory that a delay slot or a floating-point register is stored to" {
    build_bare mips-linux-gnu-gcc-12
    llvm-objdump-19 -d --disassemble-symbols=stores_last program | grep -A1 'jr.*ra' | grep -q sw
    xr 1 program 'stores_last:3 record->total'
    stderr_has 'moved a store to it across this place'
    build_bare s390x-linux-gnu-gcc-12
    xr 1 program 'stores_float:3 sample->ratio:x64'
    stderr_has 'moved a store to it across this place'
}

@test "so is a global that the code reaches through a register, on any ABI" {
    for compiler in aarch64-linux-gnu-gcc-12 s390x-linux-gnu-gcc-12; do
        build_bare "$compiler"
        xr 1 program 'divides_global:3 shared.first'
        stderr_has 'moved a store to it across this place'
        xr 0 program 'divides_global:5 shared.first'
    done
}

@test "memory is refused where the store of the line above may have been left to a later one" {
    "${GCC[@]}" "$SOURCE" -o program
    xr 1 program 'flags:3 record->first'
    stderr_has 'may have left its own to that one'
    xr 1 program 'declares:3 record->first'
    xr 0 --force program 'flags:3 record->first'
    xr 0 program 'flags:3 record->second' 'flags:5 record->first'
    stderr_is_empty
}

@test "a member is refused beside a wider store of clang's, which may stand for several lines" {
    clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -g -O2 "$SOURCE" -o program
    assert_equal "$(code_of program sets_pair | grep -c '(%rdi)$')" 1
    xr 1 program 'sets_pair:3 pair->high'
    stderr_has 'moved a store'
}

@test "a parameter is refused in a function whose calls of itself became a loop" {
    "${GCC[@]}" "$SOURCE" -o program
    xr 1 program 'descends:6 record'
    stderr_has 'calls of itself became a loop'
    assert_equal "$output" ''
    # The DWARF says %rdi, and the code steps through %rbx alone.
    xr 0 --force --allow missed-hits program 'descends:6 record'
    output_has 'record=%di'
    code_of program descends | grep -q '0x10(%rbx), %rbx'
    xr 1 program descends:6
    stderr_has 'nothing in program calls descends'
    stderr_lacks 'became a loop'
}

@test "a constant from ahead of a loop is refused in it, if the loop changes the variable" {
    "${GCC[@]}" "$SOURCE" -o program
    xr 1 program 'loops:5 last'
    stderr_has 'changes in this loop'
    xr 0 program 'loops:5 mask'
}

@test "views hold behind the padding that aligns a label" {
    "${GCC[@]}" "$SOURCE" -o program
    xr 0 program 'chooses:6 x' 'chooses:7 x'
    assert_equal "$(grep -o 'x=.*:' <<<"$output" | xargs -d '\n')" 'x=%si: x=\6:'
}

@test "in plain code, every value that is not refused is that of an unoptimised build, and most are not" {
    records_truly 66 stale.c
    records_truly 66 stale.c --flags=-falign-labels=16
    records_truly 66 misplaced.c
}

@test "so it is with a kernel's options" {
    for fixture in stale.c misplaced.c; do
        records_truly 66 "$fixture" --flags='-fno-omit-frame-pointer -fno-optimize-sibling-calls -fno-strict-aliasing' \
            --gcc-flags='-fstack-protector-strong -fconserve-stack -fcf-protection=branch -fpatchable-function-entry=5'
    done
}

@test "and where gcc did not track variables, or their assignments" {
    for flags in -fno-var-tracking -fno-var-tracking-assignments '-fno-var-tracking -gno-record-gcc-switches'; do
        records_truly 25 misplaced.c --gcc-flags="$flags"
    done
}

@test "such a build has its parameters at the entry, where the ABI puts them, and is refused further on" {
    for flags in -fno-var-tracking -fno-var-tracking-assignments; do
        "${GCC[@]}" "$flags" "$ROOT/fixtures/hits/misplaced.c" -o program
        xr 0 program 'parses a b e'
        output_has 'a=%si:s64 b=%dx:s64 e=%r9:s64'
        inside=$(code_of program parses | awk -F: 'NF > 1 && $1 ~ /^ +[0-9a-f]+$/ && ++n == 9 { print $1 }' | xargs)
        for spec in 'parses:6 b' "0x$inside b"; do
            xr 1 program "$spec"
            stderr_has 'that gcc tracked assignments'
            assert_equal "$output" ''
        done
        xr 0 --force program 'parses:6 b'
    done
    "${GCC[@]}" -fno-var-tracking -fvar-tracking "$ROOT/fixtures/hits/misplaced.c" -o program
    xr 0 program 'parses:6 b'
    "${GCC[@]}" -O0 -fno-var-tracking "$ROOT/fixtures/hits/misplaced.c" -o program
    xr 0 program 'parses:6 b'
}

@test "a spec gives the same alone and in a list that names its function" {
    clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -g -O2 "$ROOT/fixtures/hits/misplaced.c" -o program
    xr 1 program pops 'pops:5 top'
    stderr_has 'is changed by an earlier line'
}

@test "a member on the stack is read where its line changes it in place, but not once the last change stays in a register" {
    "${GCC[@]}" "$ROOT/fixtures/hits/stale.c" -o program
    xr 0 program 'counts:5 buffer.level' 'adjusts:5 length'
    xr 1 program 'adjusts:6 length'
    stderr_has 'the code does not read it again'
}

@test "a local on the stack can be read if the code's next use of it is an operand in memory" {
    line=$(grep -n 'line: locals' "$ROOT/fixtures/values/program.c" | cut -d: -f1)
    xr 0 "$FIXTURES/values/s390x/program" "program.c:$line on_stack"
}

@test "a function whose first byte is no instruction is no cause for a crash" {
    "${GCC[@]}" -no-pie "$SOURCE" -o program
    entry=0x$(llvm-nm-19 program | awk '$3 == "fills" { print $1 }')
    printf '\6' | dd of=program bs=1 seek=$((entry - 0x400000)) conv=notrunc status=none
    run "$XRESOLVE" program 'fills:7 record->second'
    ((status < 2))
}

@test "memory is refused where an earlier inlined call has left its store to this one" {
    [[ $(uname -m) == x86_64 ]] || skip 'compare-values needs an x86-64 machine'
    run "$ROOT/tests/tools/compare-values" "$ROOT/fixtures/hits/reordered.c"
    output_has 'false: 0'
    output_matches '^recorded: [2-9][0-9][0-9]'
}

@test "a variable is refused until an earlier line's result, which clang put off, has reached its new register" {
    clang-19 --target=arm-linux-gnueabihf --ld-path=ld.lld-19 -g -O2 -nostdlib -static -e main \
        "$ROOT/fixtures/hits/reordered.c" -o arm
    code_of arm puts_off | sed -n '/uxtb/,$p' | grep -qE 'eor\s+r[0-3], r[4-9], #3'
    xr 1 arm 'puts_off:6 x'
    stderr_has 'changed by an earlier line'
}
