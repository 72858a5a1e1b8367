# What every .bats file loads. Each test starts in an empty folder of its own.
# shellcheck disable=SC2034,SC2154  # the tests read these variables; bats's `run` sets status, output and stderr
bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
XRESOLVE=${XRESOLVE:-$ROOT/build/xresolve}
FIXTURES=${XR_FIXTURES:-$ROOT/build/fixtures}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

fail() {
    printf '%s\n' "$@" >&2
    return 1
}

# xr STATUS ARGS...: runs xresolve, which must exit with STATUS. Sets $output, $lines and $stderr.
xr() {
    local want=$1
    shift
    run --separate-stderr "$XRESOLVE" "$@"
    ((status == want)) || fail "xresolve $*: exit status $status, want $want"
}

assert_equal() {
    [[ $1 == "$2" ]] || fail "got:" "$1" "want:" "$2"
}

# output_is LINE...: standard output is exactly these lines; with none, it is empty.
output_is() {
    assert_equal "$output" "$(printf '%s\n' "$@")"
}

output_has() {
    [[ $output == *"$1"* ]] || fail "standard output lacks: $1"
}

output_lacks() {
    [[ $output != *"$1"* ]] || fail "standard output has: $1"
}

# output_matches REGEX: some line of standard output matches this extended regular expression.
output_matches() {
    grep -qE -- "$1" <<<"$output" || fail "no line of standard output matches: $1"
}

stderr_has() {
    [[ $stderr == *"$1"* ]] || fail "standard error lacks: $1"
}

stderr_lacks() {
    [[ $stderr != *"$1"* ]] || fail "standard error has: $1"
}

stderr_is_empty() {
    assert_equal "$stderr" ""
}

# run_built PROGRAM ARG...: runs a program that this build's compiler made, maybe for another host.
run_built() {
    local emulator
    read -ra emulator <<<"${XR_EMULATOR:-}"
    "${emulator[@]}" "$@"
}

# code_of FILE FUNCTION: its disassembly.
code_of() {
    llvm-objdump-19 -d --no-show-raw-insn --disassemble-symbols="$2" "$1"
}
