#!/usr/bin/env bats
# sys_NAME: which function a system call enters, and where its arguments are.
# shellcheck disable=SC2016,SC2030,SC2031  # $argN is the kernel's syntax, and each test has its own $output
load helper

TABLE=$FIXTURES/values/syscall_table

# write_map [TYPE:]NAME...
write_map() {
    local address=${BASE:-0x81000000} name
    for name in _stext "$@" _etext; do
        [[ $name == ?:* ]] || name=T:$name
        printf '%08x %s %s\n' "$address" "${name%:*}" "${name#*:}"
        address=$((address + 256))
    done >System.map
}

@test "the kernel's own table decides the entry" {
    xr 0 "$TABLE" sys_stat sys_lseek sys_newstat
    output_is 'p:probe/sys_stat __x64_sys_newstat+0' 'p:probe/sys_lseek __x64_sys_vendor_lseek+0' \
        'p:probe/sys_newstat __x64_sys_newstat+0'
    stderr_lacks mainline
}

@test "an entry that two calls share fails, unless it is asked for by the kernel's name" {
    xr 1 "$TABLE" sys_fstat
    output_is 'p:probe/sys_fstat __x64_sys_newfstat+0'
    stderr_has 'also the entry of the system call lstat'
    xr 0 --allow extra-hits "$TABLE" sys_fstat
    xr 0 "$TABLE" sys_newfstat
}

@test "a glob takes the entries that the calls take" {
    xr 0 "$TABLE" 'sys_sta[t]'
    output_is 'p:probe/sys_stat __x64_sys_newstat+0'
    xr 0 "$TABLE" 'sys_newsta[t]'
    output_is 'p:probe/sys_newstat __x64_sys_newstat+0'
}

@test "a call that the kernel lacks is missing" {
    xr 1 "$TABLE" sys_mmap sys_mprotect sys_munmap
    output_is
    stderr_has 'lacks the system call mmap; to see the attempts, which get ENOSYS, ask for __x64_sys_mmap'
    stderr_has 'lacks the system call mprotect'
    stderr_has 'lacks the system call munmap'
    xr 0 "$TABLE" 'sys_mmap || sys_read' __x64_sys_mmap
    output_has '__x64_sys_read+0'
    output_has '__x64_sys_mmap+0'
}

@test "an entry that the dispatch switch inlined misses its calls" {
    xr 0 "$FIXTURES/values/syscall_switch" sys_write
    xr 1 "$FIXTURES/values/syscall_switch" sys_read
    stderr_has 'inlined into x64_sys_call'
}

@test "a map gets mainline's entries, and a note that names the file which would decide" {
    write_map __ia32_sys_{read,pread64,ia32_pread64,getuid,getuid16} W:__ia32_sys_vm86
    xr 0 --arch i386 System.map sys_pread64 sys_getuid sys_getuid32
    output_is 'p:probe/sys_pread64 __ia32_sys_ia32_pread64+0' 'p:probe/sys_getuid __ia32_sys_getuid16+0' \
        'p:probe/sys_getuid32 __ia32_sys_getuid+0'
    stderr_has "vmlinux would show this one's own table"
    stderr_has 'ask for sys_getuid32'
    xr 1 --arch i386 System.map sys_vm86
    stderr_has 'lacks the system call vm86'
}

@test "an old kernel's map has the plain entries, and no calls for 64-bit time" {
    write_map sys_pread64 sys_futex
    xr 0 --arch i386 System.map sys_pread64 sys_futex
    output_is 'p:probe/sys_pread64 sys_pread64+0' 'p:probe/sys_futex sys_futex+0'
    xr 1 --arch i386 System.map sys_futex_time64
    stderr_has 'lacks the system call futex_time64'
}

@test "a function that no call of this ABI enters is no system call" {
    write_map __riscv_sys_{open,openat,of_the_future}
    xr 1 --arch riscv32 System.map sys_open
    stderr_has 'no system call of riscv32 enters sys_open'
    xr 0 --force --arch riscv32 System.map sys_of_the_future __riscv_sys_open
}

# words ABI ARGUMENTS WANT. The offsets are those of each kernel's struct pt_regs.
words() {
    xr 0 "$FIXTURES/$1/vmlinux" "sys_write $2"
    assert_equal "$(cut -d' ' -f3- <<<"$output")" "$3"
}

@test "\$argN is the call's argument, however the entry is passed it" {
    words x86_64 'a=$arg2 $arg4 b=+8($arg2):u8 c=$arg2:string' \
        'a=+104(%di) +56(%di) b=+8(+104(%di)):u8 c=+0(+104(%di)):ustring'
    words s390x 'a=$arg3:u32 b=((char *)$arg2)[1]' 'a=+60(%r2):u32 b=+u1(+48(%r2)):x8'
    words s390x 'a=+0($arg2):string b=+0(+8($arg2)):u32 c=+u4($arg2)' \
        'a=+u0(+48(%r2)):string b=+u0(+u8(+48(%r2))):u32 c=+u4(+48(%r2))'
    words arm 'a=$arg2 b=$arg6' 'a=%r1 b=+4(%sp)'
    xr 1 "$FIXTURES/x86_64/vmlinux" 'sys_write $arg7'
    stderr_has 'write $arg1 to $arg6'
}

@test "the wrapper's own name keeps the wrapper's argument" {
    xr 0 "$FIXTURES/x86_64/vmlinux" '__x64_sys_write a=+104($arg1)'
    output_has ' a=+104($arg1)'
}

@test "a map shows whether the entries take saved registers" {
    BASE=0x1000000000000000 write_map __s390x_sys_read __se_sys_read
    xr 0 --arch s390x System.map 'sys_read $arg2'
    output_has ' %r3'
    BASE=0x1000000000000000 write_map __s390x_sys_read __se_sys_read __do_syscall
    xr 0 --arch s390x System.map 'sys_read $arg2'
    output_has ' +48(%r2)'
    write_map sys_read system_call_exception
    xr 0 --arch ppc32 System.map 'sys_read $arg2'
    output_has ' +16(%gpr3)'
    write_map sys_read __se_sys_read system_call_exception
    xr 0 --arch ppc32 System.map 'sys_read $arg2'
    output_has ' %gpr4'
}

@test "a stub that link-time optimisation made local is still one" {
    write_map t:{sys_ni_syscall,__x64_sys_{acct,quotactl},helper,__x64_sys_read}
    sed -i 's/^/ffffffff/' System.map
    xr 1 --arch x86_64 System.map sys_quotactl sys_read
    output_is 'p:probe/sys_read __x64_sys_read+0'
    stderr_has 'lacks the system call quotactl'
}

@test "a sign-extended map of a 32-bit MIPS kernel gets that ABI's calls" {
    write_map except_vec3_generic handle_sys sys_umount sys_oldumount
    sed -i 's/^/ffffffff/' System.map
    xr 0 --arch mips --cmdline rcutree.use_softirq=0 System.map sys_umount
    output_is 'p:probe/sys_umount sys_oldumount+0'
    sed -i 's/handle_sys$/handle_sys64/' System.map
    xr 0 --arch mips --cmdline rcutree.use_softirq=0 System.map sys_umount
    output_is 'p:probe/sys_umount sys_umount+0'
}
