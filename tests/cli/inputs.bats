# Files, compression, folders and packages, and putting a target together from them.
# shellcheck disable=SC2016  # $params is a spec's word
load helper

K=$FIXTURES/x86_64
objcopy() { llvm-objcopy-19 "$@"; }

# same_as_plain ARGS...: these arguments give the lines that vmlinux and demo.ko give.
same_as_plain() {
    local specs=('vfs_read count' rw_verify_area 'demo_read $params') want
    want=$("$XRESOLVE" --with "$K/demo.ko" "$K/vmlinux" "${specs[@]}" 2>/dev/null)
    [[ $want == *demo:demo_read*=* ]]
    xr 0 "$@" "${specs[@]}"
    assert_equal "$output" "$want"
}

# other_build FROM TO: a copy with another build id.
other_build() {
    python3 - "$@" <<'END'
import pathlib, sys
data = bytearray(pathlib.Path(sys.argv[1]).read_bytes())
data[data.index(b"\x14\0\0\0\3\0\0\0GNU\0") + 12] ^= 1
pathlib.Path(sys.argv[2]).write_bytes(data)
END
}

release() { "$XRESOLVE" info --format json "$K/vmlinux" | jq -r .release; }

# install_kernel ROOT DEBUG_ROOT: the files of an image package, and of its debug package.
install_kernel() {
    local r
    r=$(release)
    mkdir -p "$1"/{boot,"lib/modules/$r/kernel"} "$2"/usr/lib/debug/{boot,"lib/modules/$r/kernel"}
    objcopy --strip-debug "$K/vmlinux" "$1/boot/vmlinux-$r"
    objcopy --strip-debug "$K/demo.ko" - | xz >"$1/lib/modules/$r/kernel/demo.ko.xz"
    echo 'ffffffffffffffff B The real System.map is in the linux-image-<version>-dbg package' >"$1/boot/System.map-$r"
    objcopy --only-keep-debug "$K/vmlinux" "$2/usr/lib/debug/boot/vmlinux-$r"
    objcopy --only-keep-debug "$K/demo.ko" "$2/usr/lib/debug/lib/modules/$r/kernel/demo.ko"
}

# make_deb ROOT OPTION...
make_deb() {
    mkdir -p "$1/DEBIAN"
    printf 'Package: k\nVersion: 1\nArchitecture: all\nMaintainer: k\nDescription: k\n' >"$1/DEBIAN/control"
    dpkg-deb "${@:2}" --build "$1" "$1.deb" >/dev/null
}

@test "every compression is told by content, in a file and on a pipe" {
    for packer in gzip xz 'xz --format=lzma' zstd lz4 'lz4 -l' bzip2 lzop 'lzop -9 --crc32' 'lzop -F'; do
        $packer <"$K/vmlinux" >kernel
        $packer <"$K/demo.ko" >module
        same_as_plain --with module kernel
        same_as_plain --with <(cat module) - <kernel
        truncate -s -100 kernel
        xr 2 kernel vfs_read
        stderr_has "kernel: the file is truncated"
    done
}

@test "concatenated frames, layers and a module's signature change nothing" {
    { head -c 5000 "$K/vmlinux" | gzip; tail -c +5001 "$K/vmlinux" | gzip; } | zstd >kernel
    { cat "$K/demo.ko"; head -c 333 "$K/System.map"; echo '~Module signature appended~'; } >signed
    same_as_plain --with signed kernel
}

@test "streams may be joined, with xz's padding or zstd's skippable frames between them" {
    joined() {
        printf %b "$2"
        head -c 5000 "$K/vmlinux" | $1
        printf %b "$3"
        tail -c +5001 "$K/vmlinux" | $1
        printf %b "$3"
    }
    joined bzip2 '' '' >by.bzip2
    joined lzop '' '' >by.lzop
    joined xz '' '\0\0\0\0\0\0\0\0' >by.xz
    joined zstd '\x5e\x2a\x4d\x18\x03\0\0\0abc' '\x5b\x2a\x4d\x18\0\0\0\0' >by.zstd
    for tool in bzip2 lzop xz zstd; do
        $tool -dc <by.$tool | cmp - "$K/vmlinux"
        same_as_plain --with "$K/demo.ko" by.$tool
    done
}

@test "damage that only a checksum shows is refused" {
    for packer in lzop 'lzop --crc32'; do
        $packer <"$K/System.map" | sed 's/vfs_/ufs_/' >map
        xr 2 info --arch x86_64 map
        stderr_has "its lzo data is damaged"
    done
}

@test "limits on unpacking" {
    head -c 200M /dev/zero | zstd -1 | gzip >bomb
    xr 2 info bomb
    stderr_has "bomb: it unpacks to over 100 times its size"
    mkdir tree
    truncate -s 60G tree/vmlinux
    echo end >>tree/vmlinux
    tar --sparse -cf sparse.tar tree
    xr 2 info sparse.tar
    stderr_has "unpacks to over 100 times its size"
    rm tree/vmlinux
    head -c 30M /dev/zero | zstd -1 | tee tree/config-{1..9} >/dev/null
    tar -cf bombs.tar tree
    xr 2 info bombs.tar
    stderr_has "bombs.tar: it unpacks to over 100 times its size"
}

@test "many small bombs are refused together, as modules or as images" {
    mkdir sound damaged images
    { cat "$K/demo.ko"; head -c 30M /dev/zero; } | zstd -1 | tee sound/m{1..40}.ko.zst >/dev/null
    head -c -1 sound/m1.ko.zst | tee damaged/m{1..40}.ko.zst >/dev/null
    cp "$K/demo.ko" damaged
    { printf '%36s\x18\x28\x6f\x01' ''; { printf 'Linux version 6.1.0 (a) #1\n'; head -c 30M /dev/zero; } | zstd -1; } |
        tee images/vmlinuz-{1..9} >/dev/null
    for folder in sound damaged images; do
        tar -czf $folder.tgz $folder
        for target in $folder $folder.tgz; do
            xr 2 "$target" demo_read
            stderr_has "$target: it unpacks to over 100 times its size"
        done
    done
}

@test "a window or a filter that cannot be had is not called damage" {
    zstd -1 --long=28 <"$K/vmlinux" >kernel
    same_as_plain --with "$K/demo.ko" kernel
    zstd -1 --long=30 <"$K/vmlinux" >kernel
    xr 2 info kernel
    stderr_has "window over the limit of 512 MiB"
    python3 - <<'END'
import lzma, pathlib, zlib
data = bytearray(lzma.compress(b"kernel", filters=[{"id": lzma.FILTER_X86}, {"id": lzma.FILTER_LZMA2, "preset": 0}]))
end = 12 + 4 * data[12]
data[14] = 0x3F  # the first filter of the first block
data[end:end + 4] = zlib.crc32(data[12:end]).to_bytes(4, "little")
pathlib.Path("kernel").write_bytes(data)
END
    xr 2 info kernel
    stderr_has "needs a filter"
}

@test "unusable input exits 2 with the cause" {
    : >empty
    head -c 9000 "$K/vmlinux" >short
    mkdir folder
    echo hello | tee text >folder/README
    tar -cf nothing.tar folder
    echo 'ffffffffffffffff B The real System.map is in the linux-image-<version>-dbg package' >placeholder
    mkdir boot && cp placeholder boot/System.map-6.1.0
    printf 'CONFIG_KPROBES=y\n' >config
    printf 'BZh91AY&SY....' >bzip2
    gzip <"$K/vmlinux" >damaged
    printf 'junk' | dd of=damaged bs=1 seek=2000 conv=notrunc status=none
    while IFS='|' read -r file cause; do
        xr 2 --arch x86_64 "$file" vfs_read
        stderr_has "$file"
        stderr_has "$cause"
        output_is
    done <<END
absent|No such file
empty|the file is empty
short|truncated ELF file
folder|this folder holds nothing usable
nothing.tar|this package holds nothing usable
text|not an ELF file
placeholder|-dbg package
boot|-dbg package
config|has no symbols
bzip2|its bzip2 data ends early
damaged|gzip data is damaged
$FIXTURES/objects/x86_64/fs.o|never linked
END
}

@test "the architecture comes from any file that says it, and all must agree" {
    xr 2 "$K/System.map" vfs_read
    stderr_has "add --arch"
    xr 0 info --with "$FIXTURES/mips64el/demo.ko" "$FIXTURES/mips64el/System.map"
    output_matches '^arch: +mips64el$'
    printf '#\r\n# Linux/mips 6.1.0 Kernel Configuration\r\nCONFIG_CPU_LITTLE_ENDIAN=y\r\n' >config
    xr 0 info --with config "$FIXTURES/mips64el/System.map"
    output_matches '^arch: +mips64el$'
    xr 2 --with config "$K/vmlinux" vfs_read
    stderr_has "config: this is for mips, but $K/vmlinux is for x86_64"
    xr 2 --arch arm64 "$K/vmlinux" vfs_read
    stderr_has "this is for x86_64, but --arch says arm64"
    xr 2 --arch i386 "$K/System.map" vfs_read
    stderr_has "64-bit addresses"
    sed 's/ vfs_write$/ x86_init_noop/' "$K/System.map" >map
    xr 2 --arch arm64 map vfs_read
    stderr_has "a kernel for x86"
    xr 2 --with "$FIXTURES/arm64/demo.ko" "$K/vmlinux" vfs_read
    stderr_has "$FIXTURES/arm64/demo.ko"
    stderr_has "$K/vmlinux"
}

@test "a stripped file and its debug file are one, in either order" {
    objcopy --strip-all "$K/vmlinux" kernel
    objcopy --only-keep-debug "$K/vmlinux" kernel-debug
    objcopy --strip-debug "$K/demo.ko" module
    objcopy --only-keep-debug "$K/demo.ko" module-debug
    same_as_plain --with kernel-debug --with module --with module-debug kernel
    same_as_plain --with module-debug --with kernel --with module kernel-debug
}

@test "files of different builds are an error that names both" {
    other_build "$K/vmlinux" other
    xr 2 --with other "$K/vmlinux" vfs_read
    stderr_has "other: this is from another build than $K/vmlinux"
    other_build "$K/demo.ko" other.ko
    xr 2 --with other.ko "$K/demo.ko" demo_read
    stderr_has "other.ko: this is from another build than $K/demo.ko"
    sed -E 's/^[0-9a-f]+( T vfs_write)$/ffffffff81fffff0\1/' "$K/System.map" >map
    xr 2 --with map "$K/vmlinux" vfs_read
    stderr_has "map: this is from another build than $K/vmlinux"
}

@test "kallsyms may be shifted as a whole, and a module's file overrides all its rows" {
    sed 's/^ffffffff8/ffffffff9/' "$K/System.map" >kallsyms
    printf 'ffffffffc0001000 t %s\t[%s]\n' stale demo demo_read demo other_read other >>kallsyms
    same_as_plain --with kallsyms --with "$K/demo.ko" "$K/vmlinux"
    xr 1 --with kallsyms --with "$K/demo.ko" "$K/vmlinux" stale other_read
    output_is "p:probe/other_read other:other_read+0"
}

@test "a root file system, a sysroot and a build tree are each one target" {
    install_kernel root root
    mkdir root/usr/share && echo Korean >root/usr/share/tutor.ko
    same_as_plain root
    same_as_plain --sysroot root "/boot/vmlinux-$(release)"
    mkdir -p build/{drivers,tools,arch/x86/boot}
    cp "$K"/{vmlinux,System.map} "$FIXTURES/objects/x86_64/fs.o" build
    cp "$K/demo.ko" build/drivers
    other_build "$K/vmlinux" build/.tmp_vmlinux1
    echo CONFIG_FRAGMENT=y >build/tools/config
    same_as_plain build
    xr 0 info build
    output_lacks tools/config
}

@test "a folder with several kernels lists them, and naming one picks its modules" {
    install_kernel root root
    mkdir -p root/lib/modules/9.9.9 two/{a,b}
    other_build "$K/demo.ko" root/lib/modules/9.9.9/demo.ko
    xr 2 root/lib/modules demo_read
    stderr_has "holds 2 kernels: $(release), 9.9.9"
    same_as_plain --with root "root/boot/vmlinux-$(release)"
    xr 2 --with root/lib/modules/9.9.9 "$K/vmlinux" vfs_read
    stderr_has "this is of release 9.9.9, but $K/vmlinux is of $(release)"
    cp "$K/vmlinux" two/a
    other_build "$K/vmlinux" two/b/vmlinux
    xr 2 two vfs_read
    stderr_has "holds 2 kernels: two/a/vmlinux, two/b/vmlinux"
}

@test "a module in updates/ wins, as it does for modprobe" {
    mkdir -p tree/{kernel,updates}
    cp "$K/demo.ko" tree/kernel
    other_build "$K/demo.ko" tree/updates/demo.ko
    xr 0 info tree
    output_matches '^code: +tree/updates/demo.ko$'
    mkdir -p updates/lib/modules
    mv tree "updates/lib/modules/$(release)"
    for option in --with --sysroot; do
        xr 0 info -m demo $option ./updates "$K/vmlinux"
        output_matches "^code: .*/$(release)/updates/demo.ko$"
    done
}

@test "an image package and its debug package are one target" {
    install_kernel image debug
    for compression in xz zstd gzip none; do
        make_deb image -Z$compression
        make_deb debug -Z$compression
        same_as_plain --with debug.deb image.deb
    done
    same_as_plain --with debug.deb - <image.deb
    mkdir both && cp image.deb debug.deb both
    same_as_plain both
    tar -czf both.tgz both
    same_as_plain both.tgz
    truncate -s -1000 image.deb
    xr 2 info image.deb
    stderr_has "image.deb: the package is truncated"
}

@test "a kernel may be split over several packages, of which one only stands for the others" {
    install_kernel binary debug
    tree=usr/lib/modules/$(release)
    mkdir -p {binary,base,modules}/"$tree" meta/usr/share/doc all
    mv binary/boot/vmlinux-* "binary/$tree/vmlinuz"
    mv binary/boot/System.map-* "base/$tree/System.map"
    mv binary/lib/modules/*/kernel "modules/$tree"
    printf '# Linux/x86 6.12.0 Kernel Configuration\nCONFIG_%s=y\n' KPROBE{_EVENTS,S_ON_FTRACE} >"base/$tree/config"
    echo text >meta/usr/share/doc/copyright
    for package in binary base modules meta debug; do make_deb $package && mv $package.deb all; done
    same_as_plain all
    same_as_plain --with all/base.deb --with all/binary.deb --with all/modules.deb --with all/debug.deb all/meta.deb
    xr 2 all/meta.deb vfs_read
    stderr_has "give linux-binary-*"
}

@test "an rpm of format 6 names its files in its header" {
    install_kernel root root
    ln root/boot/vmlinux-* root/boot/same
    ln -s same root/boot/link
    python3 "$ROOT/fixtures/images/make_rpm.py" root >kernel.rpm
    same_as_plain kernel.rpm
    xr 0 -m demo kernel.rpm 'demo_read $params'
    output_has count=
    python3 "$ROOT/fixtures/images/make_rpm.py" root 1000 >damaged.rpm
    xr 2 damaged.rpm vfs_read
    stderr_has "its files do not match its header"
}

@test "a package in a folder may be named like a kernel" {
    for name in kernel-6.1.tar kernel-6.1.tar.gz vmlinux-6.1.tgz; do
        mkdir "in-$name"
        tar -C "$K" -caf "in-$name/$name" vmlinux demo.ko
        same_as_plain "in-$name"
    done
}

@test "member names never become paths" {
    mkdir -p inner/out
    tar -cPf inner/out/evil.tar -C "$K" --transform='s,^,../../escaped/,' vmlinux demo.ko
    cd inner/out
    same_as_plain evil.tar
    assert_equal "$(cd ../.. && find . -name 'escaped*' -o -name 'vmlinux')" ""
}

@test "a program in a package keeps its path on the target" {
    mkdir -p root/usr/bin
    echo 'void _start(void) { for (;;); }' >program.c
    clang-19 --target=aarch64-linux-gnu -nostdlib -static -fuse-ld=lld -Wl,--build-id program.c -o root/usr/bin/one
    tar -C root -cf one.tar .
    xr 0 one.tar _start
    output_has " /usr/bin/one:"
    other_build root/usr/bin/one root/usr/bin/two
    tar -C root -cf two.tar .
    xr 2 two.tar _start
    stderr_has "2 programs or libraries"
    xr 0 --target-path /usr/bin/two two.tar _start
    output_has " /usr/bin/two:"
    xr 2 --with "$K/demo.ko" root/usr/bin/one _start
    stderr_has "this belongs to a kernel, but root/usr/bin/one is a user program"
}
