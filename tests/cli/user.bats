# Programs and libraries. The expected offsets come from llvm's tools; tests/kernels/test_uprobes.py runs the lines.
# shellcheck disable=SC2016,SC2001  # $retval is xresolve's, and sed edits each of several lines
# shellcheck disable=SC2154  # bats sets $stderr
load helper
load user_helper

BUILT=$FIXTURES/user
LIBRARY=$BUILT/x86_64/whole/libknown.so
NAMES=$BUILT/x86_64/names

# note_field FILE FIELD: an address in the first SDT note.
note_field() {
    readelf -n "$1" | sed -n "s/.*$2: \(0x\w*\).*/\1/p" | head -n 1
}

# make_sysroot: the stripped library as a distribution installs it, with its debug file by build id.
make_sysroot() {
    local id
    id=$(llvm-readelf-19 -n "$LIBRARY" | sed -n 's/.*Build ID: //p')
    mkdir -p root/usr/lib/debug/.build-id/"${id:0:2}" root/opt
    llvm-objcopy-19 --strip-all-gnu "$LIBRARY" root/usr/lib/libknown.so.1.2
    cp "$BUILT/x86_64/split/libknown.so.debug" root/opt/known.debug
    ln -s /opt/known.debug "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
    ln -s /usr/lib/libknown.so.1.2 root/usr/lib/libknown.so.1
    ln -s /../../usr/lib root/lib
}

@test "places are file offsets, in programs and libraries from both linkers" {
    local toolchain file
    for toolchain in x86_64 x86_64-gnu i386 arm64 arm s390x mips64el riscv64; do
        for file in fixed:scale pie:scale libknown.so:known_add; do
            xr 0 --target-path /bin/a-b.so "$BUILT/$toolchain/whole/${file%:*}" "${file#*:}"
            output_is "p:probe_a/${file#*:} /bin/a-b.so:$(offset_of "$BUILT/$toolchain/whole/${file%:*}" "${file#*:}")"
        done
    done
}

@test "a stripped or prelinked library gives the lines of the whole one" {
    local folder form want status_wanted
    local specs=('' 'known_add%return $retval' weigh known_version@KNOWN_1 %sdt_known:request)
    for folder in "$BUILT"/*/whole; do
        specs[0]='enqueue request->id secret'
        [[ $folder != */s390x/* ]] || specs[0]='enqueue request->id' # its globals need @+N
        status_wanted=0
        [[ $folder != */riscv64/* ]] || status_wanted=1 # known_version is one compressed return
        xr "$status_wanted" --strict --target-path /lib/l.so "$folder/libknown.so" "${specs[@]}"
        want=$output
        ((${#lines[@]} >= ${#specs[@]}))
        for form in split prelinked; do
            xr "$status_wanted" --strict --target-path /lib/l.so "$folder/../$form/libknown.so" "${specs[@]}"
            assert_equal "$output" "$want"
        done
    done
}

@test "vars, lines and where work on a whole, a stripped and a prelinked library" {
    local form
    for form in whole split prelinked; do
        xr 0 vars "$BUILT/x86_64/$form/libknown.so" known_add
        output_matches 'long.*left'
        output_matches 'long.*right'
        xr 0 lines -s "$ROOT" "$BUILT/x86_64/$form/libknown.so" known_add
        output_has 'return left + right + known_counter;'
        xr 0 where "$BUILT/x86_64/$form/libknown.so" enqueue+0
        output_has library.c:
    done
}

@test "ppc64le probes sit at the local entry, and ppc64 ones at the code behind the descriptor" {
    local library=$BUILT/ppc64le/whole/libknown.so address
    xr 0 --target-path /l "$library" enqueue
    output_is "p:probe_l/enqueue /l:$(($(offset_of "$library" enqueue) + 8))"
    xr 1 lint --target-path /l "$library" - <<<"p:a /l:$(offset_of "$library" enqueue)"
    output_has "1 unsafe global-entry"

    library=$BUILT/ppc64/whole/libknown.so
    address=$(powerpc64-linux-gnu-nm --synthetic "$library" | awk '$3 == ".known_add" { print "0x" $1 }')
    cp "$BUILT/ppc64/split/libknown.so" .
    xr 0 --target-path /l libknown.so known_add
    output_is "p:probe_l/known_add /l:$(file_offset "$library" "$address")"
}

@test "unoptimised code is probed past its prologue only when variables are wanted" {
    local program=$BUILT/x86_64/whole/fixed body
    xr 0 "$program" unoptimised 'raw=unoptimised %di'
    offsets_are "$program" unoptimised unoptimised
    body=$(llvm-dwarfdump-19 --debug-line "$BUILT/x86_64/unoptimised.o" | awk '/^0x.*prologue_end/ { print $1; exit }')
    xr 0 --target-path /p "$program" 'unoptimised small'
    output_has "/p:$(($(offset_of "$program" unoptimised) + body)) small=-"
}

@test "a prologue that ends at the head of a loop is not skipped" {
    xr 0 "$BUILT/x86_64-gnu/whole/fixed" 'starts_with_loop turns'
    offsets_are "$BUILT/x86_64-gnu/whole/fixed" starts_with_loop
    output_has 'turns=%di:s32'
}

@test "a probe does not move to where only some calls arrive" {
    local parameters
    for parameters in void 'int unused'; do
        printf '%s\n' 'static volatile int on; int work(void);' "void early($parameters) { if (on) {" \
            'on = work() + work(); } }' >early.c
        x86_64-linux-gnu-gcc -m32 -O2 -g -gno-record-gcc-switches -gno-column-info -fno-pic -no-pie -nostdlib \
            -Wl,-e,early,--unresolved-symbols=ignore-all early.c -o early
        xr 0 early 'early on'
        offsets_are early early
    done
}

@test "an unoptimised variadic function, whose prologue branches, has its named parameters" {
    echo 'int sum(int count, ...) { __builtin_va_list all; __builtin_va_start(all, count); return count; }' |
        x86_64-linux-gnu-gcc -g -nostdlib -shared -fPIC -xc - -o sum.so
    xr 0 sum.so 'sum count'
    offsets_are sum.so sum
    output_has 'count=%di:s32'
}

@test "a static is read at its distance from the probe, and an exported variable through the GOT" {
    local probe slot
    probe=$(address_of "$LIBRARY" known_add)
    slot=0x$(llvm-readelf-19 -r "$LIBRARY" | awk '/GLOB_DAT.*known_counter/ { print $1 }')
    xr 0 "$LIBRARY" 'known_add secret known_counter'
    output_has " secret=+$(($(address_of "$LIBRARY" secret) - probe))(%ip):s32"
    output_has " known_counter=+0(+$((slot - probe))(%ip)):s32"
    assert_equal "$(grep -v 'leave no trace' <<<"$stderr")" ''
    xr 0 "$BUILT/x86_64/whole/fixed" 'scale%return program_total'
    output_has " program_total=@$(printf %#x "$(address_of "$BUILT/x86_64/whole/fixed" program_total)"):s64"
}

@test "with no program counter to go by, a global is refused, since some kernels misread a file offset" {
    local library=$BUILT/s390x/whole/libknown.so
    xr 1 "$library" 'known_add secret'
    output_is
    stderr_has "add the offset of @+N twice"
    stderr_has "write @+$(($(offset_of "$library" secret) / 2)) for"
    xr 1 --force "$library" 'known_add secret'
    output_has " secret=@+$(offset_of "$library" secret):s32"
}

@test "a file offset that the user writes is undecided, for --strict, check and lint" {
    local spec='known_add raw=+0(@+8)'
    xr 1 --strict "$LIBRARY" "$spec"
    xr 1 lint --strict "$LIBRARY" - <<<"$output"
    output_has "1 unknown kernel-version"
    xr 0 check -f - "$LIBRARY" <<<"$spec"
    output_matches '^unverified.*add the offset of @\+N twice'
    xr 1 check --strict -f - "$LIBRARY" <<<"$spec"
}

@test "a library with no section headers gives the lines of the whole one, from its debug file" {
    local folder want
    local specs=('known_add left secret' enqueue%return known_version@KNOWN_1 %sdt_known:request)
    for folder in "$BUILT"/*/whole; do
        [[ $folder != */s390x/* ]] || continue # its globals need @+N
        xr 0 --target-path /l "$folder/libknown.so" "${specs[@]}"
        want=$output
        llvm-objcopy-19 --strip-sections "$folder/libknown.so" bare.so
        xr 0 --target-path /l --with "$folder/../split/libknown.so.debug" bare.so "${specs[@]}"
        assert_equal "$output" "$want"
    done
    xr 1 bare.so known_add
    stderr_has "has no section headers"
}

@test "a stripped library has its exports, and says what the rest needs" {
    cp "$BUILT/x86_64/split/libknown.so" .
    xr 1 libknown.so known_add enqueue
    offsets_are "$LIBRARY" known_add
    stderr_has "the file is stripped"
    xr 1 libknown.so known_add+4000
    stderr_has "past the end"
    xr 0 libknown.so "$(address_of "$LIBRARY" enqueue)"
    offsets_are "$LIBRARY" enqueue
    stderr_has "no symbol of libknown.so covers"
}

@test "an imported function is looked for in its library" {
    xr 1 "$BUILT/x86_64/whole/pie" known_add
    stderr_has "only imports 'known_add'"
}

@test "MiniDebugInfo names what a stripped library does not export" {
    llvm-objcopy-19 --only-keep-debug "$LIBRARY" mini
    llvm-objcopy-19 --strip-all-gnu --keep-symbol=enqueue mini
    xz mini
    llvm-objcopy-19 --strip-all-gnu --add-section .gnu_debugdata=mini.xz "$LIBRARY" libknown.so
    xr 0 libknown.so enqueue known_add
    offsets_are "$LIBRARY" enqueue known_add

    head -c 100 mini.xz >cut.xz
    llvm-objcopy-19 --update-section .gnu_debugdata=cut.xz libknown.so
    xr 2 libknown.so enqueue
    stderr_has "libknown.so(.gnu_debugdata)"
}

@test "paths and symlinks stay inside the sysroot" {
    local typed
    make_sysroot
    for typed in /lib/libknown.so.1 root/lib/libknown.so.1 "$PWD/root/usr/lib/libknown.so.1"; do
        xr 0 --sysroot root/ "$typed" 'enqueue request->id'
        output_is "p:probe_libknown/enqueue /usr/lib/libknown.so.1.2:$(offset_of "$LIBRARY" enqueue) id=+0(%di):s32"
    done
    xr 0 --sysroot root "$LIBRARY" known_add
    stderr_has "is not in the sysroot"
    ln -s "$LIBRARY" root/outside.so
    xr 2 --sysroot root root/outside.so known_add
    ln -s /loop root/loop
    xr 2 --sysroot root root/loop known_add
}

@test "types that dwz moved to a shared file are found inside the sysroot" {
    mkdir -p root/usr/lib/debug/.dwz root/bin
    cp "$BUILT"/x86_64-gnu/whole/libknown.so root/bin/one.so
    cp root/bin/one.so root/bin/two.so
    dwz -m root/usr/lib/debug/.dwz/common -M /usr/lib/debug/.dwz/common root/bin/{one,two}.so
    xr 0 --sysroot root /bin/one.so 'known_submit request->priority'
    output_has ' priority=+4(%di):s16'
}

@test "a debug file alone asks for its binary, whose build id must match" {
    local debug=$BUILT/x86_64/split/libknown.so.debug
    xr 1 --force "$debug" known_add
    output_is
    stderr_has "give the binary (build id $(llvm-readelf-19 -n "$LIBRARY" | sed -n 's/.*Build ID: //p'))"
    xr 0 vars "$debug" known_add
    output_has right
    xr 2 --with "$debug" "$BUILT/x86_64/split/pie" scale
    stderr_has "build id"
}

@test "a path that the kernel's grammar cannot hold is refused" {
    local name
    for name in 'a b' 'a#b' $'a\nb' 'à'; do
        cp "$LIBRARY" "$name"
        xr 1 --force "$name" known_add
        output_is
        stderr_has "--target-path"
        xr 0 --target-path /lib/a:b "$name" known_add
    done
    xr 1 --target-path libknown.so "$LIBRARY" known_add
    stderr_has "not absolute"
    xz -c "$LIBRARY" >libknown.so.xz
    xr 1 libknown.so.xz known_add
    stderr_has "--target-path"
}

@test "a plain name is the default version, and an explicit one works" {
    local library
    cp "$BUILT/x86_64/split/libknown.so" .
    for library in "$LIBRARY" libknown.so; do
        xr 0 "$library" known_version
        offsets_are "$LIBRARY" version_2
        stderr_has "older programs call known_version@KNOWN_1"
        xr 0 "$library" known_version@KNOWN_1 known_version@@KNOWN_2 known_add@KNOWN_1
        offsets_are "$LIBRARY" version_1 version_2 known_add
        xr 1 "$library" known_version@KNOWN_3
        stderr_has "known_version@@KNOWN_2"
        xr 1 "$library" known_version@@KNOWN_1
    done
    xr 0 "$LIBRARY" known_version@library.c known_add@library.c
    offsets_are "$LIBRARY" version_2 known_add
}

@test "a marker has its arguments and its semaphore" {
    local library=$BUILT/x86_64-gnu/whole/libknown.so place
    place=/l:$(file_offset "$library" "$(note_field "$library" Location)")
    place+="($(offset_of "$library" known_request_semaphore))"
    xr 0 --target-path /l "$library" %sdt_known:request
    output_matches '^p:sdt_known/request [^ ]* arg1=[^ ]*:s32 arg2=[^ ]*:s16 arg3=[^ ]*:u64 arg4=\\-9:s32$'
    output_has " $place "
    stderr_is_empty
    xr 0 --target-path /l "$library" 'sdt_*:req* last=arg4'
    output_is "p:sdt_known/request $place last=\\-9:s32"
    xr 1 "$library" %sdt_known:reqest
    stderr_has "%sdt_known:request"
    xr 1 "$NAMES" %sdt_known:request
    stderr_has "has no SDT markers"
    xr 1 "$library" %sdt_known:request%return
    stderr_has "no return to probe"
}

@test "a semaphore on a page that lld maps twice is refused" {
    xr 1 "$BUILT/x86_64/shared-page.so" %sdt_known:request
    output_is
    stderr_has "-z separate-loadable-segments"
}

@test "funcs lists markers, versions and demangled names, and each resolves" {
    xr 0 funcs "$LIBRARY"
    output_is %sdt_known:request enqueue known_add known_submit known_version known_version@KNOWN_1 version_1 version_2
    xr 0 -f - "$LIBRARY" <<<"$output"
    xr 0 funcs "$NAMES" '*::*'
    output_is File::open geo::Circle::area 'geo::Circle::operator<' geo::area 'geo::twice<int>' 'geo::twice<long>' \
        shop::cart::clear shop::cart::total
    xr 0 -f - "$NAMES" <<<"$output"
}

@test "C++ and Rust names, with DWARF and without" {
    local program spec symbols
    llvm-objcopy-19 --strip-debug "$NAMES" names
    for program in "$NAMES" names; do
        while IFS='|' read -r spec symbols; do
            xr 0 "$program" "$spec"
            # shellcheck disable=SC2086
            offsets_are "$NAMES" $symbols
        done <<'ROWS'
_ZN3geo4areaEi|_ZN3geo4areaEi
geo::area|_ZN3geo4areaEi _ZN3geo4areaEiPKc
geo::area(int)|_ZN3geo4areaEi
geo::area(int, char const*)|_ZN3geo4areaEiPKc
area|_ZN3geo4areaEi _ZN3geo4areaEiPKc _ZNK3geo6Circle4areaEv
Circle::area|_ZNK3geo6Circle4areaEv
geo::Circle::*|_ZNK3geo6Circle4areaEv _ZNK3geo6CircleltERKS0_
geo::twice|_ZN3geo5twiceIiEET_S1_ _ZN3geo5twiceIlEET_S1_
geo::twice<long>|_ZN3geo5twiceIlEET_S1_
shop::cart::total|_ZN4shop4cart5total17h0123456789abcdefE
open|open
File::open|_ZN4File4openEi
cart::clear|_RNvNtCs1234_4shop4cart5clear
ROWS
        xr 1 "$program" 'geo::area(char)'
        stderr_has "geo::area(int, char const*)"
        xr 1 "$program" geo::aera
        stderr_has "near names: geo::area"
    done
}

# library_with SYMBOL...: named.so, with one function for each.
library_with() {
    local symbol
    for symbol; do
        printf '.globl "%s"; .type "%s", @function; "%s": nop; ret; .size "%s", 2\n' "$symbol"{,,,}
    done | clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -nostdlib -shared -x assembler - -o named.so
}

@test "each overload that a note offers can be typed, and means that one alone" {
    library_with _ZN1a1fEv _ZNK1a1fEv _ZNK1a1gEv
    xr 0 named.so a::f
    stderr_has 'a::f(), "a::f() const"; write one'
    xr 0 named.so 'a::f()' 'f()' 'a::g()'
    offsets_are named.so _ZN1a1fEv _ZN1a1fEv _ZNK1a1gEv
    xr 0 named.so '"a::f() const"'
    offsets_are named.so _ZNK1a1fEv
}

@test "a Rust method is found by its type, in both mangling schemes" {
    # <shop::Cart>::total, <shop::Cart as shop::Sum>::total and <shop::Cart as shop::Show>::show
    local own=_RNvMCs1_4shopNtCs1_4shop4Cart5total by_trait=_RNvXCs1_4shopNtCs1_4shop4CartNtCs1_4shop3Sum5total
    local legacy='_ZN41_$LT$shop..Cart$u20$as$u20$shop..Show$GT$4show17h0123456789abcdefE'
    library_with "$own" "$by_trait" "$legacy"
    xr 0 named.so shop::Cart::total Cart::show
    offsets_are named.so "$own" "$legacy"
    xr 0 named.so Cart::total
    offsets_are named.so "$own" "$by_trait"
    xr 0 named.so shop::Cart::total%return
    output_matches "^p:.*:$(($(offset_of named.so "$own") + 1))$"
}

@test "return probes heed what the C library does with return addresses" {
    library_with _start __restore_rt dlsym start restore
    xr 1 named.so _start%return __restore_rt%return
    output_is
    xr 0 named.so dlsym%return
    output_matches "^p:.*:$(($(offset_of named.so dlsym) + 1))$"
    xr 1 lint named.so - <<<"r:a /named.so:$(offset_of named.so dlsym)"
    output_has RTLD_NEXT
    xr 0 --no-inlines named.so start%return restore%return dlsym
    stderr_is_empty
}

@test "C++ functions take arguments and lines, and are found where they are inlined" {
    xr 0 "$NAMES" 'geo::Circle::area this->radius' 'geo::area(int):2 side'
    output_matches '^p:probe_names/geo_Circle_area [^ ]* radius=\+0\(%di\):s32$'
    output_matches '^p:probe_names/geo_area_L2 [^ ]* side=%di:s32$'
    xr 0 "$NAMES" geo::touch
    assert_equal "${#lines[@]}" 1
    xr 0 "$NAMES" touch
    assert_equal "${#lines[@]}" 3
    xr 1 "$NAMES" geo::touch%return
    stderr_has inlined
    xr 0 vars "$NAMES" 'geo::area(int)'
    output_has side
    xr 0 lines -s "$ROOT" "$NAMES" geo::Circle::area
    output_has '3 * radius * radius'
    xr 0 "$BUILT/ppc64/names" 'geo::Circle::area this->radius'
    output_has 'radius=+0(%gpr3):s32'
}

@test "an internal C++ function, which gcc gives no linkage name, is found by its scopes" {
    xr 0 "$BUILT/x86_64-gnu/names" 'inner::touch mark'
    output_matches '^p:probe_names/inner_touch [^ ]* mark=\\6:s32$'
    assert_equal "${#lines[@]}" 1
}

@test "a C function and its C++ overload mean the same with DWARF and without" {
    local compiler debug
    printf '%s\n' 'extern "C" int pick() { return 1; }' 'int pick(int value) { return value + 2; }' >pick.cc
    for compiler in x86_64-linux-gnu-g++ 'clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19'; do
        for debug in -g -g0; do
            $compiler "$debug" -O1 -nostdlib -shared -fPIC pick.cc -o pick.so
            xr 0 pick.so pick
            offsets_are pick.so pick
            stderr_has '::pick adds'
            xr 0 pick.so ::pick
            offsets_are pick.so pick _Z4picki
            xr 0 pick.so 'pick(int)'
            offsets_are pick.so _Z4picki
        done
    done
}

@test "an ifunc is refused, with its implementations" {
    local abi
    for abi in x86_64 ppc64; do
        xr 1 "$BUILT/$abi/hazards.so" pick
        output_is
        stderr_has "ifunc"
        stderr_has "pick_narrow, pick_wide"
        xr 0 "$BUILT/$abi/hazards.so" 'pick*'
        assert_equal "${#lines[@]}" 2
    done
}

@test "Thumb code is refused, with symbols or without" {
    xr 1 "$BUILT/arm/thumb.so" known_add
    stderr_has "Thumb"
    llvm-objcopy-19 --strip-all-gnu --remove-section .dynsym --allow-broken-links "$BUILT/arm/thumb.so" thumb.so
    xr 1 thumb.so %sdt_known:request
    stderr_has "Thumb"
}

@test "a return probe is refused on setjmp" {
    xr 1 "$BUILT/x86_64/hazards.so" _setjmp%return
    stderr_has "saves its return address"
}

@test "a uprobe on data inside an Arm function is refused" {
    xr 1 "$BUILT/arm/hazards.so" pooled+4
    output_is
    stderr_has "pooled+4 is data"
    xr 0 "$BUILT/arm/hazards.so" pooled+8
}

@test "lint judges the places of uprobe lines" {
    local library=$BUILT/x86_64/hazards.so start
    start=$(offset_of "$library" locked)
    xr 1 lint --target-path /l "$library" - <<LINES
p:a /l:$start
p:b /l:$((start + 1))
p:c /l:$((start + 5))
r:d /l:$((start + 8))
p:e /l:0
p:f /l:$(offset_of "$library" pick)
p:g /l:$(offset_of "$library" _setjmp)(2)
p:h /other:$start
p:i /l:99999999
LINES
    assert_equal "$(cut -d' ' -f1-3 <<<"$output")" "$(printf '%s\n' '1 accept -' '2 unsafe mid-instruction' \
        '3 unsafe bad-instruction' '4 unsafe not-entry' '5 unsafe not-text' '6 unsafe ifunc' \
        '7 unsafe bad-semaphore' '8 unknown other-file' '9 unsafe not-text')"
}

@test "lint takes our own lines, and wants a marker's semaphore" {
    make_sysroot
    xr 0 --sysroot root /lib/libknown.so.1 'known_add left secret' enqueue%return %sdt_known:request
    local printed=${output//\/usr\/lib\/libknown.so.1.2/\/lib\/libknown.so.1}
    xr 0 lint --strict --sysroot root /lib/libknown.so.1 - <<<"$printed"
    xr 1 lint --sysroot root /lib/libknown.so.1 - < <(sed 's/([0-9]*) / /' <<<"$printed")
    output_has "3 unsafe no-semaphore"
}

@test "check compares builds of a library" {
    printf '%s\n' 'known_add left' %sdt_known:request 'enqueue request->name' >list
    xr 0 check -f list "$BUILT"/{x86_64,ppc64,s390x}/split/libknown.so
    xr 0 check -f list --baseline "$LIBRARY" "$BUILT/x86_64/prelinked/libknown.so"
    xr 1 check -f list "$BUILT/arm/thumb.so" "$NAMES"
    output_matches '^refused.*known_add'
    output_matches '^missing.*%sdt_known:request'
}
