#!/usr/bin/env bats
# Finding, checking and reading the files that hold DWARF.
load helper

WHOLE=$FIXTURES/source/gcc-5/vmlinux
SPECS=(everywhere 'plain:2 value' split)

# Leaves vmlinux without DWARF, and kept/debug with it. Sets $want and $id.
split_kernel() {
    mkdir -p kept
    llvm-objcopy-19 --only-keep-debug "$WHOLE" kept/debug
    llvm-objcopy-19 --strip-debug "$WHOLE" vmlinux
    id=$(llvm-readelf-19 -n "$WHOLE" | sed -n 's/.*Build ID: //p')
    want=$("$XRESOLVE" "$WHOLE" "${SPECS[@]}")
}

# same_lines ARGS...
same_lines() {
    xr 0 "$@" "${SPECS[@]}"
    assert_equal "$output" "$want"
}

@test "compressed sections read like plain ones" {
    split_kernel
    for format in zlib zstd; do
        llvm-objcopy-19 --compress-debug-sections=$format "$WHOLE" packed
        same_lines packed
    done
    x86_64-linux-gnu-objcopy --compress-debug-sections=zlib-gnu "$WHOLE" packed
    same_lines packed
}

@test "a big-endian module is inflated before it is relocated" {
    xr 0 --cmdline rcutree.use_softirq=0 "$FIXTURES/mips64/demo.ko" demo_account
    want=$output
    llvm-objcopy-19 --compress-debug-sections=zstd "$FIXTURES/mips64/demo.ko" demo.ko
    xr 0 --cmdline rcutree.use_softirq=0 demo.ko demo_account
    output_is "$want"
}

@test "a debug file is given outright" {
    split_kernel
    same_lines vmlinux --with kept/debug
}

@test "a debug file is found in each layout of --debug-dir" {
    split_kernel
    by_id=.build-id/${id:0:2}/${id:2}
    for path in "$by_id.debug" "usr/lib/debug/$by_id.debug" "$by_id/debug" "$by_id/elf" "$id/debuginfo" \
        boot/vmlinux-6.12.0-fixture lib/modules/6.12.0-fixture/vmlinux vmlinux.debug; do
        rm -rf dir
        install -D kept/debug "dir/$path"
        same_lines vmlinux --debug-dir dir
    done
}

@test "a --debug-dir that is no folder is an error, unless another has the file" {
    split_kernel
    xr 2 vmlinux --debug-dir mistyped plain
    stderr_has "--debug-dir mistyped is not a folder"
    install -D kept/debug dir/vmlinux
    same_lines vmlinux --debug-dir mistyped --debug-dir dir
    xr 2 vmlinux --debug-dir kept/debug plain
    stderr_has "--debug-dir kept/debug is not a folder; give a debug file itself with --with"
}

@test "an absolute link stays inside the sysroot, and the file found is a dependency" {
    split_kernel
    install -D kept/debug root/opt/kernel.debug
    mkdir -p "root/usr/lib/debug/.build-id/${id:0:2}"
    ln -s /opt/kernel.debug "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
    same_lines vmlinux --sysroot root
    xr 0 vmlinux --sysroot root -o out --depfile out.d everywhere
    grep -q root/opt/kernel.debug out.d
}

@test "a debuglink is followed, also for a file without symbols" {
    split_kernel
    install -D kept/debug .debug/linked.dbg
    llvm-objcopy-19 --strip-all --add-gnu-debuglink=.debug/linked.dbg "$WHOLE" vmlinux
    same_lines vmlinux
}

@test "a compressed module finds its debug file by its path" {
    module=lib/modules/6.12.0-fixture/kernel/demo.ko
    xr 0 --allow unrecorded "$FIXTURES/riscv64/demo.ko" demo_account
    want=$output
    mkdir -p "root/${module%/*}" "root/usr/lib/debug/${module%/*}"
    llvm-objcopy-19 --only-keep-debug "$FIXTURES/riscv64/demo.ko" "root/usr/lib/debug/$module"
    llvm-objcopy-19 --strip-debug "$FIXTURES/riscv64/demo.ko" "root/$module"
    xz "root/$module"
    xr 0 --allow unrecorded --sysroot root "root/$module.xz" demo_account
    output_is "$want"
}

@test "a debug file from another build is never used" {
    split_kernel
    install -D "$FIXTURES/source/gcc-4/vmlinux" "dir/.build-id/${id:0:2}/${id:2}.debug"
    xr 2 vmlinux --debug-dir dir everywhere
    output_is
    stderr_has ".debug: this debug file is from another build than vmlinux, as its build id differs"
    install -D kept/debug right/vmlinux
    same_lines vmlinux --debug-dir dir --debug-dir right
    xr 2 vmlinux --with "$FIXTURES/source/gcc-4/vmlinux" everywhere
}

@test "without a build id, the debuglink's checksum decides" {
    split_kernel
    llvm-objcopy-19 --strip-debug --remove-section='.note*' --add-gnu-debuglink=kept/debug "$WHOLE" vmlinux
    same_lines vmlinux --debug-dir kept
    echo >>kept/debug
    xr 2 vmlinux --debug-dir kept everywhere
    stderr_has "checksum differs"
}

@test "a dwz file is found in the sysroot, and one that is missing or stale is an error" {
    split_kernel
    common=/usr/lib/debug/.dwz/xresolve-fixture.debug
    mkdir -p "root${common%/*}"
    cp "$WHOLE" one
    cp "$WHOLE" two
    dwz -m "root$common" -M "$common" one two
    same_lines one --sysroot root
    xr 2 one everywhere
    stderr_has "$common, which was not found"
    cp "$WHOLE" "root$common"
    xr 2 one --sysroot root everywhere
    stderr_has "another build"
}

@test "the format of dwz --dwarf-5 gives the same lines, and its file must be of that build" {
    split_kernel
    cp "$WHOLE" one
    cp "$WHOLE" two
    dwz --dwarf-5 -m common one two
    llvm-dwarfdump-19 --debug-abbrev one | grep -q DW_FORM_ref_sup4
    same_lines one
    mv common kept
    xr 2 one everywhere
    stderr_has "common, which was not found"
    cp "$WHOLE" common
    xr 2 one everywhere
    stderr_has "another build"
}

@test "split DWARF is found after the build folder has moved, and stale files are refused" {
    mkdir built
    printf '%s\n' 'static inline __attribute__((always_inline)) int inner(volatile int *p) { return *p + 1; }' \
        'int outer(volatile int *p) { return inner(p) * 3; }' >built/a.c
    for compiler in 'x86_64-linux-gnu-gcc -gdwarf-4' x86_64-linux-gnu-gcc 'clang-19 --target=x86_64-linux-gnu'; do
        (cd built && $compiler -O2 -g -gsplit-dwarf -fPIC -c a.c && ld.lld-19 -shared a.o -o ../a.so)
        xr 0 a.so 'inner p'
        want=$output
        mv built moved
        xr 1 a.so inner
        stderr_has "were not found"
        xr 0 a.so --debug-dir moved 'inner p'
        output_is "$want"
        (cd moved && $compiler -O1 -Douter=other -g -gsplit-dwarf -c a.c)
        xr 1 a.so --debug-dir moved inner
        stderr_has "another build"
        mv moved built
    done
}

@test "damaged DWARF is an error that names the section, and never a crash" {
    python3 - "$XRESOLVE" "$WHOLE" <<'END'
import random, re, subprocess, sys
xresolve, whole = sys.argv[1:]
headers = subprocess.check_output(["llvm-readelf-19", "-SW", whole], text=True)
sections = re.findall(r"\] \.debug_(?:info|abbrev|line|rnglists|aranges) +\w+ +\w+ (\w+) (\w+)", headers)
rng, named = random.Random(1), 0
for _ in range(120):
    data = bytearray(open(whole, "rb").read())
    offset, size = (int(word, 16) for word in rng.choice(sections))
    for _ in range(6):
        data[offset + rng.randrange(size)] = rng.choice([0, 1, 0x80, 0xFF, rng.randrange(256)])
    open("damaged", "wb").write(data)
    run = subprocess.run([xresolve, "damaged", "*e*", "plain:2", "shared.h:13", "plain+5"], capture_output=True)
    assert run.returncode in (0, 1, 2) and b"Sanitizer" not in run.stderr, run
    named += b"DWARF is damaged at offset" in run.stderr
assert named > 10
END
}

@test "a table of names without its last NUL is not read past its end" {
    llvm-objcopy-19 --dump-section .debug_str=names "$FIXTURES/x86_64/demo.ko" /dev/null
    tr '\0' x <names >endless
    llvm-objcopy-19 --update-section .debug_str=endless "$FIXTURES/x86_64/demo.ko" demo.ko
    xr 0 vars demo.ko demo_read+0
    # libdw 0.192 drops a string that has no end.
    output_matches "($(tail -c 20 endless)|No matched variables\))\$"
}

@test "stray bytes after the last table of a section do not hang the search" {
    xr 0 "$WHOLE" plain:2 shared.h:13
    local want=$output
    for section in .debug_aranges .debug_line; do
        llvm-objcopy-19 --dump-section $section=tables "$WHOLE" /dev/null
        printf '\1\0' >>tables
        llvm-objcopy-19 --update-section $section=tables "$WHOLE" vmlinux
        xr 0 vmlinux plain:2 shared.h:13
        output_is "$want"
    done
}

@test "without a build id, a debug file that is given must have the debuglink's checksum, or gets a note" {
    for member in first second; do
        echo "struct pair { int key, first, second; }; int reads(struct pair *pair) { return pair->$member; }" >pair.c
        x86_64-linux-gnu-gcc -g -O2 -shared -nostdlib -Wl,--build-id=none pair.c -o $member.so
        llvm-objcopy-19 --only-keep-debug $member.so $member.debug
    done
    llvm-objcopy-19 --strip-debug first.so bare.so
    xr 0 bare.so --with first.debug reads
    stderr_has 'no build id shows'
    llvm-objcopy-19 --add-gnu-debuglink=first.debug bare.so linked.so
    xr 0 linked.so --with first.debug reads
    stderr_lacks 'no build id shows'
    xr 2 linked.so --with second.debug reads
    stderr_has 'its checksum differs'
}
