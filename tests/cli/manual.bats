#!/usr/bin/env bats
# The manual's examples that need no real kernel; tests/kernels/test_manual.py runs the others.
# shellcheck disable=SC2016  # the pages hold shell text
load helper

K=$FIXTURES/x86_64
objcopy() { llvm-objcopy-19 "$@"; }

# put FILE PATH...: a copy at each path.
put() {
    local path
    for path in "${@:2}"; do install -D "$1" "$path"; done
}

# make_deb ROOT FILE
make_deb() {
    install -D /dev/stdin "$1/DEBIAN/control" <<<$'Package: k\nVersion: 1\nArchitecture: all\nMaintainer: k\nDescription: k'
    dpkg-deb -Zgzip --build "$1" "$2" >/dev/null
}

set_out_kernels() {
    put "$K/vmlinux" vmlinux build/vmlinux
    put "$K/demo.ko" modules/demo.ko build/demo.ko
    put "$K/System.map" System.map
    objcopy --only-keep-debug vmlinux vmlinux.debug
    put "$FIXTURES/arm/vmlinux" arm/vmlinux
    put "$FIXTURES/arm/demo.ko" arm/modules/demo.ko
    put "$FIXTURES/mips64el/System.map" mips/System.map
    PYTHONPATH=$ROOT/fixtures/images python3 -B -c 'import make_image, sys
sys.stdout.buffer.write(make_image.wrap("android", sys.stdin.buffer.read()))' <vmlinux >boot.img
    for age in old new; do
        put "$FIXTURES/check/$age/vmlinux" $age/vmlinux $age-package/boot/vmlinux
        make_deb $age-package $age.deb
    done
    put "$FIXTURES/bpf/x86_64/new/vmlinux" bpf/vmlinux
    put "$FIXTURES/bpf/x86_64/guards.o" tool.bpf.o
    ln -s "$ROOT/fixtures" fixtures
    echo vfs_read >probes.txt
    echo " vfs_read+0x5" | tee oops.txt >trace.txt
}

# As Debian ships a kernel: in two packages, and installed.
set_out_packages() {
    local modules
    modules=lib/modules/$("$XRESOLVE" info --format json "$K/vmlinux" | jq -r .release)/kernel
    mkdir -p image/{boot,"$modules"}
    objcopy --strip-debug "$K/vmlinux" image/boot/vmlinuz
    objcopy --strip-debug "$FIXTURES/manual/loop.ko" - | xz | tee loop.ko.xz >"image/$modules/loop.ko.xz"
    put "$K/vmlinux" debug/usr/lib/debug/boot/vmlinux
    put "$FIXTURES/manual/loop.ko" "debug/usr/lib/debug/$modules/loop.ko" debug/usr/lib/debug/loop.ko
    mkdir rootfs && cp -r image/* debug/* rootfs
    rm debug/usr/lib/debug/loop.ko
    make_deb image linux-image-6.1.0-50-amd64_1.deb
    make_deb debug linux-image-6.1.0-50-amd64-dbg_1.deb
}

set_out_programs() {
    objcopy --strip-debug "$FIXTURES/manual/server" server
    put "$FIXTURES/manual/server" .debug/server.debug
    put "$FIXTURES/user/x86_64/whole/libknown.so" libknown.so
    put "$FIXTURES/user/x86_64/names" names
}

@test "every example on fixtures does what the manual shows" {
    set_out_kernels
    set_out_packages
    set_out_programs
    XRESOLVE=$XRESOLVE "$ROOT/tests/run-examples" fixtures
}

# judged STATUS LINE...: running the examples of a page with these lines ends so.
judged() {
    printf '%s\n' Text '' "${@:2}" >page.md
    XRESOLVE=$XRESOLVE run "-$1" "$ROOT/tests/run-examples" fixtures page.md
}

@test "an example that is wrong, or that nothing would run, fails" {
    local mark='<!-- run on fixtures -->'
    judged 0 "$mark" '    $ seq 4' '    1' '    ...' '    4'
    judged 1 "$mark" '    $ seq 4' '    1' '    ...' '    3'
    judged 1 "$mark" '```console' '$ seq 1' '```'
    judged 1 '    xresolve --version' '    xresolve --bogus'
    output_has 'page.md:3: xresolve --bogus'
    judged 0 '<!-- run on fixtures: test "$1" = "$2" -->' '| In | Out |' '|---|---|' '| `a` | `a` |'
    judged 1 '<!-- run on fixtures: test "$1" = "$2" -->' '| In | Out |' '|---|---|' '| `a`, `b` | `a` |'
    judged 1 '    make install'
    output_has 'needs a mark'
    judged 1 '<!-- run on nowhere -->' '    xresolve --version'
    output_has 'unknown mark or place'
    judged 1 "$mark" 'Text' '' '    xresolve --version'
    output_has 'no block or table follows'
}
