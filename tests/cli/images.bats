# Boot images, made up around a table of each layout. tests/kernels/test_images.py has the real ones.
load helper

make_image() {
    "$ROOT/fixtures/images/make_image.py" image map "$@"
}

symbols_match_map() {
    run_built "$XR_BUILD/tests/kernels/print_symbols" image >symbols
    sed -E 's/^0+([0-9a-f])/\1/; s/ [tT] / code /; s/ A / other /' map | cmp - symbols
}

@test "every layout of kallsyms gives the symbols that were put in" {
    while read -ra layout; do
        echo "${layout[*]}"
        make_image "${layout[@]}"
        symbols_match_map
    done <<'END'
32 little 4.4 absolute
32 big 4.4 absolute
64 little 4.4 absolute
64 big 4.4 absolute
32 little 4.9 relative
64 big 4.9 relative
64 little 4.9 percpu
32 big 5.10 relative
64 big 5.10 relative
64 big 5.10 absolute
64 little 5.10 percpu
32 little 6.2 relative
64 little 6.2 relative
32 little 6.12 relative
32 big 6.12 relative
64 little 6.12 relative
64 big 6.12 relative
64 little 6.12 percpu
64 little 6.6 absolute
32 little 2.6 absolute aligned-16
32 big 3.16 absolute aligned-16
64 little 3.18 absolute aligned-256
64 big 4.4 absolute aligned-256
32 little 4.14 relative aligned-16 hidden-base
32 little 5.2 relative hidden-base
64 little 4.9 relative aligned-256
64 big 4.19 relative aligned-256
32 big 4.1 absolute aligned-16 plain
64 little 4.14 percpu plain
64 big 4.14 relative aligned-256 plain
32 little 5.15 relative plain
64 little 6.6 relative plain
64 little 4.9 relative no-seven
32 little 5.10 relative charsets
32 little 7.0 absolute
32 big 7.0 absolute
32 little 7.0 slots
32 big 7.0 slots
64 little 7.0 slots
64 big 7.0 slots
END
}

@test "an old Arm image shows its architecture by its names, and its constants are no functions" {
    make_image 32 little 2.6 absolute aligned-16 old-arm
    xr 0 info image
    output_matches '^arch: +arm$'
    xr 0 funcs image
    output_has function_699
    [[ $output != *some_table* && $output != *linux_banner* ]]
}

@test "wrappers are told by content, and a truncated one says so" {
    for wrapper in bzImage old-bzImage zboot uImage FIT-1 FIT-64 android self-extracting; do
        make_image 32 little 6.12 relative $wrapper
        symbols_match_map
        truncate -s -500 image
        xr 2 info image
        [[ $wrapper == self-extracting ]] || stderr_has truncated
    done
}

@test "a FIT with too many kernels to compare is refused" {
    make_image 32 big 6.12 relative FIT-65
    xr 2 info image
    stderr_has "does not hold exactly one kernel"
}

@test "an ELF file may name the same bytes a few times, but not over and over" {
    for kind in sections segments section-names symbol-names; do
        "$ROOT/fixtures/images/make_overlaps.py" program $kind 8 100000
        xr 0 --target-path /program program f
        output_is "p:probe_program/f /program:64"
        "$ROOT/fixtures/images/make_overlaps.py" program $kind 32 100000
        xr 2 program f
        stderr_has "overlap, and add up to over 16 times the size of the file"
    done
}

@test "info shows what an image holds and lacks" {
    make_image 64 little 6.12 relative uImage
    xr 0 info --format json image
    assert_equal "$(jq -c '[.arch, .release, .image, .code, .config, .dwarf, .["symbol-count"]]' <<<"$output")" \
        "[\"mips64el\",\"6.12.0-tiny\",\"uImage, gzip\",\"image\",\"image\",null,$(wc -l <map)]"
    xr 0 info image
    output_matches '^missing: +dwarf: .*source lines'
}

@test "info and a spec both say when a kernel has no kprobe events" {
    make_image 32 big 3.16 absolute aligned-16
    printf '%s\n' '# Linux/mips 3.16.0 Kernel Configuration' CONFIG_KPROBES=y '# CONFIG_KPROBE_EVENT is not set' >config
    xr 0 info --with config image
    output_matches '^missing: +kprobes: '
    xr 1 --with config image vfs_write
    stderr_has "this kernel has no kprobe events"
    sed -i 's/^# CONFIG_KPROBE_EVENT .*/CONFIG_KPROBE_EVENT=y/' config
    xr 2 info --with config image
    stderr_has "CONFIG_KPROBE_EVENT is y here, but that was built without it"
    sed -i s/IKCFG_ST/IKCFG_NO/ image
    xr 0 info --arch mips --with config image
    [[ $output != *kprobes:* ]]
}

@test "a damaged table is never guessed at, and System.map stands in for it" {
    make_image 32 big 5.10 relative
    cp image whole
    # An offset, the count, and a name's length. The table starts at 16384, with 704 offsets and their base.
    for offset in 16500 19207 19208; do
        cp whole image
        printf '\177' | dd of=image bs=1 seek=$offset conv=notrunc status=none
        xr 2 funcs image
        stderr_has "no kallsyms table could be recovered"
    done
    xr 0 where --arch mips --with map image 0xc1000014
    output_has vfs_write+4
}

@test "an image disagrees with another build's map, and with a wrong --arch" {
    make_image 32 big 5.10 relative
    sed -E '300,$s/0 (. )/4 \1/' map >rebuilt
    xr 2 info --with rebuilt image
    stderr_has "rebuilt: this is from another build than image"
    xr 2 info --arch s390x image
    stderr_has s390x
}

@test "a map may hold a namesake beyond the text, which the image does not list" {
    make_image 32 big 5.10 relative
    echo "c2000000 t function_5" >>map
    xr 0 info --with map image
}

@test "a range stays banned when the kernel's build has lost the symbol that ends it" {
    make_image 32 big 5.10 relative lost-row
    sed -i s/IKCFG_ST/IKCFG_NO/ image # its config has no kprobe events
    xr 1 --arch mips image function_1
    stderr_has blacklisted
    xr 0 --arch mips image function_5
}

@test "a magic number in the decompressor does not hide the kernel" {
    make_image 32 big 6.12 relative self-extracting
    { printf 'code\x28\xb5\x2f\xfd\x00\xa8code'; cat image; } >longer
    mv longer image
    symbols_match_map
}

@test "a bomb inside an image is refused" {
    head -c 30M /dev/zero | zstd -1 >frame
    for _ in {1..9}; do printf code; cat frame; done >image
    xr 2 info image
    stderr_has "unpacks to over 100 times its size"
    { printf code; head -c 200M /dev/zero | zstd -1; } >image
    xr 2 info image
    stderr_has "unpacks to over 100 times its size"
}
