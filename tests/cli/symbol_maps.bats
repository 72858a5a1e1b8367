#!/usr/bin/env bats
# System.map and kallsyms, as people save them.
load helper

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '%s\n' 'c0008000 T _text' 'c0008200 T _stext' 'c0008200 T _sinittext' 'c0008240 t early_setup' \
        'c0009000 T _einittext' 'c0010000 T vfs_read' 'c0010100 t t_show' 'c0010200 t t_show' 'c0020000 T _etext' \
        $'bf000000 t lo_open\t[loop]' $'bf000080 t lo_ioctl\t[loop]' $'bf008000 t tun_open\t[tun]' >clean
}

expect_clean_result() {
    xr 0 --arch arm "$1" vfs_read t_show lo_ioctl+4
    output_is 'p:probe/vfs_read vfs_read+0' 'p:probe/t_show _stext+32512' 'p:probe/t_show _stext+32768' \
        'p:probe/lo_ioctl loop:lo_ioctl+4'
}

@test "a terminal's capture gives the same result as a clean file" {
    expect_clean_result clean
    {
        printf '\xef\xbb\xbfLast login: today\nroot@pi:~# cat /proc/kallsyms\n\n'
        # shellcheck disable=SC2016  # mapping symbols
        printf '%s\n' 'bf000084 t $a [loop]' 'c0010100 t $a' 'bf000080 t lo_ioctl    [loop]' '[  12.5] eth0: link up'
        sed -e '/lo_ioctl/d' -e 's/T _etext/A _etext/' -e 's/\t/   /' -e 's/^/ /' clean
        printf 'bf100000 t bpf_prog_1 [bpf]\nroot@pi:~# '
    } | sed 's/$/\r/' >capture
    expect_clean_result capture
    tr '\n' '\r' <clean >carriage-returns
    expect_clean_result carriage-returns
    sort -r clean | gzip >reversed.gz
    expect_clean_result reversed.gz
    sed -E '/vfs_read|t_show/s/ / 00000100 /' clean >with-sizes
    expect_clean_result with-sizes
}

@test "init text between _stext and _etext is refused" {
    xr 1 --arch arm clean early_setup
    stderr_has not-text
}

@test "kallsyms saved without root resolves what needs no address" {
    for hidden in 00000000 '  (null)'; do
        sed "s/^[0-9a-f]*/$hidden/" clean >zeros
        xr 0 --arch arm zeros vfs_read lo_ioctl 'lo_*%return'
        output_is 'p:probe/vfs_read vfs_read+0' 'p:probe/lo_ioctl loop:lo_ioctl+0' \
            'r:probe/lo_open__return loop:lo_open+0' 'r:probe/lo_ioctl__return loop:lo_ioctl+0'
        for spec in t_show 0xc0010000 '--anchor _stext vfs_read'; do
            # shellcheck disable=SC2086  # the last holds an option
            xr 1 --arch arm zeros $spec
            output_is
            stderr_has 'without root'
        done
    done
}

@test "a map that cannot be used is refused with the cause" {
    echo 'ffffffffffffffff B The real System.map is in the linux-image-<version>-dbg package' >placeholder
    xr 2 --arch x86_64 placeholder vfs_read
    stderr_has 'placeholder: '
    stderr_has '-dbg package'
    head -c 90 clean >cut-in-a-row
    xr 2 --arch arm cut-in-a-row vfs_read
    stderr_has truncated
    { head -n 2 clean && seq 1000 1300 | sed 's/.*/c001& T f&/'; } >cut-at-a-row
    xr 2 --arch arm cut-at-a-row f1000
    stderr_has 'no _etext'
    xr 2 clean vfs_read
    stderr_has --arch
    xr 2 --arch arm64 clean vfs_read
    stderr_has arm64
}

@test "a kallsyms that stops in a module's row is truncated, but a missing last newline is harmless" {
    for lost in 2 5 8; do
        head -c -$lost clean >cut-short
        xr 2 --arch arm cut-short vfs_read
        stderr_has 'last row is incomplete'
    done
    head -c -1 clean >whole
    expect_clean_result whole
    { grep -v _etext clean && printf 'c0020000 T _etext'; } >kernel-row-last
    expect_clean_result kernel-row-last
}

@test "a weak function's descriptor is not code" {
    printf '%s\n' '0000000000000000 T _stext' '0000000000000000 W .arch_idle' '0000000000000000 T .vfs_read' \
        '0000000000000000 T _etext' '0000000000000000 W arch_idle' '0000000000000000 D vfs_read' >zeros
    xr 0 --arch ppc64 zeros arch_idle
    output_is 'p:probe/arch_idle .arch_idle+0'
}

@test "a 32-bit MIPS map means the same with its addresses sign-extended, as GNU nm prints them" {
    sed 's/^/ffffffff/' clean >wide
    xr 0 --arch mips32el --cmdline rcutree.use_softirq=0 wide vfs_read t_show lo_ioctl+4 0xc0010004 0xffffffffc0010008
    assert_equal "$(cut -d' ' -f2 <<<"$output" | paste -sd' ')" \
        'vfs_read+0 _stext+32512 _stext+32768 loop:lo_ioctl+4 vfs_read+4 vfs_read+8'
    xr 0 where --arch mips32el wide 0xc0010004 0xffffffffc0010004
    output_is 'vfs_read+4 at 0xc0010004' 'vfs_read+4 at 0xc0010004'

    sed 's/^/ffffffff/' "$FIXTURES/mipsel/System.map" >wide
    llvm-objcopy-19 --strip-all "$FIXTURES/mipsel/vmlinux" stripped
    xr 0 --strict --with wide stripped vfs_read
    output_is 'p:probe/vfs_read vfs_read+0'
}
