# What C++ and Rust mean by an argument or a result, where C would mean something else. Registers are the psABI's.
# shellcheck disable=SC2154,SC2016  # bats sets $stderr
load helper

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
