# What the tests of JSON and of typed results share.
# shellcheck disable=SC2154  # bats's `run` sets output

# json STATUS ARGS...: as xr, with --format json. The output is kept for all_valid.
json() {
    xr "$@" --format json
    kept=$((kept + 1))
    printf '%s\n' "$output" >"$kept.json"
}

# all_valid [--mutate]
all_valid() {
    "$ROOT/tests/cli/valid_json.py" "$@" "$ROOT/docs" ./[0-9]*.json
}

# query_is FILTER LINE...: what jq makes of the output.
query_is() {
    assert_equal "$(jq -rc "$1" <<<"$output")" "$(printf '%s\n' "${@:2}")"
}

build_kernel_with_event() {
    x86_64-linux-gnu-gcc -g -nostdlib -static -e _stext "$ROOT/fixtures/events/one_event.c" -o vmlinux
}

# NAME OFFSET SIZE for each member of that kernel's record.
record_layout() {
    pahole -C record vmlinux | sed -nE 's|.* (\w+)(\[[0-9]+\])?; +/\* +([0-9]+) +([0-9]+) \*/|\1 \3 \4|p'
}

# symbolized FILE ADDRESS...: FUNCTION FILE LINE for each frame, by LLVM.
symbolized() {
    llvm-symbolizer-19 --obj="$1" --basenames --output-style=JSON "${@:2}" |
        jq -r '.[].Symbol[] | if .Line == 0 then .FunctionName else "\(.FunctionName) \(.FileName) \(.Line)" end'
}

# addresses_in FILE SYMBOL STEP END
addresses_in() {
    local start offset
    start=$(llvm-nm-19 "$1" | awk -v name="$2" '$3 == name { print $1 }')
    for ((offset = 0; offset < $4; offset += $3)); do printf '0x%x\n' $((16#$start + offset)); done
}
