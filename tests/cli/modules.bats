# Trees and packages of modules: all are searched in full, however many there are.
# shellcheck disable=SC2016  # $params is a spec's word
load helper

K=$FIXTURES/x86_64
objcopy() { llvm-objcopy-19 "$@"; }

# many_modules FOLDER: m000 to m039, each with functions of its own. Every third has inlined `demo_account`.
many_modules() {
    mkdir -p "$1"
    python3 - "$K/demo.ko" "$1" <<'END'
import pathlib, sys
data = pathlib.Path(sys.argv[1]).read_bytes()
for number in range(40):
    name = b"m%03d" % number
    module = data.replace(b"demo", name).replace(name + b".c", b"demo.c" if number % 3 == 0 else name + b".c")
    if number % 3 == 0:
        module = module.replace(name + b"_account", b"demo_account")
    pathlib.Path(sys.argv[2], f"m{number:03}.ko").write_bytes(module)
END
}

# one_by_one FOLDER SPEC: the places that the spec has when each module is the only file.
one_by_one() {
    for module in "$1"/*.ko; do "$XRESOLVE" --force "$module" "$2" 2>/dev/null || true; done | cut -d' ' -f2-
}

places() { cut -d' ' -f2- <<<"$output"; }

# compile NAME OPTION...: a module from standard input, by gcc, which keeps short names in .debug_info itself.
compile() {
    (echo "#include \"kernel.h\"
        MODULE(\"$1\");" && cat) >"$1.c"
    x86_64-linux-gnu-gcc -O2 -g -fno-pic -mcmodel=kernel -I"$ROOT/fixtures/kernel" "${@:2}" -c "$1.c" -o "$1.ko"
}

@test "inlined functions, lines and globs are found in every module of a tree, a package or a sysroot" {
    line=$(grep -n 'demo_total += amount' "$ROOT/fixtures/kernel/demo.c" | cut -d: -f1)
    release=$("$XRESOLVE" info --format json "$K/vmlinux" | jq -r .release)
    tree=root/lib/modules/$release
    many_modules "$tree"
    tar -c root | xz -0 --block-size=20000 >package
    for spec in demo_account 'demo_acc*' '*mo_acc[o]unt' demo_account:2 "kernel/demo.c:$line"; do
        want=$(one_by_one "$tree" "$spec")
        assert_equal "$(cut -d: -f1 <<<"$want" | uniq | wc -l)" 14
        for target in "-j1 $tree" "-j4 $tree" package "--sysroot root $K/vmlinux"; do
            # shellcheck disable=SC2086
            xr 0 --force --allow partly-refused $target "$spec"
            assert_equal "$(places)" "$want"
        done
    done
}

@test "a long list finds what its specs find one at a time" {
    many_modules tree
    printf 'm%03d_account\n' 1 2 4 5 7 8 10 11 13 14 16 17 19 20 22 23 25 26 38 >list
    echo demo_account >>list
    want=$(while read -r spec; do "$XRESOLVE" tree "$spec" 2>/dev/null; done <list)
    xr 0 -f list tree
    assert_equal "$output" "$want"
    output_has m038:m038_read
}

@test "where, lines, funcs and near names see every module" {
    many_modules tree
    xr 0 funcs tree 'm01[12]_read'
    output_is m011_read m012_read
    xr 0 lines -s "$ROOT" tree demo_account
    output_has 'demo_total += amount'
    xr 0 lines -s "$ROOT" tree demo.c
    output_has 'demo_total += amount'
    xr 0 where tree m037_read+0
    output_has m037.c
    xr 1 where tree m037_account
    stderr_has "inlined everywhere"
    xr 1 tree m037_raed
    stderr_has m037_read
    xr 1 tree m037_total
    stderr_has "is data"
    xr 2 -m m017x tree m017_read
    stderr_has "no module named"
}

@test "a name is found wherever the DWARF keeps it" {
    mkdir tree
    for build in 'plain' 'old -gdwarf-4' 'zlib -gz=zlib' 'gnu -gz=zlib-gnu' 'unmerged -fno-merge-debug-strings' \
        'split -gsplit-dwarf' 'oldsplit -gdwarf-4 -gsplit-dwarf' stripped zstd; do
        # shellcheck disable=SC2086
        compile $build <<END
static always_inline void ab(long value) { printk("short", value); }
static always_inline void longer_name(long value) { printk("long", value); }
long ${build%% *}_entry(long value) { printk("", 0); ab(value); longer_name(value + 1); return value; }
END
    done
    objcopy --compress-debug-sections=zstd zstd.ko
    mv ./*.ko tree
    objcopy --only-keep-debug tree/stripped.ko tree/.hidden
    objcopy --strip-debug --add-gnu-debuglink=tree/.hidden tree/stripped.ko
    printf '?absent_%s\n' {1..20} >extra
    for name in ab longer_name 'a[b]' 'long*name'; do
        for list in /dev/null extra; do
            xr 0 --force -f $list tree "$name"
            assert_equal "$(places | cut -d: -f1 | xargs)" "gnu old oldsplit plain split stripped unmerged zlib zstd"
        done
    done
    for file in old plain zlib split; do
        xr 0 --force tree $file.c:4
        output_has " $file:${file}_entry+"
    done
}

@test "modules without DWARF are named in a note" {
    mkdir tree
    objcopy --strip-debug "$K/demo.ko" tree/demo.ko
    xr 0 --with tree "$K/vmlinux" vfs_read
    stderr_has "cannot be seen in the module demo"
    xr 0 --with tree --no-inlines "$K/vmlinux" vfs_read
    stderr_lacks "cannot be seen"
    xr 1 tree demo.c:12
    stderr_has "needs DWARF, and tree/demo.ko has none"
}

@test "a damaged module fails the specs that might have sites in it" {
    many_modules tree
    mkdir few
    xz tree/m017.ko
    truncate -s 100 tree/m000.ko
    objcopy --strip-all tree/m030.ko
    cp tree/m0{00,17,30}.ko* few
    for folder in few tree; do
        for spec in m017_read 'm017_rea?'; do
            xr 1 $folder "$spec"
            output_is 'p:probe/m017_read m017:m017_read+0'
            stderr_has "a module is left out: $folder/m000.ko: truncated"
            stderr_has "more sites in $folder/m000.ko, $folder/m030.ko"
        done
        xr 0 --allow missed-hits $folder m017_read
        xr 0 -m m017 $folder m017_read
        xr 2 -m m000 $folder m000_read
        stderr_has "$folder/m000.ko: truncated"
    done
    echo m017_read >list
    xr 1 check -f list tree
    output_has missed-hits
}

@test "a module's name is the one inside it, whatever its file is called" {
    for abi in x86_64 arm s390x; do
        rm -rf tree && mkdir tree
        sed 's/name=demo/nome=demo/' "$FIXTURES/$abi/demo.ko" >tree/renamed.ko
        for target in tree/renamed.ko tree '-m demo tree'; do
            # shellcheck disable=SC2086
            xr 0 $target demo_read
            output_is 'p:probe/demo_read demo:demo_read+0'
        done
        xr 2 -m renamed tree demo_read
        stderr_has 'no module named `renamed`'
    done
}

@test "a module's DWARF is read again from any block of a package" {
    many_modules "tree/$(printf 'long%.0s' {1..40})"
    xr 0 tree 'm000_read $params' 'm039_read $params'
    want=$output
    output_has '='
    tar -c tree | xz -0 --block-size=20000 >blocks
    tar -c --format=pax tree | zstd >whole
    find tree | busybox cpio -o -H newc >cpio.newc
    for package in blocks whole cpio.newc; do
        xr 0 $package 'm000_read $params' 'm039_read $params'
        assert_equal "$output" "$want"
        xr 0 -m m039 $package 'm039_read $params'
        assert_equal "$output" "${want##*$'\n'}"
    done
}

@test "an absolute link to a module is followed within its own root" {
    release=$("$XRESOLVE" info --format json "$K/vmlinux" | jq -r .release)
    install -D "$K/demo.ko" root/lib/modules/1.0/extra/demo.ko
    mkdir -p "root/lib/modules/$release/weak-updates"
    ln -s /lib/modules/1.0/extra/demo.ko "root/lib/modules/$release/weak-updates"
    for option in --with --sysroot; do
        xr 0 $option root "$K/vmlinux" demo_read
        output_is 'p:probe/demo_read demo:demo_read+0'
    done
}

@test "Android's NAME\$HASH is NAME" {
    hashed='demo_read$011dbae6b0ab133d983b63fc24e9e710'
    mkdir tree
    objcopy --strip-debug --redefine-sym "demo_read=$hashed" --add-symbol "$hashed.cfi_jt=.text:0,function" \
        "$K/demo.ko" tree/demo.ko
    for spec in demo_read 'demo_rea?'; do
        xr 0 tree "$spec"
        output_is "p:probe/demo_read demo:$hashed+0"
    done
}

# deb_of ROOT SORT_OPTION...: ROOT.deb, with small xz blocks and md5sums, and its files in the order of `sort`.
deb_of() {
    (cd "$1" && find . -type f | LC_ALL=C sort "${@:2}") >files
    (cd "$1" && cut -c3- ../files | xargs md5sum) >md5sums
    tar -cf control.tar ./md5sums
    tar -C "$1" -cT files | xz -0 --block-size=20000 >data.tar.xz
    echo 2.0 >debian-binary
    rm -f "$1.deb" && ar rc "$1.deb" debian-binary control.tar data.tar.xz
}

# damage DEB MEMBER PERCENT: spoils the checksum of the xz block that lies so far into the member.
damage() {
    python3 - "$@" <<'END'
import pathlib, subprocess, sys, tarfile
deb, member = pathlib.Path(sys.argv[1]), tarfile.open("data.tar.xz").getmember(sys.argv[2])
wanted = member.offset_data + member.size * int(sys.argv[3]) // 100
rows = [row.split() for row in subprocess.check_output(["xz", "--robot", "-lv", "data.tar.xz"], text=True).splitlines()]
block = [row for row in rows if row[0] == "block" and int(row[5]) <= wanted][-1]
data = bytearray(deb.read_bytes())
data[data.rindex(b"data.tar.xz") + 60 + int(block[4]) + int(block[6]) - 1] ^= 1
deb.write_bytes(data)
END
}

# A kernel with 40 modules, among enough other files to make a search worth while.
debug_tree() {
    many_modules "root/lib/$1"
    install -D "$K/vmlinux" root/boot/vmlinux
    for number in {100..299}; do cp "root/lib/$1/m001.ko" "root/lib/$1/a$number.so"; done
}

@test "-m finds a module in a .deb as in its tree, whatever the names and their order" {
    for folder in short "$(printf 'long%.0s' {1..30})"; do
        rm -rf root && debug_tree "$folder"
        for order in -s -r; do
            deb_of root $order
            for module in m000 m017 m039; do
                xr 0 -m $module root "${module}_read \$params"
                output_has " $module:${module}_read+0 file="
                want=$output
                xr 0 -m $module root.deb "${module}_read \$params"
                assert_equal "$output" "$want"
            done
            # The others are unpacked when they are asked for.
            xr 0 where -m m000 root.deb m020:m020_read+0
            output_has 'm020.c:'
        done
    done
}

@test "-m leaves the other modules of a .deb packed, but notices damage to its own" {
    debug_tree kernel
    deb_of root
    damage root.deb ./lib/kernel/m002.ko 50
    xr 0 -m m039 root.deb 'm039_read count'
    output_is 'p:probe/m039_read m039:m039_read+0 count=%dx:x64'
    for options in '-j1 -m m002' '-j4 -m m002' -j1 -j4; do
        # shellcheck disable=SC2086
        xr 2 $options root.deb m002_read
        stderr_has 'its xz data is damaged'
    done
}

@test "of a vmlinux in a package, its DWARF's relocations are never unpacked, and with -m its DWARF only on demand" {
    python3 -c 'import random, sys; sys.stdout.buffer.write(random.Random(1).randbytes(1 << 20))' >noise
    install -D "$K/demo.ko" root/lib/demo.ko
    mkdir root/boot
    # The cast is to a type that only the kernel's DWARF has.
    specs=('demo_read count' 'demo_read x=((struct task_struct*)file)->pid')
    xr 0 -m demo --with "$K/demo.ko" "$K/vmlinux" "${specs[@]}"
    want=$output

    objcopy --add-section .rela.debug_noise=noise "$K/vmlinux" root/boot/vmlinux
    python3 - root/boot/vmlinux <<'END'
import pathlib, struct, sys
data = bytearray(pathlib.Path(sys.argv[1]).read_bytes())
struct.pack_into("<I", data, data.rindex(struct.pack("<Q", 1 << 20)) - 28, 4)  # its sh_type becomes SHT_RELA
pathlib.Path(sys.argv[1]).write_bytes(data)
END
    deb_of root
    damage root.deb ./boot/vmlinux 70
    xr 0 -j1 root.deb "${specs[@]}"
    assert_equal "$output" "$want"

    objcopy --add-section .debug_noise=noise "$K/vmlinux" root/boot/vmlinux
    deb_of root
    xr 0 -m demo root.deb "${specs[@]}"
    assert_equal "$output" "$want"
    damage root.deb ./boot/vmlinux 70
    xr 0 -j1 -m demo root.deb "${specs[0]}"
    xr 2 -j1 -m demo root.deb "${specs[1]}"
    stderr_has 'its xz data is damaged'
}

@test "a packed vmlinux is read whole if its last 64 KiB hold only some of its section headers" {
    seq 60000 >noise
    mkdir -p root/boot
    objcopy --add-section .debug_noise=noise "$K/vmlinux" root/boot/vmlinux
    python3 - root/boot/vmlinux <<'END'
import pathlib, struct, sys
path = pathlib.Path(sys.argv[1])
data = bytearray(path.read_bytes())
(start,), (count, names) = struct.unpack_from("<Q", data, 40), struct.unpack_from("<HH", data, 60)
table = data[start:start + 64 * count]
offset, size = struct.unpack_from("<QQ", table, 64 * names + 24)
data += bytes(-len(data) % 8)
struct.pack_into("<Q", data, 40, len(data))
struct.pack_into("<Q", table, 64 * names + 24, len(data) + len(table))
path.write_bytes(data + (table + data[offset:offset + size]).ljust(3 * 64 + 65536, b"\0"))
END
    deb_of root
    xr 0 root.deb 'vfs_read count'
    output_is 'p:probe/vfs_read vfs_read+0 count=%dx:x64'
}

@test "-m finds the files of a .deb whose md5sums misname them" {
    debug_tree kernel
    deb_of root
    sed -i s/vmlinux/other/ md5sums && tar -cf control.tar ./md5sums && ar r root.deb control.tar
    xr 0 -m m017 root.deb 'm017_read x=((struct task_struct*)file)->pid'
    output_is 'p:probe/m017_read m017:m017_read+0 x=+0(%di):s32'
}

@test "a module from a package has the same values as on disk, on every ABI" {
    for folder in "$FIXTURES"/*/; do
        [[ -e $folder/demo.ko ]] || continue
        run --separate-stderr "$XRESOLVE" --force "$folder/demo.ko" 'demo_read $vars file->f_flags' demo_account
        output_has " demo:"
        want=$output
        tar -C "$folder" -cf package demo.ko
        xr "$status" --force package 'demo_read $vars file->f_flags' demo_account
        assert_equal "$output" "$want"
    done
}

@test "each of many namesakes in a module counts from the symbol below them all" {
    awk 'BEGIN { print "c0000000 T _stext\nc1000000 T _etext\nd0000000 t first\t[m]"
                 for (i = 1; i <= 3000; i++) printf "d%07x t same\t[m]\n", 16 * i }' >kallsyms
    xr 0 --arch i386 kallsyms same
    assert_equal "$(places)" "$(seq -f m:first+%g 16 16 48000)"
}

@test "of many .llvm. namesakes, those that a module has too count from _stext" {
    awk 'BEGIN { print "c0000000 T _stext"
                 for (i = 1; i <= 3000; i++) printf "c%07x t same.llvm.%d\n", 16 * i, i
                 print "c1000000 T _etext"
                 for (i = 1; i <= 3000; i += 2) printf "d%07x t same.llvm.%d\t[m]\n", 16 * i, i }' >kallsyms
    xr 0 --arch i386 kallsyms same
    assert_equal "$(places | grep -c '^m:same.llvm')" 1500
    assert_equal "$(places | grep -c '^same.llvm.*[13579]+')" 0
    assert_equal "${#lines[@]}" 4500
}

@test "long work shows its progress on a terminal, and erases it" {
    [[ -z ${XR_EMULATOR:-} ]] || skip "a preloaded library would enter the emulator, not xresolve"
    if nm "$XRESOLVE" | grep -E '__[at]san_init'; then skip "the sanitizer must be the first library"; fi
    cc -Wall -Wextra -Werror -shared -fPIC "$ROOT/tests/cli/fast_clock.c" -o fast_clock.so
    many_modules tree
    slow=(env "LD_PRELOAD=$PWD/fast_clock.so" "$XRESOLVE" -j1 tree m001_read m002_read)
    on_terminal() { python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' "$@" </dev/null; }

    output=$(on_terminal "${slow[@]}")
    output_has $'\r\e[K40 of 40 modules read'
    output_has $'\r\e[K7 of 40 modules searched'
    output_has $'1 of 2 specs resolved\r\e[Kp:probe/m001_read '
    output=$(on_terminal "${slow[@]}" -q)
    output_lacks $'\e'
    output=$("${slow[@]}" 2>&1)
    output_lacks $'\e'
}

@test "a member that a module gets from the per-CPU allocator, or gives back to it, is not followed as a plain pointer" {
    compile vendor <<'END'
struct tally { long packets; };
struct port { long id; struct { long pad; struct tally *freed; } inner; struct tally *made, *plain, *each[2]; };
struct tally *total;
struct { long pad; struct tally *late; } state;
void *__alloc_percpu(unsigned long, unsigned long), free_percpu(void *), *kmalloc(unsigned long), keeps(void *);
long opens(struct port *port)
{
	port->plain = kmalloc(8);
	port->made = __alloc_percpu(8, 8);
	return port->id;
}
void closes(struct port *port) { keeps(port->plain); free_percpu(port->inner.freed); port->id = 0; }
void starts(struct port *port) { total = __alloc_percpu(8, 8); state.late = __alloc_percpu(8, 8); free_percpu(port->each[1]); }
END
    for pointer in 'port->'{made,inner.freed,'each[1]'} total state.late; do
        xr 1 vendor.ko "opens $pointer->packets"
        stderr_has 'is a per-CPU pointer'
    done
    xr 0 vendor.ko 'opens port->plain->packets port->made'
    stderr_lacks percpu

    { sed 1,2d vendor.c && echo 'void hides(void) { keeps(__alloc_percpu(8, 8)); }'; } | compile hider
    xr 0 hider.ko 'opens port->plain->packets'
    stderr_has "if 'port->plain' is a __percpu pointer"
}
