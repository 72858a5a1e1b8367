# Programs that Go built. tests/kernels/test_returns.py runs the lines.
# shellcheck disable=SC2016  # $retval is xresolve's
load helper
load user_helper

GO=$FIXTURES/user/go
WHOLE=$GO/amd64/whole

@test "an entry is probed past the check that may start the function again" {
    local after
    after=$(llvm-objdump-19 -d --no-show-raw-insn --disassemble-symbols=main.deep "$WHOLE" |
        awk 'checked { print $1; exit } $2 == "jbe" { checked = 1 }')
    xr 0 "$WHOLE" 'main.deep n'
    assert_equal "$(printed_offsets)" "$(file_offset "$WHOLE" "0x${after%:}")"
    output_has ' n=%ax:s64'
}

@test "a return is probed on the return instructions, and a return probe is unsafe" {
    xr 0 "$WHOLE" 'main.deep%return $retval'
    assert_equal "$(printed_offsets)" "$(returns_of "$WHOLE" main.deep)"
    output_matches '^p:probe_whole/main__return [^ ]* %ax:s64$'
    xr 1 lint "$WHOLE" - <<<"r:a /whole:$(offset_of "$WHOLE" main.deep)"
    output_has '1 unsafe go-return'
}

@test "a result on the stack is not taken for a register" {
    xr 0 "$GO/s390x/whole" main.deep%return
    xr 1 "$GO/s390x/bare" 'main.deep%return $retval'
    stderr_has 'on the stack'
    xr 1 "$GO/amd64/bare" 'runtime.futex%return $retval'
    stderr_has 'on the stack'
}

@test "text that has a length is not read as if a NUL ended it" {
    local value
    for value in s s.str 'b->name.str' '(char*)s.str'; do
        xr 1 "$WHOLE" "main.greet $value:string"
        output_is
        stderr_has 'its member len'
    done
    xr 0 "$WHOLE" 'main.greet s.len s.str:u8[5]'
}

@test "a method's star and an instance's brackets are no glob, and a generic name means every instance" {
    xr 0 "$WHOLE" 'main.(*box).size'
    offsets_are "$WHOLE" 'main.(*box).size'
    xr 0 "$WHOLE" 'main.(*).size'
    offsets_are "$WHOLE" 'main.(*box).size' 'main.(*bigbox).size'
    local name instances
    mapfile -t instances < <(llvm-nm-19 "$WHOLE" | awk '$3 ~ /^main\.gen\[/ { print $3 }')
    assert_equal "${#instances[@]}" 3
    xr 0 funcs "$WHOLE" 'main.gen*'
    output_is "${instances[@]}"
    for name in "${instances[@]}"; do
        xr 0 "$WHOLE" "$name"
        offsets_are "$WHOLE" "$name"
    done
    xr 0 "$WHOLE" main.gen
    offsets_are "$WHOLE" "${instances[@]}"
}

@test "a program built with -s -w gives the lines of the whole one, in either byte order" {
    local arch want specs=(main.deep main.deep%return main.gen 'main.(*box).size' runtime.mallocgc%return runtime.schedinit)
    for arch in amd64 s390x; do
        xr 0 --target-path /p "$GO/$arch/whole" "${specs[@]}"
        want=$output
        xr 0 --strict --target-path /p "$GO/$arch/bare" "${specs[@]}"
        assert_equal "$output" "$want"
    done
}

@test "a damaged table of functions is an error" {
    local table
    table=0x$(llvm-readelf-19 -SW "$GO/amd64/bare" | sed -n 's/.*\.gopclntab *PROGBITS *\w* \(\w*\) .*/\1/p')
    cp "$GO/amd64/bare" bare
    printf '\377\377\377' | dd of=bare bs=1 seek=$((table + 9)) conv=notrunc status=none
    xr 2 bare main.deep
    stderr_has "bare: Go's table of functions is cut short"
}

@test "each function that a glob matches has an event of its own" {
    xr 0 "$WHOLE" 'main.[dn]*'
    assert_equal "$(cut -d' ' -f1 <<<"$output" | sort -u | wc -l)" 2
}

@test "a function's lines count from its func, and optimised code has no variables there" {
    local func call
    func=$(grep -n '^func trim' "$ROOT/fixtures/user/program.go" | cut -d: -f1)
    call=$(grep -n 'note(len(s))' "$ROOT/fixtures/user/program.go" | cut -d: -f1)
    xr 0 --allow missed-hits "$WHOLE" "program.go:$call"
    local want
    want=$(printed_offsets)
    xr 0 --allow missed-hits "$WHOLE" "main.trim@program.go:$((call - func))"
    assert_equal "$(printed_offsets)" "$want"
    xr 1 --allow missed-hits "$WHOLE" "program.go:$call n"
    stderr_has "-gcflags='-N -l'"
}

@test "a parameter that has moved to the heap is read there, and a result not at the entry" {
    printf '%s\n' 'package main' 'func keeps(a int) (kept *int) {' 'a += 5' 'println(a)' 'return &a' '}' \
        'func main() { println(keeps(30)) }' >heap.go
    CGO_ENABLED=0 GOARCH=amd64 go build -gcflags='-N -l' -o heap heap.go
    xr 0 heap 'heap.go:4 a'
    output_matches ' a=\+0\(\+[0-9]+\(%sp\)\):s64$'
    xr 1 heap 'main.keeps kept'
    stderr_has 'is a result'
    xr 0 heap 'main.keeps a'
}
