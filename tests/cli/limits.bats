#!/usr/bin/env bats
# The limits of docs/limits.md, from both sides where that is cheap. inputs.bats has those on unpacked size.
load helper

K=$FIXTURES/x86_64

# repeated COUNT TEXT
repeated() {
    printf "%$1s" '' | sed "s/ /${2//\//\\/}/g"
}

# compile PROGRAM: from C on standard input.
compile() {
    clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -g -nostdlib -static -x c - -o "$1"
}

@test "the length of a list's line, which fails alone" {
    printf 'vfs_read%16376s\nvfs_write%16376s\n' count count >list
    xr 1 "$K/vmlinux" -f list
    output_is 'p:probe/vfs_read vfs_read+0 count=%dx:x64'
    stderr_has 'longer than the limit of 16384 bytes'
}

@test "the specs of a list" {
    yes f | head -n 1000001 >list
    xr 2 "$K/vmlinux" -f list
    stderr_has 'list: a probe list holds at most 1000000 specs'
    # The list is read before the target is opened.
    sed -i '$s/^/# /' list
    xr 2 absent -f list
    stderr_has 'absent: '
}

@test "the sites of a spec" {
    awk 'BEGIN { print "c0000000 T _stext"
                 for (i = 1; i <= 65537; i++) printf "c%07x T f%d\n", 16 * i, i
                 print "c1000000 T _etext" }' >map
    xr 1 --arch i386 map 'f*'
    output_is
    stderr_has 65536
}

@test "the length, nesting, steps and stars of an argument" {
    while IFS='|' read -r within past cause; do
        run --separate-stderr "$XRESOLVE" "$K/vmlinux" "do_fork x=$within"
        ((status <= 1))
        stderr_lacks "$cause"
        xr 1 "$K/vmlinux" "do_fork x=$past"
        stderr_has "$cause"
    done <<END
$(repeated 1022 a)|$(repeated 1025 a)|longer than 1024 characters
$(repeated 31 '(')parent$(repeated 31 ')')|$(repeated 32 '(')parent$(repeated 32 ')')|nested too deeply
parent$(repeated 64 '->parent')|parent$(repeated 65 '->parent')|too many steps
(char$(repeated 8 '*'))parent|(char$(repeated 9 '*'))parent|expected
END
}

@test "the members and the depth of a struct that is recorded whole" {
    {
        echo "struct { long $(seq -s , -f m%g 16); } wide; struct { long $(seq -s , -f m%g 17); } wider;"
        echo "$(repeated 4 'struct {') long a, b; $(repeated 3 '} m;') } deep;"
        echo "$(repeated 5 'struct {') long a, b; $(repeated 4 '} m;') } deeper;"
        echo 'void _start(void) {}'
    } | compile program
    xr 0 program '_start wide' '_start deep'
    output_has ' wide_m16='
    output_has ' deep_m_m_m_b='
    for variable in wider deeper; do
        xr 1 program "_start $variable"
        stderr_has member
    done
}

@test "the nesting of a filter" {
    xr 0 funcs "$K/vmlinux" --filter "$(repeated 63 '(')vfs_read$(repeated 63 ')')"
    output_is vfs_read
    xr 2 funcs "$K/vmlinux" --filter "$(repeated 64 '(')vfs_read$(repeated 64 ')')"
    stderr_has 'nests more than 64 deep'
}

@test "layers of compression" {
    gzip <"$K/vmlinux" | gzip | gzip | gzip >four
    xr 0 info four
    gzip <four >five
    xr 2 info five
    stderr_has 'five: it is compressed more than 4 times'
}

@test "layers of packages" {
    # Inside a package, only a .deb, .ddeb or .rpm is opened.
    tar -C "$K" -cf 1.deb vmlinux
    for depth in 2 3 4 5; do tar -cf $depth.deb $((depth - 1)).deb; done
    xr 0 info 4.deb
    xr 2 info 5.deb
    stderr_has 'packages nest more than 4 deep'
}

@test "layers of image wrappers" {
    "$ROOT/fixtures/images/make_image.py" four map 32 big 6.12 relative uImage android zboot uImage
    xr 0 info four
    "$ROOT/fixtures/images/make_image.py" five map 32 big 6.12 relative uImage android zboot uImage android
    xr 2 info five
    stderr_has 'five: its wrappers nest more than 4 deep'
}

@test "the entries of a package" {
    # Empty files in cpio's newc format. They differ, or the limit on unpacked size would come first.
    python3 - <<'END' | lz4 -1 >many
import sys
block = b"".join(b"070701%08x%08x%s%08x%08xf\0" % (inode, 0o100644, b"0" * 72, 2, 0) for inode in range(1000))
sys.stdout.buffer.writelines([block] * 2001)
END
    xr 2 info many
    stderr_has 'many: it holds over 2000000 files'
}

@test "the depth of folders" {
    mkdir -p "nest/$(repeated 64 a/)"
    cp "$K/vmlinux" "nest/$(repeated 64 a/)"
    xr 0 info nest
    mkdir "nest/$(repeated 65 a/)"
    xr 2 info nest
    stderr_has 'nest: its folders nest more than 64 deep'
}

@test "links on the way to a file in a sysroot" {
    mkdir root
    cp "$K/vmlinux" root/link0
    for number in {1..41}; do ln -s /link$((number - 1)) "root/link$number"; done
    xr 0 info --sysroot root /link40
    xr 2 info --sysroot root /link41
    stderr_has link41
}

@test "the nesting of scopes in DWARF" {
    {
        echo 'volatile int sink; static inline __attribute__((always_inline)) void f0(void) { sink = 1; }'
        seq 1030 | awk '{ printf "static inline __attribute__((always_inline)) void f%d(void) { f%d(); }\n", $1, $1 - 1 }'
        echo 'void _start(void) { f1030(); }'
    } | compile deep
    xr 2 deep f0
    stderr_has 'nests scopes more than 1024 deep'
}
