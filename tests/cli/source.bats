#!/usr/bin/env bats
# Inlined copies, split functions, lines and patterns, `lines` and `where`.
load helper

SOURCES=$ROOT/fixtures/source
GCC=$FIXTURES/source/gcc-5/vmlinux

# line_of FILE LABEL: the number of the line that has this label in its comment.
line_of() {
    grep -n "line: $2 " "$SOURCES/$1" | cut -d: -f1
}

# The symbols that the printed places count from, sorted, on one line.
symbols_are() {
    assert_equal "$(sed -E 's/^[^ ]+ ([^+]+)\+.*/\1/' <<<"$output" | LC_ALL=C sort | xargs)" "$*"
}

# address_of KERNEL PLACE
address_of() {
    local start
    start=$(llvm-nm-19 "$1" | awk -v name="${2%+*}" '$3 == name { print $1 }')
    printf '0x%x\n' $((16#$start + ${2#*+}))
}

@test "every dialect of DWARF gives the inlined copies and the lines" {
    for kernel in "$FIXTURES"/source/*/vmlinux; do
        xr 0 "$kernel" everywhere
        assert_equal "${#lines[@]}" 2
        output_has "p:probe/everywhere plain+"
        xr 0 "$kernel" up
        symbols_are plain
        xr 0 "$kernel" "fs/first.c:$(line_of fs/first.c first_call) value"
        symbols_are plain
        xr 0 "$kernel" "shared.h:$(line_of include/linux/shared.h in_header)"
        assert_equal "${#lines[@]}" 2
    done
}

@test "modules of every ABI have their DWARF relocated" {
    for module in "$FIXTURES"/*/demo.ko; do
        xr 0 --cmdline rcutree.use_softirq=0 --allow unrecorded "$module" demo_account
        output_matches '^p:probe/demo_account demo:\.?demo_[a-z]+\+[0-9]+$'
        xr 0 where "$module" "${lines[0]#* }"
        output_matches '^  demo_account at .*demo\.c:[0-9]+ \(inlined\)$'
    done
}

@test "LTO's copy of a function from another unit is found" {
    for dialect in gcc-lto clang-lto; do
        xr 0 "$FIXTURES/source/$dialect/vmlinux" both
        assert_equal "${#lines[@]}" 3
    done
}

@test "--no-inlines keeps to symbols" {
    xr 0 "$GCC" both
    symbols_are both calls_both
    xr 0 --no-inlines "$GCC" both
    output_is "p:probe/both both+0"
    xr 1 --no-inlines "$GCC" everywhere
    stderr_has "inlined everywhere"
}

@test "past --max-probes there is no partial list" {
    xr 1 --max-probes 1 "$GCC" everywhere
    output_is
}

@test "a glob takes in functions that have no symbol" {
    xr 0 "$GCC" 'every*' 'calls_b?th'
    assert_equal "$(cut -d' ' -f1 <<<"$output" | xargs)" "p:probe/everywhere p:probe/everywhere p:probe/calls_both"
}

@test "a return probe names the callers that it misses, or is refused" {
    xr 0 "$GCC" --no-inlines both%return
    xr 0 "$GCC" --allow partly-inlined both%return
    xr 1 "$GCC" both%return
    output_is "r:probe/both__return both+0"
    stderr_has "misses the calls from calls_both"
    xr 0 "$GCC" 'bot?%return'
    stderr_has "misses the calls that were inlined"
    xr 1 "$GCC" everywhere%return
    stderr_has "everywhere is inlined everywhere (into elsewhere, plain)"
    xr 1 "$GCC" everywhere+4
    stderr_has "no symbol to count bytes from"
}

@test "a split function is probed where calls begin, and not in its .part" {
    llvm-nm-19 "$GCC" | grep -q ' split.part.0$'
    xr 0 "$GCC" split
    symbols_are calls_split calls_split_too split
    xr 0 "$GCC" "first.c:$(grep -n '^long split' "$SOURCES/fs/first.c" | cut -d: -f1)"
    symbols_are calls_split calls_split_too split
    xr 0 "$GCC" "first.c:$(line_of fs/first.c in_part)"
    symbols_are split.part.0
}

@test "a function that has only a .part is probed in its callers, but its return in the part" {
    xr 0 "$GCC" split_static
    symbols_are calls_split calls_split_too
    xr 1 "$GCC" split_static%return
    output_is "r:probe/split_static__return split_static.part.0+0"
    stderr_has "calls that return before it are missed"
}

@test "a clone stands for its function" {
    xr 0 "$GCC" cloned
    output_is "p:probe/cloned cloned.constprop.0+0"
    stderr_has "resolved to the clone cloned.constprop.0"
}

@test "a .cold part below the entry is not the entry, but has lines" {
    xr 0 "$GCC" has_cold_part has_cold_part:1
    output_is "p:probe/has_cold_part has_cold_part+0" "p:probe/has_cold_part_L1 has_cold_part+0"
    xr 0 --force "$GCC" "first.c:$(line_of fs/first.c cold)"
    symbols_are has_cold_part.cold
}

@test "a weak function that was replaced is not probed" {
    xr 0 "$GCC" replaced
    output_is "p:probe/replaced replaced+0"
}

@test "an alias has the lines and variables of its function" {
    xr 0 "$GCC" 'e=elsewhere:2 value'
    want=${output#* }
    xr 0 "$GCC" 'e=another_name:2 value'
    assert_equal "${output##*+}" "${want##*+}"
}

@test "@FILE picks among namesakes, also in a file that is compiled twice" {
    xr 0 "$GCC" namesake
    both=$output
    stderr_has "fs/first.c, kernel/second.c"
    xr 0 "$GCC" namesake@first.c
    output_is "$(head -1 <<<"$both")"
    xr 1 "$GCC" namesake@irst.c
    stderr_has "is not in irst.c, but in fs/first.c, kernel/second.c"
    xr 0 "$GCC" compiled_twice@twice.c
    assert_equal "${#lines[@]}" 2
    for file in kernel/second.c arch/kernel/second.c; do
        xr 0 "$GCC" "compiled_twice@$file"
        assert_equal "${#lines[@]}" 1
    done
}

@test "a line is named by its function or its file, wherever the kernel was built" {
    line=$(line_of fs/first.c first_call)
    xr 0 "$GCC" "e=plain:$((line - $(line_of fs/first.c declaration)))"
    want=$output
    for file in first.c fs/first.c ./fs/first.c ../fs/first.c /home/me/linux/fs/first.c "$SOURCES/fs/first.c"; do
        xr 0 "$GCC" "e=$file:$line"
        output_is "$want"
    done
    xr 1 "$GCC" "mm/first.c:$line"
    stderr_has "whose path ends in mm/first.c"
}

@test "a whole path wins over a longer one that ends like it" {
    line=$(line_of kernel/second.c second)
    assert_equal "$(line_of arch/kernel/second.c arch_second)" "$line"
    xr 0 "$GCC" "kernel/second.c:$line"
    output_lacks in_arch
    xr 0 "$GCC" "second.c:$line"
    output_has in_arch
    stderr_has "a longer path picks one"
}

@test "a line with several statements has one site" {
    for dialect in gcc-5 clang-5; do
        for label in loop inlined_call; do
            xr 0 "$FIXTURES/source/$dialect/vmlinux" "first.c:$(line_of fs/first.c $label)"
            symbols_are plain
        done
    done
}

@test "a line with no code gets the nearest that have some" {
    xr 1 "$GCC" "first.c:$(line_of fs/first.c no_code)"
    stderr_has "first.c:$(line_of fs/first.c first_call), first.c:$(line_of fs/first.c inlined_call)"
    xr 1 "$GCC" plain:40
    stderr_has "line 40 of plain has no code"
}

@test "a pattern ignores white space, and needs the source" {
    xr 0 "$GCC" "e=first.c:$(line_of fs/first.c inlined_call)"
    want=$output
    mkdir -p tree/fs empty
    sed 's/$/\r/; 1s/^/\xef\xbb\xbf/' "$SOURCES/fs/first.c" >tree/fs/first.c
    for point in 'plain;sum+=everywhere*' 'first.c;*+= everywhere (sum)*'; do
        xr 0 -s tree "$GCC" "e=$point"
        output_is "$want"
    done
    xr 1 -s tree "$GCC" 'plain;*nothing*'
    stderr_has "no line of plain that has code matches"
    xr 1 -s empty "$GCC" 'plain;*'
    stderr_has "needs the text of fs/first.c"
}

@test "a file that the source tree lacks is not taken from another of its folders" {
    mkdir -p tree/kernel tree/include/linux arch/kernel flat
    touch tree/include/linux/kernel.h
    cp "$SOURCES/kernel/second.c" tree/kernel
    xr 1 -s tree "$GCC" 'in_arch;*'
    stderr_has "needs the text of arch/kernel/second.c"
    cp "$SOURCES/arch/kernel/second.c" arch/kernel
    cp "$SOURCES/arch/kernel/second.c" flat
    cp -r arch renamed
    for folder in . arch renamed flat; do
        xr 0 -s $folder "$GCC" 'in_arch;*arch_second*'
    done
}

@test "a line is found in each of the units that share a line table" {
    echo 'static inline int shared(volatile int *p) { return *p + 1; }' >shared.h
    for name in one two; do
        printf '#include "shared.h"\nint %s(int *p) { return 3 * shared(p); }\n' $name >$name.c
        clang-19 --target=x86_64-linux-gnu -O1 -gdwarf-4 -c -emit-llvm $name.c
    done
    llvm-link-19 one.bc two.bc | llc-19 -o both.s
    # A table without a unit makes the tables as many as the units.
    printf '%s\n' '.file 1 "other.c"' '.loc 1 1' nop >other.s
    for order in 'both.s other.s' 'other.s both.s'; do
        # shellcheck disable=SC2086  # two files
        clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -nostdlib -static -e one $order -o program
        assert_equal "$(llvm-dwarfdump-19 --debug-line program | grep -c '^debug_line')" 2
        xr 0 --target-path /program program shared.h:1
        assert_equal "$(wc -l <<<"$output")" 2
    done
}

@test "a huge file in the place of a source is refused" {
    mkdir fs
    truncate -s 65M fs/first.c
    xr 2 lines -s . "$GCC" plain
    stderr_has "fs/first.c: this is larger than the limit"
}

@test "another version of the source is noticed" {
    mkdir fs
    { echo; cat "$SOURCES/fs/first.c"; } >fs/first.c
    xr 1 -s . "$GCC" 'plain;*everywhere*'
    output_is
    stderr_has "another version than was compiled"
    xr 0 lines -s . "$GCC" plain
    stderr_has "another version than was compiled"
}

@test "without DWARF, what needs it says so" {
    llvm-objcopy-19 --strip-debug "$GCC" vmlinux
    xr 0 vmlinux plain
    stderr_has 'no DWARF, so calls that were inlined are missed'
    xr 0 --no-inlines vmlinux plain
    stderr_lacks DWARF
    for point in plain:2 first.c:16 plain@first.c; do
        xr 1 vmlinux "$point"
        stderr_has "needs DWARF"
    done
    xr 1 vmlinux everywhere
    stderr_has "may be inlined everywhere"
}

@test "lines numbers what can be probed, with the source" {
    xr 0 lines -s "$SOURCES" "$GCC" plain:0-5
    output_is "<plain@fs/first.c:0>" \
        "      0  noinline long plain(long value) /* line: declaration */" \
        "      1  {" \
        "      2          long sum = report(value); /* line: first_call */" \
        "" \
        "                 /* line: no_code */" \
        "      5          sum += everywhere(sum); /* line: inlined_call */"
    xr 0 lines -s "$SOURCES" "$GCC" plain
    assert_equal "${lines[-1]: -2}" " }"
}

@test "lines works without the source, for a file, and as -L" {
    first=$(line_of fs/first.c first_call)
    xr 0 -s . -k "$GCC" -L "first.c:$first+4"
    output_is "<fs/first.c:$first>" "$(printf %7d "$first")" "$(printf %7d $((first + 3)))"
    stderr_has "was not found"
    xr 1 lines "$GCC" plainn
    stderr_has "near names: plain"
    for range in plain:5-2 plain:x plain%return; do
        xr 2 lines "$GCC" "$range"
    done
}

@test "where gives the chain that llvm-symbolizer gives" {
    for kernel in "$FIXTURES"/source/{gcc-5,gcc-split-5,clang-lto,clang-big-endian}/vmlinux; do
        start=$(address_of "$kernel" plain+0)
        addresses=$(for ((offset = 0; offset < 64; offset += 2)); do printf '0x%x\n' $((start + offset)); done)
        want=$(llvm-symbolizer-19 --obj="$kernel" --pretty-print --basenames --output-style=GNU <<<"$addresses" |
            sed -E 's/^ \(inlined by\) //; s/ \(discriminator.*//; s/ at .*:0$//')
        # shellcheck disable=SC2086  # one word for each address
        xr 0 where "$kernel" $addresses
        assert_equal "$(sed -nE 's/ \(inlined\)//; s| at .*/| at |; s/^  //p' <<<"$output")" "$want"
    done
}

@test "where takes places as traces and oopses print them" {
    address=$(address_of "$GCC" plain+26)
    size=$(printf '0x%x' $(($(address_of "$GCC" both+0) - $(address_of "$GCC" plain+0))))
    for place in "$address" "${address#0x}" "[<${address#0x}>]" plain+26 plain+0x1a " ? plain+0x1a/$size" \
        "RIP: 0010:plain+0x1a/$size" "[   12.345678] pc : plain+0x1a/$size"$'\r' \
        "sh-71 [000] ..... 5.1: e: (plain+0x1a/$size <- report)" "p:probe/e _stext+$((address - $(address_of "$GCC" _stext+0)))" \
        "p:probe/e $address size=+8(%di):u64" "warning: plain+0x1a/$size: text"; do
        xr 0 where "$GCC" "$place"
        assert_equal "${lines[0]}" "plain+26 at $address"
        stderr_is_empty
    done
    xr 1 where "$GCC" plain+0x1a/0x999
    output_is
    stderr_has "another build"
}

@test "where works from symbols alone, and in modules" {
    xr 0 where --arch ppc64 "$FIXTURES/ppc64/System.map" _text+701496
    output_matches '^\.do_fork\+8 at 0x[0-9a-f]+$'
    for place in demo:demo_read+0 'demo_read+0x0 [demo]' demo_read; do
        xr 0 where "$FIXTURES/x86_64/vmlinux" --with "$FIXTURES/x86_64/demo.ko" "$place"
        assert_equal "${lines[0]}" demo:demo_read+0
    done
    xr 1 where "$FIXTURES/x86_64/vmlinux" --with "$FIXTURES/x86_64/demo.ko" 'nonesuch+0x4 [demo]'
    stderr_has "no function 'nonesuch' in the module demo"
}

@test "where handles the other places when one fails" {
    xr 1 where "$GCC" 'no place' 0x10 xfs:xfs_iget+4 plain+0x7fffff everywhere plain
    output_has "plain+0 at "
    stderr_has "this is no place"
    stderr_has "holds the address 0x10"
    stderr_has "the module xfs was not given"
    stderr_has "past the end"
    stderr_has "everywhere is inlined everywhere"
}

@test "functions that share an address below every symbol have no site" {
    echo 'static int bare_one(int n) { return n; } static int bare_two(int n) { return n; }
        void *linux_banner[] = { bare_one, bare_two }; void _stext(void) {}' >bare.c
    x86_64-linux-gnu-gcc -O0 -g -S bare.c
    sed -i -E '/^\.LFB1:/d; s/^\.LFB0:/&\n.LFB1:/' bare.s
    x86_64-linux-gnu-gcc -nostdlib -static -e _stext bare.s -o vmlinux
    llvm-objcopy-19 -N bare_one -N bare_two vmlinux
    xr 1 -k vmlinux 'bare_*'
    stderr_has "no function of vmlinux matches"
}
