# A name means what the source means by it there. Addresses come from nm, and offsets from the fixtures' static_asserts.
# shellcheck disable=SC2154,SC2086,SC2016  # bats sets $stderr; a compiler comes with its flags
load helper
load user_helper

SCOPES=$ROOT/fixtures/scopes
GCC='x86_64-linux-gnu-gcc -g -no-pie'
CLANG='clang-19 --target=x86_64-linux-gnu -fuse-ld=lld -g -no-pie'
CXX_COMPILERS=('x86_64-linux-gnu-g++' 'x86_64-linux-gnu-g++ -gdwarf-4' 'x86_64-linux-gnu-g++ -flto'
    'clang++-19 --target=x86_64-linux-gnu' 'clang++-19 --target=x86_64-linux-gnu -gdwarf-4'
    'x86_64-linux-gnu-g++ -gsplit-dwarf')

setup_file() {
    for i in "${!CXX_COMPILERS[@]}"; do
        ${CXX_COMPILERS[i]} -g -no-pie "$SCOPES/names.cc" "$SCOPES/names_other.cc" -o "$BATS_FILE_TMPDIR/names-$i"
    done
    cd "$BATS_FILE_TMPDIR" || return
    cp names-0 names-dwz && cp names-0 twin && dwz -m "$PWD/common" names-dwz twin
    PROGRAMS=$(printf '%s ' "$PWD"/names-? "$PWD/names-dwz")
    export PROGRAMS
}

# line FILE COMMENT: the point of the line that has this comment.
line() {
    echo "$1:$(grep -nE "/[*/] $2( \*/)?$" "$SCOPES/$1" | cut -d: -f1)"
}

# reads SPEC VARIABLE [SIZE]: every line of $program reads the symbol that demangles to VARIABLE.
reads() {
    local address
    address=$(llvm-nm-19 -CS "$program" | sed -E 's/\(anonymous namespace\):://; s/ \(\..*//; s/(\.lto_priv|\.llvm)?\.[0-9]+$//' |
        awk -v name="$2" -v size="${3:-4}" '$4 == name && $2 + 0 == size { print $1 }')
    xr 0 --allow missed-hits "$program" "$1"
    assert_equal "$(sed -E 's/.*=(@0x[0-9a-f]+):.*/\1/' <<<"$output" | sort -u)" "$(printf '@0x%x' "0x$address")"
}

refuses() {
    xr 1 "$program" "$1"
    stderr_has "$2"
}

# same_fetch POINT A B
same_fetch() {
    xr 0 "$program" "$1 value=$3"
    local want=$output
    xr 0 "$program" "$1 value=$2"
    output_is "$want"
}

@test "after link-time optimisation a static is still that of the function's own file" {
    program=program
    for compiler in "$GCC -flto" "$GCC -flto -flto-partition=max" "$CLANG -flto" "$CLANG -flto=thin"; do
        $compiler -O2 "$SCOPES/linked_main.c" "$SCOPES/linked_other.c" -o program
        reads 'near count' count 4
        reads 'far count' count 2
        reads 'bump count' count 2
        output_matches ':s16$'
        reads 'bump sink' sink
        xr 0 vars --externs program bump
        output_matches 'short[[:space:]]+count$'
        output_lacks $'int\tcount'
    done
}

@test "a C++ name is sought in the namespaces round the function, from the inside out" {
    for program in $PROGRAMS; do
        reads 'plain level' level
        reads 'nested level' a::level
        reads 'nested versioned' a::v1::versioned
        reads 'nested hidden' a::hidden
        reads 'nested count' count
        reads 'by_declaration level' b::level
        reads 'by_directive lent' b::lent
        reads "$(line names.cc 'in block') level" b::level
    done
}

@test "a qualified name reaches any namespace or class" {
    for program in $PROGRAMS; do
        reads 'nested ::level' level
        reads 'nested b::level:u32' b::level
        output_has ' level_u32='
        reads 'plain a::remote' a::remote
        reads 'plain a::v1::versioned' a::v1::versioned
        reads 'plain Root::limit' Root::limit
        refuses 'plain only' 'write a::only'
        xr 0 vars --externs "$program" nested
        output_matches '[[:space:]]::level$'
        output_matches '[[:space:]]a::level$'
    done
}

@test "a C++ name that is in doubt, or no variable, is refused" {
    for program in $PROGRAMS; do
        refuses 'by_directive shared' 'b::shared'
        refuses 'early late' 'a::late or ::late'
        refuses 'by_enumerator mode' 'is a constant here'
        refuses 'by_template level' 'is a constant here'
        refuses 'unbound count' "is a member of 'struct Holder'"
        refuses 'inherited tag' 'virtual base'
        refuses "$(line names.cc 'captures nothing') cap" 'is not captured'
    done
}

@test "another file's variable of the namespace is never passed over for a global" {
    program=$BATS_FILE_TMPDIR/names-0
    reads 'nested remote' a::remote
    # clang records no declarations.
    program=$BATS_FILE_TMPDIR/names-3
    refuses 'nested remote' 'a::remote or ::remote'
}

@test "in a method or a lambda, members and captures come before globals" {
    lambda=$(line names.cc 'in lambda')
    for program in $PROGRAMS; do
        xr 0 "$program" 'method count tag' 'of_declared_base count'
        output_matches 'count=\+8\(.*:s32 tag=\+4\('
        output_matches 'of_declared_base .* count=\+8\('
        reads 'method limit' Root::limit
        reads 'unbound limit' Root::limit
        same_fetch "$lambda" count 'this->count'
        output_matches 'value=\+8\(\+0\([-+][0-9]+\(%'
        xr 0 "$program" "$lambda cap by_reference"
        output_matches 'cap=\+8\([-+][0-9]+\(%..\)\):s32 by_reference=\+0\(\+16\([-+][0-9]+\(%..\)\)\):s32'
    done
}

@test "a class's own member hides its base's, and one that two bases have is refused" {
    for program in $PROGRAMS; do
        xr 0 "$program" 'members a=anonymous->tag c=((Other*)both)->tag d=((Root*)both)->tag e=((Both*)other)->pad'
        output_matches 'a=\+8\(.* c=\+8\(.* d=\+4\(.* e=-8\('
        xr 0 "$program" 'members all=*anonymous'
        output_matches 'all_Root=\+0\(.* all=\+8\('
        reads 'members fixed->tag' Static::tag
        refuses 'members both->tag' "from 'Root' and from 'Other'"
    done
    # Only gcc records a class's using-declarations.
    xr 0 "$BATS_FILE_TMPDIR/names-0" 'members chooses->tag'
    output_has 'tag=+8('
}

@test "the type of a cast is the one in scope" {
    for program in $PROGRAMS; do
        xr 0 "$program" 'casts a=((struct Pair *)pointer)->second b=((::Pair *)pointer)->second' 'plain ((a::Pair *)%di)->second'
        output_matches 'a=\+4\(.* b=\+0\('
        output_has 'second=+4(%di)'
    done
    $GCC "$SCOPES/order.c" -o program
    xr 0 program "$(line order.c cast) ((struct pair *)pointer)->second"
    output_has 'second=+4('
}

@test "a Rust static is that of the function's own module" {
    command -v rustc >/dev/null || skip 'needs rustc'
    rustc -g -C relocation-model=static "$SCOPES/modules.rs" -o program
    address=$(llvm-nm-19 -C program | awk '$3 ~ /own::LEVEL/ { print $1 }')
    program=program
    for spec in 'own::reads LEVEL' 'borrows::reads modules::own::LEVEL'; do
        xr 0 program "$spec"
        output_has "$(printf '=@0x%x:s32' "0x$address")"
    done
    refuses 'borrows::reads LEVEL' 'modules::own::LEVEL'
}

@test "a local hides nothing above the line that declares it" {
    program=program
    for compiler in "$GCC" "$GCC -O2" "$CLANG" "$CLANG -O2"; do
        $compiler "$SCOPES/order.c" -o program
        reads "$(line order.c global) depth" depth
        reads "$(line order.c inlined) depth" depth
        reads "$(line order.c local) ::depth" depth
        xr 0 --allow extra-hits program "$(line order.c parameter) n"
        output_matches ':s32$'
        xr 1 program "$(line order.c declaration) depth"
        xr 0 program "$(line order.c global) \$vars"
        output_lacks depth
        xr 0 vars program "$(line order.c global)"
        output_lacks depth
    done
}

@test "a nested function does not take a global for a variable of the one round it" {
    program=program
    echo 'int depth = 1; int main(void) { int depth = 2; int inner(void) { return 3; } return inner() + depth; }' >nested.c
    $GCC nested.c -o program
    refuses 'inner depth' 'of the function around this one'
    reads 'inner ::depth' depth
}

@test "an unoptimised local is refused until it is declared, and read from then on" {
    program=program
    for compiler in "$GCC" "$CLANG"; do
        $compiler "$SCOPES/order.c" -o program
        refuses 'later depth' 'which declares it; probe a later line'
        place=$(grep -o 'later+[0-9]*' <<<"$stderr")
        address=$(($(address_of program later) + ${place#*+}))
        [[ $(llvm-addr2line-19 -e program "$(printf '%x' $address)") == *"$(line order.c local)" ]] || fail "$place"
        xr 0 program "$(line order.c local) depth" "$(line order.c inner) n"
        output_matches 'depth=[-+][0-9]+\(%'
        output_matches ' n=.*:s16'
    done
}

@test "a line whose first instruction is another block's does not take that block's names" {
    program=program
    $GCC -O2 "$SCOPES/blocks.c" -o program
    for name in value level; do
        xr 1 --allow extra-hits program "$(line blocks.c 'no code, inside') $name"
        stderr_has 'does not show which'
        xr 1 program "$(line blocks.c 'code of the caller first') $name"
        stderr_has 'does not show which'
    done
    reads "$(line blocks.c outside) level" level
    xr 0 program "$(line blocks.c inside) value level"
    output_matches 'value=.8:s32 level=.16:s32'
}

@test "clang's statics of one name, and its parameter packs, are not taken for each other" {
    program=program
    x86_64-linux-gnu-g++ -g -no-pie "$SCOPES/twins.cc" -o program
    reads "$(line twins.cc first) calls" 'counts(int)::calls' 2
    reads "$(line twins.cc between) calls" calls
    clang++-19 --target=x86_64-linux-gnu -g -no-pie "$SCOPES/twins.cc" -o program
    refuses "$(line twins.cc between) calls" "does not record the static's block"
    refuses "$(line twins.cc second) calls" 'several variables'
    xr 0 --force --allow missed-hits program "$(line twins.cc first) calls"
    output_matches ':s16$'
    refuses 'pack each' 'several variables'
    xr 0 program 'pack $params'
    output_matches ' each=.*:s32 each_1=.*:s16$'
}

# bits_of FETCH: what a fetch of the form @ADDRESS:bW@O/8 finds in the program's data.
bits_of() {
    [[ $1 =~ @(0x[0-9a-f]+):b([0-9]+)@([0-9]+)/8$ ]] || fail "no bitfield of a byte: $1"
    local byte
    byte=$(od -An -tu1 -N1 -j "$(file_offset program "${BASH_REMATCH[1]}")" program)
    echo $((byte >> BASH_REMATCH[3] & (1 << BASH_REMATCH[2]) - 1))
}

@test "a member in the other byte order is recorded only as its bytes" {
    program=program
    for compiler in "$GCC" "$GCC -gdwarf-4" 's390x-linux-gnu-gcc-12 -g -no-pie -nostdlib -e main'; do
        $compiler "$SCOPES/reversed.c" -o program
        for member in number number:u8 number:x16 pair 'pair[1]'; do
            refuses "main record.$member" 'add :x to record its bytes'
        done
        refuses 'main record.wide' 'spans bytes'
        refuses 'main record.colour' '(u8 *)&record.colour:x8[4]'
        refuses 'main record.link->letter' 'other byte order'
        refuses 'main (short)record.number' 'other byte order'
        xr 0 program 'main record.number:x record.letter (u8 *)&record.colour:x8[4]'
        xr 0 program 'main record.narrow'
        assert_equal "$(bits_of "$output")" 5
        xr 0 program 'main record.next'
        assert_equal "$(bits_of "$output")" 2
    done
}

@test "decode puts the bytes of such a member in order" {
    $GCC "$SCOPES/reversed.c" -o program
    echo 'main record.number:x' >probes.txt
    recorded=$(od -An -tx4 --endian=little -N4 -j $(($(offset_of program record) + 4)) program | xargs)
    echo " program-1 [000] ..... 1.000000: main: (0x401000) number=0x$recorded" >trace.txt
    xr 0 decode program -f probes.txt trace.txt
    output_matches 'number=(0x[0-9a-f]+ .)?1\b'
}

@test "a Rust function's static does not hide its module's, since its block is not recorded" {
    command -v rustc >/dev/null || skip 'needs rustc'
    printf '%s\n' 'static mut LIMIT: i32 = 1;' 'fn main() {' '{ static mut LIMIT: i32 = 2; unsafe { LIMIT += 1; } }' \
        'unsafe { LIMIT += 2; }' '}' >limits.rs
    rustc -A warnings -g -C relocation-model=static limits.rs -o program
    program=program
    refuses 'limits.rs:4 LIMIT' 'may mean'
}

@test "a global is not taken for a local that #line has moved further down" {
    printf '%s\n' 'int depth = 400, sink;' 'int main(int count)' '{' '#line 500' 'int depth = count + 9;' '#line 50' \
        'sink = depth;' 'return 0;' '}' >moved.c
    program=program
    $GCC -w moved.c -o program
    refuses 'moved.c:50 depth' 'out of order'
    reads 'moved.c:50 ::depth' depth
}

@test "under clang, a block's static is not taken for the global at its function's entry" {
    printf '%s\n' 'int depth = 400;' 'int main(void)' '{' '{ static int depth; depth++; }' 'return depth;' '}' >inner.c
    program=program
    $CLANG inner.c -o program
    refuses 'main depth' "record the static's block"
}

@test "an imported variable is not another file's static" {
    echo 'int level = 42;' >library.c
    echo 'static int level; int bump(void) { return ++level; }' >private.c
    echo 'extern int level; int main(void) { return level; }' >user.c
    $GCC -shared -fPIC library.c -o library.so
    $GCC -g0 -c private.c
    $GCC -fPIC user.c private.o library.so -o program
    program=program
    refuses 'main level' 'defined in none of the files'
}

@test "a small class that comes back through a hidden pointer, or a vector, is not read from the result's register" {
    printf '%s\n' 'struct Plain { long code; Plain(long c) : code(c) {} };' 'struct Ends { long code; ~Ends() {} };' \
        'struct Copies { long code; Copies(long c) : code(c) {} Copies(const Copies &o) : code(o.code + 1) {} };' \
        'struct Holds { Ends ends; };' 'struct Virtual { virtual void f() {} };' \
        'typedef int Lanes __attribute__((vector_size(8)));' 'struct Vector { Lanes lanes; };' \
        'Plain plain(long c) { return c; }' 'Ends ends(long c) { return { c }; }' 'Copies copies(long c) { return c; }' \
        'Holds holds(long c) { return { { c } }; }' 'Virtual virtuals(long) { return {}; }' \
        'Vector vector(int c) { return { Lanes{ c, c } }; }' 'int main() {}' >results.cc
    program=program
    for compiler in "${CXX_COMPILERS[0]}" "${CXX_COMPILERS[3]}"; do
        $compiler -g -O2 -rdynamic results.cc -o program
        xr 0 program 'plain%return $retval.code'
        output_has '=%ax:s64'
        for name in ends copies holds virtuals vector; do
            refuses "$name%return \$retval" 'is not returned in general registers'
        done
    done
}
