# A spec means one function, or each of one name, and no other. The counts are those of the sources; QEMU gives the hits.
# shellcheck disable=SC2154  # bats sets $stderr
load helper

GCC=(x86_64-linux-gnu-g++ -g -O2 -no-pie)
CLANG=(clang++-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -g -O2 -no-pie)
SOURCE=$ROOT/fixtures/hits/identities.cc

# build COMMAND...: makes ./program, and logs the address of each instruction that it runs.
build() {
    [[ $(uname -m) == x86_64 ]] || skip 'the programs need an x86-64 machine'
    "$@" -o program
    qemu-x86_64 -singlestep -d exec,nochain -dfilter 0x200000+0x600000 -D log ./program
    sed -n 's|^[^/]*/0*\([0-9a-f]*\)/.*|0x\1|p' log >executed
}

# hits_are COUNT SPEC
hits_are() {
    xr 0 program "$2"
    xr 0 --format json program "$2"
    jq -r '.specs[].sites[] | select(.definition) | .address' <<<"$output" >probed
    assert_equal "$2: $(grep -cxFf probed executed)" "$2: $1"
}

# line_of TEXT
line_of() {
    echo "identities.cc:$(grep -nF -m1 "$1" "$SOURCE" | cut -d: -f1)"
}

@test "each instance of a template has its own calls, and a plain namesake hides none" {
    for compiler in "${GCC[*]}" "${CLANG[*]}"; do
        # shellcheck disable=SC2086  # several words
        build $compiler "$SOURCE"
        hits_are 1 'put<int>'
        hits_are 2 'put<long>'
        hits_are 4 put
        hits_are 3 "$(line_of 'INLINED void put')"
        xr 1 program put%return
        stderr_has partly-inlined
    done
}

@test "an instance that calls another is a call of its own, and has its own lines" {
    build "${GCC[@]}" "$SOURCE"
    hits_are 3 "$(line_of 'void walk(long value)')"
    hits_are 1 'Chain<2>::walk'
    build "${CLANG[@]}" "$SOURCE"
    # clang begins one statement for the three.
    xr 1 program "$(line_of 'hook(value);')"
    stderr_has 'has no code in this copy'
}

@test "the functions of a header that is included twice keep their calls apart" {
    printf 'static inline void NAME(int value)\n{\n\tTO = value;\n\tTO = value + 1;\n}\n#undef NAME\n#undef TO\n' >set.h
    printf '%s\n' 'volatile int a, b;' '#define NAME set_a' '#define TO a' '#include "set.h"' '#define NAME set_b' \
        '#define TO b' '#include "set.h"' 'int main(int n) { set_a(n); set_b(7); set_b(8); }' >twice.c
    build "${GCC[@]}" -w -xc twice.c
    hits_are 1 set_a
    hits_are 2 set_b
    hits_are 2 set_b:3
}

@test "the signs of an operator or a type make no glob" {
    for compiler in "${GCC[*]}" "${CLANG[*]}"; do
        # shellcheck disable=SC2086  # several words
        build $compiler "$SOURCE"
        hits_are 1 '"Cursor::operator*"'
        hits_are 3 '"Cursor::operator[]"'
        hits_are 2 '"Cursor::operator[](char const*)"'
        hits_are 1 '"Cursor::operator long"'
        # A glob would pass.
        xr 1 program '"Cursor::operator[]"%return'
        stderr_has partly-inlined
    done
}

@test "a thunk that holds a copy of its method is probed, and the method's lines fail" {
    build "${GCC[@]}" -fno-devirtualize "$SOURCE"
    assert_equal "$(code_of program _ZThn16_N4Pipe4pushEl | grep -c '<_ZN4Pipe4pushEl')" 0
    hits_are 2 Pipe::push
    xr 1 program "$(line_of 'hook(step + value)')"
    stderr_has 'copied its code into the thunk'
}

@test "a thunk that goes on to its method adds no hit" {
    for compiler in "${GCC[*]} -O0" "${CLANG[*]} -O0" "${CLANG[*]}"; do
        # shellcheck disable=SC2086  # several words
        build $compiler "$SOURCE"
        hits_are 2 Pipe::push
        hits_are 2 "$(line_of 'void Pipe::push')"
        hits_are 2 "$(line_of 'hook(step + value)')"
    done
}

@test "the line that declares a destructor counts each call once, whichever variant is inlined" {
    printf '%s\n' 'void (*volatile hook)(long) = [](long) {};' 'struct Base { virtual ~Base(); };' 'Base::~Base()' '{' \
        'hook(1);' '}' 'int main() { Base *volatile base = new Base; delete base; }' >base.cc
    for compiler in "${GCC[*]}" "${CLANG[*]}"; do
        # shellcheck disable=SC2086  # several words
        build $compiler base.cc
        hits_are 1 base.cc:3
    done
}

@test "resuming a coroutine is no call of it" {
    printf '%s\n' '#include <coroutine>' 'volatile int sink;' 'struct Task { struct promise_type {' \
        'Task get_return_object() { return { std::coroutine_handle<promise_type>::from_promise(*this) }; }' \
        'std::suspend_always initial_suspend() { return {}; }' \
        'std::suspend_always final_suspend() noexcept { return {}; }' \
        'void return_void() {} void unhandled_exception() {} }; std::coroutine_handle<> handle; };' \
        '__attribute__((noinline)) Task counts(int n)' '{' 'sink = n;' 'co_await std::suspend_always{};' '}' \
        'int main(int n, char **) { auto handle = counts(n).handle; while (!handle.done()) handle(); handle.destroy(); }' \
        >task.cc
    for compiler in "${GCC[*]}"{,' -O0'} "${CLANG[*]}"{,' -O0'}; do
        # shellcheck disable=SC2086  # several words
        build $compiler -std=c++20 task.cc
        hits_are 1 counts
        hits_are 1 task.cc:8
    done
}

# write_units BODY: first.cc and second.cc, which each call `mixes` of a header once.
write_units() {
    printf 'extern volatile long sink;\n%s\n' "$1" >mixes.h
    printf '%s\n' '#include "mixes.h"' 'volatile long sink;' 'void other(int);' \
        'int main(int n, char **) { mixes(n); other(n); }' >first.cc
    printf '%s\n' '#include "mixes.h"' 'void other(int n) { mixes(n); }' >second.cc
}

@test "a signature finds the inlined copies of a static function, which have no linkage name" {
    write_units $'static inline void mixes(int n)\n{\n\tsink = n;\n\tsink = 1;\n}'
    echo 'void (*volatile keeps)(int) = mixes;' >>first.cc
    build "${GCC[@]}" first.cc second.cc
    hits_are 2 'mixes(int)'
    hits_are 2 'mixes(int):2'
}

@test "a C++ function that is only inlined fails without the .dwo of a unit" {
    write_units $'inline void mixes(int n)\n{\n\tsink = n;\n\tsink = 1;\n}'
    "${GCC[@]}" -gsplit-dwarf -c first.cc second.cc
    build "${GCC[@]}" first.o second.o
    hits_are 2 mixes
    rm second.dwo
    xr 1 program mixes
    stderr_has 'give the build folder'
}

@test "a C function's name leaves out a method that has no symbol" {
    printf '%s\n' 'volatile long sink;' 'struct List { void clear() { sink = 5; sink = 6; } };' \
        'extern "C" __attribute__((noinline)) void clear() { sink = 7; }' 'int main() { List().clear(); clear(); }' >c.cc
    build "${GCC[@]}" c.cc
    hits_are 1 clear
}

# write_twins: two functions with one body, and a caller of both.
write_twins() {
    for name in first second; do
        echo "static inline int $name(int x) { hook(x + 1); hook(2); if (x) hook(5); return x * 5; }"
    done | cat <(echo 'extern void (*volatile hook)(int);') - >twins.h
    printf '%s\n' '#include "twins.h"' 'static void ignores(int x) {}' 'void (*volatile hook)(int) = ignores;' \
        'int both(int n) { return first(n) + second(n * 2); }' 'int main(int n) {' \
        'for (int i = 0; i < n; i++) hook(first(n) + first(n + 1) + second(n) + second(n + 2)); }' >twins.c
}

@test "a function fails if gcc folded another into it, and then inlined both under its name" {
    write_twins
    for options in -fno-lto -flto; do
        build "${GCC[@]}" -w -xc $options twins.c
        assert_equal "$(llvm-dwarfdump-19 program | grep -c 'DW_AT_abstract_origin.*"second"')" 0
        xr 1 program first
        stderr_has 'folded it with second'
        build "${GCC[@]}" -w -xc $options -fno-ipa-icf twins.c
        hits_are 2 first
    done
}

@test "so does the other, if only another unit has copies of it" {
    write_twins
    printf '%s\n' '#include "twins.h"' 'int alone(int n) { return second(n); }' >alone.c
    build "${GCC[@]}" -w -xc twins.c alone.c
    xr 1 program second
    stderr_has 'folded it with first'
}

@test "a function without a symbol is left out only if it was weak, and so are its lines" {
    printf '%s\n' 'volatile int sink;' 'LINKAGE void work(void)' '{' 'sink = 1;' '}' 'void other(void) { work(); }' >own.c
    printf '%s\n' 'void other(void);' 'void work(void) {}' 'int main(void) { work(); other(); other(); }' >main.c
    build "${GCC[@]}" -O0 -Wl,-x -DLINKAGE=static -xc own.c -xc main.c
    hits_are 3 work
    hits_are 2 own.c:4
    build "${GCC[@]}" -O0 '-DLINKAGE=__attribute__((weak))' -xc own.c -xc main.c
    hits_are 3 work
    xr 1 program own.c:4
    stderr_has 'weak function'
}

@test "a destructor's braces count once, though its deleting variant has them too" {
    printf '%s\n' 'volatile long sink;' 'struct Base { virtual ~Base(); };' 'Base::~Base()' '{' 'sink = 1;' '}' \
        'int main() { delete new Base; Base own; }' >base.cc
    build "${GCC[@]}" -O0 base.cc
    hits_are 2 base.cc:6
    build "${CLANG[@]}" -O0 base.cc
    hits_are 2 base.cc:4
}

@test "an inlined call or a marker fails in a function that the linker folded" {
    for name in one two; do
        printf '%s\n' "static inline void sets_$name(int x)" '{' 'sink = x;' "STAP_PROBE(known, $name);" '}' \
            "__attribute__((noinline)) void calls_$name(int x) { sets_$name(x); }"
    done | cat <(printf '%s\n' '#include <sys/sdt.h>' 'volatile int sink;') - >pair.c
    echo 'int main(int n) { calls_one(n); calls_two(n); calls_two(n); }' >>pair.c
    build "${CLANG[@]}" -w -ffunction-sections -xc pair.c
    hits_are 1 sets_one
    hits_are 2 %sdt_known:two
    build "${CLANG[@]}" -w -ffunction-sections -Wl,--icf=all -xc pair.c
    for spec in sets_one pair.c:5 %sdt_known:one %sdt_known:two; do
        xr 1 program "$spec"
        stderr_has '--allow folded'
    done
}

@test "a header keeps the copies of a unit whose folder was remapped" {
    mkdir include lib
    printf '%s\n' 'extern volatile int sink;' 'static inline void sets(int x)' '{' 'sink = x;' '}' >include/sets.h
    printf '%s\n' '#include <sets.h>' 'void other(int x) { sets(x); }' >lib/other.c
    printf '%s\n' '#include <sets.h>' 'volatile int sink;' 'void other(int);' 'int main(int n) { sets(n); other(n); }' >main.c
    options=(-w -xc "-I$PWD/include" "-ffile-prefix-map=$PWD=.")
    (cd lib && "${GCC[@]}" "${options[@]}" -c other.c)
    "${GCC[@]}" "${options[@]}" -c main.c
    build "${GCC[@]}" main.o lib/other.o
    hits_are 2 include/sets.h:4
    hits_are 2 sets@include/sets.h
}

@test "a pattern fails if a statement that it matches has no code of its own" {
    printf '%s\n' 'volatile int sink;' '__attribute__((noinline)) int checks(int x)' '{' $'\t/* return early */' \
        $'\tif (x < 2)\n\t\treturn -1;' $'\tif (x > 5)\n\t\treturn -1;' $'\tsink = x;\n\treturn sink;' '}' \
        'int main(int n) { for (int i = 0; i < 8 * n; i++) checks(i); }' >checks.c
    build "${GCC[@]}" -w -O0 -xc checks.c
    hits_are 8 'checks;*return*'
    build "${GCC[@]}" -w -xc checks.c
    xr 1 program 'checks;*return*'
    stderr_has 'matches too, and has no code of its own'
    hits_are 4 'checks;*return sink*'
}

@test "a C++ accessor fails if gcc inlined it, though no copy is left" {
    printf '%s\n' 'struct Node { void *root; bool is_empty() const; };' 'bool Node::is_empty() const' '{' 'return !root;' '}' \
        'int main() { Node node = { &node }; return node.is_empty(); }' >node.cc
    build "${GCC[@]}" node.cc
    assert_equal "$(llvm-dwarfdump-19 program | grep -c DW_TAG_inlined_subroutine)" 0
    xr 1 program Node::is_empty
    stderr_has 'gcc also inlined it'
    xr 0 --no-inlines program Node::is_empty
}
