# Places in user binaries, by llvm's tools.
# shellcheck disable=SC2001,SC2154  # sed edits each of several lines; bats's `run` sets output

# file_offset FILE ADDRESS: by the section that holds it, where xresolve goes by segments.
file_offset() {
    local address offset size
    while read -r address offset size; do
        ((0x$address && $2 >= 0x$address && $2 < 0x$address + 0x$size)) && echo $(($2 - 0x$address + 0x$offset))
    done < <(llvm-readelf-19 -SW "$1" | sed -n 's/.* PROGBITS *\(\w*\) \(\w*\) \(\w*\) .*/\1 \2 \3/p')
    true
}

address_of() {
    llvm-nm-19 "$1" | awk -v name="$2" '$3 == name { print "0x" $1; exit }'
}

offset_of() {
    file_offset "$1" "$(address_of "$1" "$2")"
}

printed_offsets() {
    sed 's/^[^ ]* [^ ]*:\([0-9]*\).*/\1/' <<<"$output" | sort -n
}

# offsets_are FILE SYMBOL...: the lines printed are at these symbols and nowhere else.
offsets_are() {
    local file=$1 symbol
    shift
    assert_equal "$(printed_offsets)" "$(for symbol; do offset_of "$file" "$symbol"; done | sort -n)"
}

# returns_of FILE SYMBOL: the file offsets of its x86 return instructions.
returns_of() {
    local address
    for address in $(llvm-objdump-19 -d --no-show-raw-insn "--disassemble-symbols=$2" "$1" | awk '$2 ~ /^ret/ { print $1 }'); do
        file_offset "$1" "0x${address%:}"
    done
}
