# Arguments and results that do not travel as plain C words, or that another language means otherwise. Registers are the psABI's.
# shellcheck disable=SC2154,SC2016  # bats sets $stderr
load helper
load user_helper

@test "a C++ reference is what it refers to, and can still be followed like a pointer" {
    cat >references.cc <<'END'
struct pair { short items[4]; long operator[](long i) const { return items[i]; } };
pair sample;
long takes(const int (&row)[3], const pair &both, const int &n, const char *&text)
{
    return row[1] + both[1] + n + text[2];
}
END
    for compiler in x86_64-linux-gnu-g++ 'clang++-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19'; do
        $compiler -g -O2 -shared -fPIC references.cc -o library
        for row in 'row[1] +4(%di):s32' '(*row)[2] +8(%di):s32' 'both.items[1] +2(%si):s16' 'both %si:x64' \
            'both->items[1] +2(%si):s16' 'n +0(%dx):s32' '*n +0(%dx):s32' 'n:u32 +0(%dx):u32' '&n %dx:x64' \
            '(short)n +0(%dx):s16' 'text[2] +2(+0(%cx)):s8' 'text:string +0(+0(%cx)):string'; do
            xr 0 library "takes v=${row% *}"
            output_has " v=${row#* }"
        done
        xr 0 library 'takes $params'
        output_has 'row=+0(%di):s32[3] both=%si:x64 n=+0(%dx):s32 text=+0(%cx):x64'
        xr 1 library 'takes both[0]' 'takes both[1]' 'takes n[1]'
        output_is
    done
}

@test "a struct in two registers is refused where clang may have dropped one of them" {
    cat >halves.c <<'END'
struct span { long start, length; };
volatile long sink;
static __attribute__((noinline)) struct span half(long n) { sink = n; return (struct span){ n * 3, n + 100 }; }
static __attribute__((noinline)) struct span both(long n) { sink = n; return (struct span){ n * 5, n + 200 }; }
long uses(long n) { struct span span = both(n); sink = half(n).length; return span.start * span.length; }
END
    clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -g -O2 -shared -fPIC halves.c -o library
    code_of library half | grep -q '0x64(%rdi), %rax'
    xr 1 library 'half%return $retval' 'half%return $retval.length'
    output_is
    stderr_has 'only a part of the struct'
    xr 0 library 'both%return $retval.length'
    output_has 'length=%dx:s64'
}

@test "Rust's result is refused unless each of its members has a word of its own" {
    command -v rustc >/dev/null && [[ $(uname -m) == x86_64 ]] || skip 'needs rustc for x86-64'
    cat >results.rs <<'END'
struct Span { start: u64, length: u64 }
struct Id(u32);
fn pair(n: u32) -> (u32, u32) { (n, n + 1) }
fn four(n: u32) -> (u32, u32, u32, u32) { (n, n, n, n) }
fn span(n: u64) -> Span { Span { start: n, length: n + 1 } }
fn id(n: u32) -> Id { Id(n) }
fn main() { pair(1); four(2); span(3); id(4); }
END
    rustc -A warnings -g results.rs -o program
    xr 1 program 'results::'{pair,four}'%return $retval'
    output_is
    stderr_has 'need not return as C does'
    xr 0 program 'results::span%return $retval.length' 'results::id%return $retval'
    output_has 'length=%dx:x64'
}

@test "a name with its ABI tag is no glob, and so is held to its count" {
    x86_64-linux-gnu-g++ -g -O2 -flto "$ROOT/fixtures/hits/copied.cc" -o program
    xr 1 program '"reader::rest[abi:v2]"'
    stderr_has folded
}

@test "a struct that comes by a hidden pointer is read through the register that the caller set" {
    cat >rect.c <<'END'
struct rect { long x, y, w, h; };
void shows(const char *, long, long, long, long);
void draws(struct rect r) { shows("draws", r.x, r.y, r.w, r.h); }
void scales(long by, struct rect r) { shows("scales", by, r.y, r.w, r.h); }
END
    aarch64-linux-gnu-gcc-12 -g -O2 -shared -fPIC -nostdlib rect.c -o library
    llvm-dwarfdump-19 --name=r library | grep -q 'DW_OP_breg[2-7] '
    xr 0 library 'draws r.w' 'scales r.w'
    output_matches 'draws .* w=\+16\(%x0\)'
    output_matches 'scales .* w=\+16\(%x1\)'
}

@test "on i386, a parameter that clang describes in a register is read from the stack" {
    echo 'int state; _Bool sets(_Bool on, int v) { state = v; return on; }' >sets.c
    clang-19 --target=i386-linux-gnu --ld-path=ld.lld-19 -g -O2 -fno-pic -static -nostdlib -e sets sets.c -o program
    xr 0 --no-inlines program 'sets on'
    output_has 'on=+4($stack)'
}

@test "a float of an old-style definition is refused at the entry, where it is a double" {
    echo 'double sum; void adds(f, n) float f; int n; { sum += f + n; }' >old.c
    x86_64-linux-gnu-gcc -m32 -g -O2 -shared -fPIC -nostdlib old.c -o library
    xr 1 library 'adds f'
    stderr_has 'arrives as a double'
    xr 0 library 'adds n'
    output_has 'n=+12($stack)'
}

@test "a whole class leaves out an empty base, and has what its references refer to" {
    cat >parts.cc <<'END'
struct tag {};
struct entry : tag { long key; const int &value; };
long takes(const entry *e) { return e->key + e->value; }
END
    x86_64-linux-gnu-g++ -g -O2 -shared -fPIC parts.cc -o library
    xr 0 library 'takes *e'
    output_matches ':[0-9]+ e_key=\+0\(%di\):s64 e_value=\+0\(\+8\(%di\)\):s32$'
}

@test "an array is refused in a language whose indexes need not start at 0" {
    echo 'int table[3]; int gets(int n) { return table[n]; } int main(void) { return gets(1); }' >table.c
    x86_64-linux-gnu-gcc -g -no-pie -S -dA table.c
    x86_64-linux-gnu-gcc -no-pie table.s -o program
    xr 0 program 'gets table[1]'
    sed -i -E 's/0x[0-9a-f]+(\s+# DW_AT_language)/0xe\1/' table.s # Fortran 95
    x86_64-linux-gnu-gcc -no-pie table.s -o program
    xr 1 program 'gets table[1]' 'gets table'
    output_is
}

@test "check sees a type that changed under its name, and what that moved" {
    printf 'typedef ID id; struct pair { long a[LENGTH]; };\n' >types.c
    printf 'long takes(id who) { return who; }\nlong follows(struct pair p, long n) { return p.a[0] + n; }\n' >>types.c
    x86_64-linux-gnu-gcc -g -O2 -shared -fPIC -DID=int -DLENGTH=1 types.c -o old
    x86_64-linux-gnu-gcc -g -O2 -shared -fPIC -DID=long -DLENGTH=2 types.c -o new
    printf 'takes who\nfollows n\n' >list
    xr 0 check -f list --format json -o saved.json old
    for baseline in old saved.json; do
        xr 1 check -f list --baseline $baseline new
        output_matches $'^type-changed\t.*was %di:s32, now %di:s64'
        output_matches $'^field-moved\t.*was %si:s64, now %dx:s64'
        xr 0 check -f list --fail-on field-moved --baseline $baseline old
    done
    jq 'del(.. | .fetch?)' saved.json >without.json
    xr 0 check -f list --baseline without.json new
}

@test "a parameter that a realigned frame holds is not read there at the entry" {
    cat >realigned.c <<'END'
struct id { char bytes[16]; } __attribute__((aligned(16)));
void use(void *, void *);
void keeps(struct id old, struct id new) { use(&old, &new); use(&new, 0); }
END
    x86_64-linux-gnu-gcc -g -O2 -mpreferred-stack-boundary=3 -mno-sse -shared -fPIC realigned.c -o library
    llvm-dwarfdump-19 --name=old --name=new library | grep -q 'location.*DW_OP_breg7 RSP+[1-9]'
    xr 0 library 'keeps a=old.bytes[8] b=new.bytes[8]'
    output_has 'a=%si:s8 b=%cx:s8'
}

@test "a parameter is refused where clang describes only what the first statement assigns to it" {
    cat >assigns.c <<'END'
void note(long);
long copies(long a, long b) { a = b; note(a); return b; }
long sets(long a, long b) { a = 7; note(a); return a + b; }
long swaps(long a, long b) { long t = a; a = b; b = t; note(a); note(b); return 0; }
static __attribute__((noinline)) long hides(long a, long b) { a = 7; note(a); return a + b; }
long calls(long x) { return hides(x, x + 1) + hides(x + 2, x); }
END
    for target in x86_64 aarch64 i386; do
        clang-19 --target=$target-linux-gnu --ld-path=ld.lld-19 -g -O2 -shared -fPIC -nostdlib assigns.c -o library
        xr 1 library 'copies a' 'sets a' 'swaps a' 'swaps b'
        output_is
        xr 0 library 'copies b' 'sets b'
    done
    xr 0 library 'hides a'
    stderr_has 'clang describes only the new value'
    x86_64-linux-gnu-gcc -g -O2 -shared -fPIC assigns.c -o library
    xr 0 library 'copies a' 'sets a' 'swaps a'
    assert_equal "$(grep -c 'a=%di:s64' <<<"$output")" 3
}

@test "so is a member, a parameter of a clone, and one of Rust or Go" {
    cat >members.c <<'END'
void note(long);
struct two { long a, b; };
void sets(struct two two) { two.b = 77; note(two.a); note(two.b); }
void swaps(struct two two) { long t = two.a; two.a = two.b; two.b = t; note(two.a); note(two.b); }
void takes(struct two two, long n) { two.b = n; note(two.a); note(two.b); }
static __attribute__((noinline)) void cloned(int a, int b, int c) { a = c; note(a); note(b); }
void calls(int x, int y) { cloned(x, y, x + y); cloned(y, x, 3); }
END
    clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -g -O2 -shared -fPIC -nostdlib members.c -o library
    xr 1 library 'sets two.b' 'swaps two.a' 'swaps two.b' 'takes two.b'
    output_is
    xr 0 library 'takes n'
    x86_64-linux-gnu-gcc -m32 -g -O2 -shared -fPIC -nostdlib members.c -o library
    xr 1 library 'cloned a'
    output_is
    echo '#[no_mangle] pub fn swaps(mut a: usize, mut b: usize, f: fn(usize)) { std::mem::swap(&mut a, &mut b); f(a); f(b + 2) }' >swaps.rs
    rustc -g -O --crate-type cdylib swaps.rs -o library
    xr 1 library 'swaps a' 'swaps b'
    output_is
    xr 0 library 'swaps f'
    stderr_has 'rustc merges functions'
    xr 1 "$FIXTURES/user/go/amd64/whole" 'main.order b' 'main.trim s.len'
    output_is
}

@test "a parameter that a function overwrites is refused, since clang's caller does not pass it" {
    cat >dead.c <<'END'
void use(int *);
__attribute__((noinline)) int overwrites(int a, int b) { a = b; use(&a); return a; }
__attribute__((noinline)) int keeps(int a, int b) { use(&a); return a + b; }
int calls(void) { return overwrites(111, 222) + keeps(333, 444); }
END
    clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -g -O2 -shared -fPIC -nostdlib dead.c -o library
    assert_equal "$(code_of library calls | grep -cE '0x6f|0x14d')" 1
    xr 1 library 'overwrites a'
    xr 0 library 'keeps a'
    output_has 'a=%di:s32'
    echo 'void use(int); int sums(int a, int b, int c) { c = a + b; use(c); use(c); return 0; }' >dead.c
    clang-19 --target=i386-linux-gnu --ld-path=ld.lld-19 -g -O2 -shared -fPIC -nostdlib dead.c -o library
    xr 1 library 'sums c'
    xr 0 library 'sums a b'
    echo 'volatile int v; void use(int); __attribute__((noinline)) int later(int b, int a) { if (b > 3) use(0); a = v; v = a; return a + 1; }
        int calls(int n) { return later(n, 12); }' >dead.c
    clang-19 --target=x86_64-linux-gnu --ld-path=ld.lld-19 -g -O2 -shared -fPIC -nostdlib dead.c -o library
    xr 1 library 'later a'
}

@test "a member is refused where gcc's caller does not store it, since the function never reads it" {
    cat >unread.c <<'END'
struct request { long id, size; };
volatile long sink;
__attribute__((noinline, noclone)) void handle(const struct request *r) { sink = r->size; }
int main(int count, char **words) { struct request r = { 0x4242, count }; *words = 0; handle(&r); return 0; }
END
    x86_64-linux-gnu-gcc -g -O2 unread.c -o program
    assert_equal "$(code_of program main | grep -c 0x4242)" 0
    xr 1 program 'handle r->id'
    stderr_has 'main does not store it'
    xr 0 program 'handle r->size'
    x86_64-linux-gnu-gcc -g -O2 -fno-ipa-modref unread.c -o program
    assert_equal "$(code_of program main | grep -c 0x4242)" 1
    xr 0 program 'handle r->id'
}

@test "it gets a note where only the source could show such a store, and passes where a loop makes it" {
    cat >unread.c <<'END'
struct request { long id, size; };
volatile long sink;
long current;
#define APART __attribute__((noinline, noclone))
APART void handle(const struct request *r) { sink = r->size; }
APART void passes_on(const struct request *r) { handle(r); sink = 0; }
APART void fills(int n) { struct request all[64]; for (int i = 0; i < n; i++) all[i] = (struct request){ i, sink }; passes_on(all); sink = all[n / 2].id; }
int main(int count, char **words) { fills(count); current = 0x4242; handle((void *)words); current = 0; return 0; }
END
    x86_64-linux-gnu-gcc -g -O2 unread.c -o program
    for spec in 'passes_on r->id' 'handle current'; do
        xr 0 program "$spec"
        stderr_has "gcc may have dropped a caller's store"
    done
    xr 0 program 'passes_on r->size'
    stderr_lacks "caller's store"
}

@test "such a member is refused or noted too where the pointer comes on the stack" {
    cat >unread.c <<'END'
struct request { long id, size; };
volatile long sink;
#define APART __attribute__((noinline, noclone))
#define TAKES(name) APART void name(long a, long b, long c, long d, long e, long f, long g, long h, const struct request *r)
#define CALL(name, r) name(1, 2, 3, 4, 5, 6, 7, 8, r); sink = 0
#define CALLER(name) APART void calls_##name(long n) { struct request r = { 0x4242, n }; CALL(name, &r); }
TAKES(handle) { sink = r->size; }
TAKES(reads) { sink = r->id; }
TAKES(inner) { sink = r->size + 1; }
TAKES(passes_on) { CALL(inner, r); }
TAKES(passes_to_reader) { CALL(reads, r); }
TAKES(jumps_to_reader) { sink = 0; reads(a, b, c, d, e, f, g, h, r); }
CALLER(handle) CALLER(passes_on) CALLER(passes_to_reader) CALLER(jumps_to_reader)
END
    # stores_of FUNCTION: how often its caller's code has the member's value.
    stores_of() { code_of program "calls_$1" | grep -c '0x4242\|16962'; }

    for row in 'x86_64 x86_64-linux-gnu-gcc' 'i386 x86_64-linux-gnu-gcc -m32' 'arm64 aarch64-linux-gnu-gcc-12' \
        'ppc32 powerpc-linux-gnu-gcc-12' 's390x s390x-linux-gnu-gcc-12' 'mips32 mips-linux-gnu-gcc-12 -mno-abicalls'; do
        arch=${row%% *}
        ${row#* } -g -O2 -fno-pic -nostdlib -static -Wl,-e,calls_handle unread.c -o program
        assert_equal "$(stores_of handle)" 0
        # There the call's delay slot has a store, which might be the member's.
        if [[ $arch != mips32 ]]; then
            xr 1 --arch "$arch" program 'handle r->id'
            stderr_has 'calls_handle does not store it'
        fi
        xr 0 --arch "$arch" program 'inner r->id'
        stderr_has "gcc may have dropped a caller's store"
        assert_equal "$(stores_of passes_to_reader) $(stores_of jumps_to_reader)" '1 1'
        xr 0 --arch "$arch" program 'handle r->size' 'passes_on r->size' 'passes_to_reader r->id' 'jumps_to_reader r->id'
        stderr_lacks "caller's store"
        if [[ $arch == *86* ]]; then
            assert_equal "$(stores_of passes_on)" 0
            xr 1 --arch "$arch" program 'passes_on r->id'
            stderr_has 'calls_passes_on does not store it'
        fi
        ${row#* } -g -O2 -fno-pic -fno-ipa-modref -nostdlib -static -Wl,-e,calls_handle unread.c -o program
        assert_equal "$(stores_of handle)" 1
        xr 0 --arch "$arch" program 'handle r->id'
    done
}

@test "a class that a move assignment keeps from being copied is not returned in registers" {
    echo 'struct Moved { int a; Moved(int x) : a(x) {} Moved &operator=(Moved &&o) { a = o.a; return *this; } };
        Moved makes(int x) { return Moved(x); }' >moved.cc
    x86_64-linux-gnu-g++ -std=c++17 -g -O2 -shared -fPIC moved.cc -o library
    code_of library _Z5makesi | grep -q '(%rdi)'
    xr 1 library 'makes%return $retval.a'
}

@test "a library's exported variable gets a note if no slot of the GOT leads to a program's copy" {
    echo 'int unused = 1, used = 2; int reads(void) { return used; }' >exports.c
    x86_64-linux-gnu-gcc -g -O2 -shared -fPIC exports.c -o library
    xr 0 library 'reads unused'
    stderr_has 'a copy of its own'
    xr 0 library 'reads used'
    stderr_lacks 'a copy of its own'
}

@test "a function in assembly has a result, and no parameters to list" {
    printf '%s\n' '.globl plain' '.type plain, @function' 'plain: mov %edi, %eax' ret '.size plain, . - plain' >plain.s
    x86_64-linux-gnu-gcc -g -shared -nostdlib plain.s -o library
    xr 0 library 'plain%return $retval:s32'
    xr 1 library 'plain $params'
    stderr_has 'fetch registers directly'
}

@test "a pair is returned in two registers, and a pack that has no names gets a note" {
    cat >pair.cc <<'END'
#include <utility>
std::pair<int, long> both(int a, long b) { return { a + 1, b + 2 }; }
template <class... T> __attribute__((noipa)) long sum(int a, T... t) { return (a + ... + t); }
template long sum(int, long, long);
END
    x86_64-linux-gnu-g++ -std=c++17 -g -O2 -shared -fPIC pair.cc -o library
    xr 0 library 'both%return $retval' 'sum $params'
    output_has 'retval_first=%ax:s32 retval_second=%dx:s64'
    stderr_has "what is passed for '...'"
}

@test "a 32-bit program's pointers are followed only where the kernel is said to be 32-bit" {
    echo 'struct node { struct node *next; int v; }; int reads(struct node *n, int k) { return n->next->v + k; }' >node.c
    x86_64-linux-gnu-gcc -m32 -g -O2 -shared -nostdlib node.c -o library
    for value in 'n->v' '+0(+4(%sp)):u8' '$stack1'; do
        xr 1 library "reads $value"
        output_is
        stderr_has 'say so with --arch i386'
        xr 1 --arch x86 library "reads $value"
        xr 0 --arch i686 library "reads $value"
    done
    for names in mips:mips32 ppc32:ppc32; do
        xr 1 "$FIXTURES/values/${names%:*}/program" 'pointers node->next->head'
        stderr_has "--arch ${names#*:}"
        xr 0 --arch "${names#*:}" "$FIXTURES/values/${names%:*}/program" 'pointers node->next->head'
    done
    xr 1 --arch mips "$FIXTURES/values/mips/program" 'pointers node->next->head'
    xr 0 library 'reads n k +8(%sp)'
    output_has ' +8(%sp):x32'
    xr 1 lint library - <<<"p $PWD/library:$(offset_of library reads) +0(+4(%sp))"
    output_has 'unsafe word-size'
}
