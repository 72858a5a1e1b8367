#!/usr/bin/env bats
# What is offered for a function or member that is missing. tests/kernels/test_lineage.py checks the tables.
# shellcheck disable=SC2154  # bats's `run` sets stderr
load helper
load json_helper

# kernel_with FUNCTION...: makes System.map.
kernel_with() {
    local address=0 name
    for name in _stext "$@" _etext; do printf 'ffffffff81%06x T %s\n' $((address += 256)) "$name"; done >System.map
}

# offers WANTED ADVICE FUNCTION...: a kernel with these functions answers so, and check offers the same names.
offers() {
    kernel_with "${@:3}"
    xr 1 -q --arch x86_64 System.map "$1"
    output_is
    assert_equal "$stderr" "xresolve: error: $1: no function '$1' in System.map$2"
    xr 1 --arch x86_64 System.map "$1" --format json
    local names
    names=$(jq -c '.specs[0].suggestions' <<<"$output")
    xr 1 check --arch x86_64 System.map -D "$1" --format json
    assert_equal "$(jq -c '[.targets[0].specs[0].renames[].name]' <<<"$output")" "$names"
}

@test "a lineage is followed in both directions and along chains, to what the target has" {
    offers _do_fork '; in Linux 5.10 it became kernel_clone, which this kernel has' kernel_clone
    offers do_fork '; in Linux 5.10 it became kernel_clone, which this kernel has' kernel_clone
    offers do_fork '; in Linux 4.2 it became _do_fork, which this kernel has' _do_fork
    offers kernel_clone '; in Linux 5.10 it replaced _do_fork, which this kernel has' _do_fork do_fork
    offers kernel_clone '; by Linux 5.10 it replaced do_fork, which this kernel has' do_fork
    offers tcp_sendpage '; in Linux 6.5 it gave way to tcp_sendmsg, which this kernel has' tcp_sendmsg
    offers do_fork '' vfs_read
}

@test "lint and funcs follow a lineage too" {
    kernel_with kernel_clone
    xr 1 lint --arch x86_64 System.map - <<<'p:a do_fork'
    output_has 'in Linux 5.10 it became kernel_clone, which this kernel has'
    xr 1 funcs --arch x86_64 System.map do_fork
    stderr_has 'in Linux 5.10 it became kernel_clone, which this kernel has'
}

@test "functions that share an heir are not offered for each other" {
    offers do_tcp_sendpages '' tcp_sendpage_locked
}

@test "a cycle in a lineage ends" {
    offers __blk_account_io_start '' vfs_read
}

@test "the kernel's habits of renaming hold for names that no table has" {
    offers toy_alloc '; near names: toy_alloc_noprof' toy_alloc_noprof toy_allocs
    offers toy_alloc_noprof '; near names: toy_alloc' toy_alloc
    offers __toy_alloc '; near names: toy_alloc_noprof' toy_alloc_noprof
    offers toy_step '; near names: __toy_step' __toy_step
    offers toy_drop_pages '; near names: toy_drop_folios' toy_drop_folios toy_drop_page
    offers toyfs_readpage '; near names: toyfs_read_folio' toyfs_read_folio toyfs_readpages_
    offers warm_page '; near names: folio_warm' folio_warm
    offers folio_warm '; near names: warm_page' warm_page folio_warms
    offers SyS_toy '; near names: sys_toy' sys_toy
    offers __arm64_sys_toy '; near names: sys_toy' sys_toy
    offers fork '; near names: kernel_clone' kernel_clone
}

@test "a user program has no kernel's lineage" {
    llvm-objcopy-19 --strip-debug --redefine-sym handle_request=kernel_clone "$FIXTURES/manual/server" server
    xr 1 server kernel_clon
    stderr_has 'near names: kernel_clone'
    xr 1 server do_fork
    stderr_lacks kernel_clone
}

@test "a function that is left as an inline wrapper leads to its successor" {
    cat >wrapper.c <<'END'
__attribute__((noinline)) int timer_delete(int *timer) { return *timer; }
static inline __attribute__((always_inline)) int del_timer(int *timer) { return timer_delete(timer) + 1; }
int caller(int *timer) { return del_timer(timer); }
const char linux_banner[] = "Linux version 6.6.0 (a@b) #1\n";
void _stext(void) {}
END
    x86_64-linux-gnu-gcc -O1 -g -nostdlib -static -fno-toplevel-reorder -e _stext wrapper.c -o vmlinux
    for words in del_timer%return '--no-inlines del_timer'; do
        # shellcheck disable=SC2086
        json 1 vmlinux $words
        query_is '.specs[].suggestions[]' timer_delete
        stderr_has 'in Linux 6.2 it became timer_delete, which this kernel has'
    done
    json 1 check --by-symbol -D del_timer vmlinux
    query_is '.targets[].specs[] | .status, .renames[].name' inlined timer_delete
    output_has 'it may now be timer_delete (its successor in Linux 6.2)'
}

# A kernel whose members have the names of Linux 6.1.
build_kernel_with_members() {
    cat >members.c <<'END'
struct sock_common { unsigned skc_daddr; short skc_family; };
struct sock { struct sock_common __sk_common; int sk_err; };
struct task_struct { unsigned __state; int exit_state, pid; };
struct cfs_rq { int nr_running; };
int wake(struct task_struct *p, struct sock *sk, struct cfs_rq *rq) { return p->pid + sk->sk_err + rq->nr_running; }
const char linux_banner[] = "Linux version 6.1.0 (a@b) #1\n";
void _stext(void) {}
END
    x86_64-linux-gnu-gcc -O2 -g -nostdlib -static -fno-toplevel-reorder -e _stext members.c -o vmlinux
}

@test "a missing member leads to its successor, its forerunner or a nested struct's" {
    build_kernel_with_members
    xr 1 --force vmlinux 'wake p->state' 'wake rq->nr_queued' 'wake sk->sk_daddr' 'wake (*sk).skc_family'
    stderr_has "no member 'state'; in Linux 5.14 it became p->__state, which this kernel has"
    stderr_has "no member 'nr_queued'; in Linux 6.14 it replaced rq->nr_running, which this kernel has"
    stderr_has "no member 'sk_daddr'; near names: sk->__sk_common.skc_daddr"
    stderr_has "near names: (*sk).__sk_common.skc_family"
    xr 0 --force vmlinux 'wake p->__state sk->__sk_common.skc_daddr (*sk).__sk_common.skc_family'
}

@test "every missing member of a spec is reported, in the JSON and by check too" {
    build_kernel_with_members
    echo 'wake p->state p->pid sk->sk_daddr|sk->other ?p->optional p->nonesuch typo' >list
    want=('["struct task_struct","state","__state"]' '["struct sock","sk_daddr","__sk_common.skc_daddr"]'
        '["struct task_struct","nonesuch",null]')
    json 1 --force vmlinux -f list
    query_is '.specs[].missing_members[] | [.owner, .name, .suggestions[0]]' "${want[@]}"
    query_is '.specs[].suggestions[0]' __state
    for name in state sk_daddr nonesuch typo; do stderr_has "'$name'"; done
    json 1 check --force vmlinux -f list
    query_is '.targets[].specs[].missing_members[] | [.owner, .name, .suggestions[0]]' "${want[@]}"
    echo 'kprobe:wake { print(((struct task_struct *)arg0)->state); }' >wake.bt
    json 1 check --force vmlinux -f wake.bt
    query_is '.targets[].specs[].missing_members[] | [.owner, .name, .suggestions[0]]' "${want[0]}"
    all_valid
}
