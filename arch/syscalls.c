/*
 * The system calls of each ABI, by the names of its uapi headers. A word is [NUMBER:]NAME[=ENTRY]. Without NUMBER it
 * follows the one before. ENTRY is the function that mainline gives the call, less "sys_", where that is not NAME; if
 * it is empty, the call has none. An ABI's later list amends its earlier ones, and the name "-" takes a call away.
 */
#include "arch/syscalls.h"

#include <stdlib.h>

/* Calls since Linux 5.1 have one number everywhere. */
static const char unified[] =
	"424:pidfd_send_signal io_uring_setup io_uring_enter io_uring_register open_tree move_mount fsopen fsconfig "
	"fsmount fspick pidfd_open clone3 close_range openat2 pidfd_getfd faccessat2 process_madvise epoll_pwait2 "
	"mount_setattr quotactl_fd landlock_create_ruleset landlock_add_rule landlock_restrict_self memfd_secret "
	"process_mrelease futex_waitv set_mempolicy_home_node cachestat fchmodat2 map_shadow_stack futex_wake "
	"futex_wait futex_requeue statmount listmount lsm_get_self_attr lsm_set_self_attr lsm_list_modules mseal "
	"setxattrat getxattrat listxattrat removexattrat open_tree_attr file_getattr file_setattr listns "
	"rseq_slice_yield fchroot";

static const char time64[] =
	"403:clock_gettime64=clock_gettime clock_settime64=clock_settime clock_adjtime64=clock_adjtime "
	"clock_getres_time64=clock_getres clock_nanosleep_time64=clock_nanosleep timer_gettime64=timer_gettime "
	"timer_settime64=timer_settime timerfd_gettime64=timerfd_gettime timerfd_settime64=timerfd_settime "
	"utimensat_time64=utimensat pselect6_time64=pselect6 ppoll_time64=ppoll "
	"416:io_pgetevents_time64=io_pgetevents recvmmsg_time64=recvmmsg mq_timedsend_time64=mq_timedsend "
	"mq_timedreceive_time64=mq_timedreceive semtimedop_time64=semtimedop rt_sigtimedwait_time64=rt_sigtimedwait "
	"futex_time64=futex sched_rr_get_interval_time64=sched_rr_get_interval";

static const char generic[] =
	"io_setup io_destroy io_submit io_cancel io_getevents setxattr lsetxattr fsetxattr getxattr lgetxattr "
	"fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr getcwd lookup_dcookie "
	"eventfd2 epoll_create1 epoll_ctl epoll_pwait dup dup3 fcntl inotify_init1 inotify_add_watch inotify_rm_watch "
	"ioctl ioprio_set ioprio_get flock mknodat mkdirat unlinkat symlinkat linkat 39:umount2=umount mount "
	"pivot_root nfsservctl statfs fstatfs truncate ftruncate fallocate faccessat chdir fchdir chroot fchmod "
	"fchmodat fchownat fchown openat close vhangup pipe2 quotactl getdents64 lseek read write readv writev "
	"pread64 pwrite64 preadv pwritev sendfile=sendfile64 pselect6 ppoll signalfd4 vmsplice splice tee readlinkat "
	"newfstatat fstat=newfstat sync fsync fdatasync sync_file_range timerfd_create timerfd_settime "
	"timerfd_gettime utimensat acct capget capset personality exit exit_group waitid set_tid_address unshare "
	"futex set_robust_list get_robust_list nanosleep getitimer setitimer kexec_load init_module delete_module "
	"timer_create timer_gettime timer_getoverrun timer_settime timer_delete clock_settime clock_gettime "
	"clock_getres clock_nanosleep syslog ptrace sched_setparam sched_setscheduler sched_getscheduler "
	"sched_getparam sched_setaffinity sched_getaffinity sched_yield sched_get_priority_max sched_get_priority_min "
	"sched_rr_get_interval restart_syscall kill tkill tgkill sigaltstack rt_sigsuspend rt_sigaction "
	"rt_sigprocmask rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigreturn setpriority getpriority reboot "
	"setregid setgid setreuid setuid setresuid getresuid setresgid getresgid setfsuid setfsgid times setpgid "
	"getpgid getsid setsid getgroups setgroups uname=newuname sethostname setdomainname 165:getrusage umask prctl "
	"getcpu gettimeofday settimeofday adjtimex getpid getppid getuid geteuid getgid getegid gettid sysinfo "
	"mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr msgget msgctl msgrcv msgsnd semget "
	"semctl semtimedop semop shmget shmctl shmat shmdt socket socketpair bind listen accept connect getsockname "
	"getpeername sendto recvfrom setsockopt getsockopt shutdown sendmsg recvmsg readahead brk munmap mremap "
	"add_key request_key keyctl clone execve mmap fadvise64=fadvise64_64 swapon swapoff mprotect msync mlock "
	"munlock mlockall munlockall mincore madvise remap_file_pages mbind get_mempolicy set_mempolicy migrate_pages "
	"move_pages rt_tgsigqueueinfo perf_event_open accept4 recvmmsg 260:wait4 prlimit64 fanotify_init "
	"fanotify_mark name_to_handle_at open_by_handle_at clock_adjtime syncfs setns sendmmsg process_vm_readv "
	"process_vm_writev kcmp finit_module sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create bpf "
	"execveat userfaultfd membarrier mlock2 copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free "
	"statx io_pgetevents rseq kexec_file_load";

static const char x86_64_calls[] =
	"read write open close stat=newstat fstat=newfstat lstat=newlstat poll lseek mmap mprotect munmap brk "
	"rt_sigaction rt_sigprocmask rt_sigreturn ioctl pread64 pwrite64 readv writev access pipe select sched_yield "
	"mremap msync mincore madvise shmget shmat shmctl dup dup2 pause nanosleep getitimer alarm setitimer getpid "
	"sendfile=sendfile64 socket connect accept sendto recvfrom sendmsg recvmsg shutdown bind listen getsockname "
	"getpeername socketpair setsockopt getsockopt clone fork vfork execve exit wait4 kill uname=newuname semget "
	"semop semctl shmdt msgget msgsnd msgrcv msgctl fcntl flock fsync fdatasync truncate ftruncate getdents "
	"getcwd chdir fchdir rename mkdir rmdir creat link unlink symlink readlink chmod fchmod chown fchown lchown "
	"umask gettimeofday getrlimit getrusage sysinfo times ptrace getuid syslog getgid setuid setgid geteuid "
	"getegid setpgid getppid getpgrp setsid setreuid setregid getgroups setgroups setresuid getresuid setresgid "
	"getresgid getpgid setfsuid setfsgid getsid capget capset rt_sigpending rt_sigtimedwait rt_sigqueueinfo "
	"rt_sigsuspend sigaltstack utime mknod uselib= personality ustat statfs fstatfs sysfs getpriority setpriority "
	"sched_setparam sched_getparam sched_setscheduler sched_getscheduler sched_get_priority_max "
	"sched_get_priority_min sched_rr_get_interval mlock munlock mlockall munlockall vhangup modify_ldt pivot_root "
	"_sysctl=sysctl prctl arch_prctl adjtimex setrlimit chroot sync acct settimeofday mount umount2=umount swapon "
	"swapoff reboot sethostname setdomainname iopl ioperm create_module= init_module delete_module "
	"get_kernel_syms= query_module= quotactl nfsservctl getpmsg= putpmsg= afs_syscall= tuxcall= security= gettid "
	"readahead setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr "
	"removexattr lremovexattr fremovexattr tkill time futex sched_setaffinity sched_getaffinity set_thread_area= "
	"io_setup io_destroy io_getevents io_submit io_cancel get_thread_area= lookup_dcookie epoll_create "
	"epoll_ctl_old= epoll_wait_old= remap_file_pages getdents64 set_tid_address restart_syscall semtimedop "
	"fadvise64 timer_create timer_settime timer_gettime timer_getoverrun timer_delete clock_settime clock_gettime "
	"clock_getres clock_nanosleep exit_group epoll_wait epoll_ctl tgkill utimes vserver= mbind set_mempolicy "
	"get_mempolicy mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr kexec_load waitid "
	"add_key request_key keyctl ioprio_set ioprio_get inotify_init inotify_add_watch inotify_rm_watch "
	"migrate_pages openat mkdirat mknodat fchownat futimesat newfstatat unlinkat renameat linkat symlinkat "
	"readlinkat fchmodat faccessat pselect6 ppoll unshare set_robust_list get_robust_list splice tee "
	"sync_file_range vmsplice move_pages utimensat epoll_pwait signalfd timerfd_create eventfd fallocate "
	"timerfd_settime timerfd_gettime accept4 signalfd4 eventfd2 epoll_create1 dup3 pipe2 inotify_init1 preadv "
	"pwritev rt_tgsigqueueinfo perf_event_open recvmmsg fanotify_init fanotify_mark prlimit64 name_to_handle_at "
	"open_by_handle_at clock_adjtime syncfs sendmmsg setns getcpu process_vm_readv process_vm_writev kcmp "
	"finit_module sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create kexec_file_load bpf "
	"execveat userfaultfd membarrier mlock2 copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free "
	"statx io_pgetevents rseq uretprobe uprobe";

static const char i386_calls[] =
	"restart_syscall exit fork read write open close waitpid creat link unlink execve chdir time=time32 mknod "
	"chmod lchown=lchown16 break= oldstat=stat lseek getpid mount umount=oldumount setuid=setuid16 "
	"getuid=getuid16 stime=stime32 ptrace alarm oldfstat=fstat pause utime=utime32 stty= gtty= access nice ftime= "
	"sync kill rename mkdir rmdir dup pipe times prof= brk setgid=setgid16 getgid=getgid16 signal "
	"geteuid=geteuid16 getegid=getegid16 acct umount2=umount lock= ioctl fcntl mpx= setpgid ulimit= "
	"oldolduname=olduname umask chroot ustat dup2 getppid getpgrp setsid sigaction sgetmask ssetmask "
	"setreuid=setreuid16 setregid=setregid16 sigsuspend sigpending sethostname setrlimit getrlimit=old_getrlimit "
	"getrusage gettimeofday settimeofday getgroups=getgroups16 setgroups=setgroups16 select=old_select symlink "
	"oldlstat=lstat readlink uselib swapon reboot readdir=old_readdir mmap=old_mmap munmap truncate ftruncate "
	"fchmod fchown=fchown16 getpriority setpriority profil= statfs fstatfs ioperm socketcall syslog setitimer "
	"getitimer stat=newstat lstat=newlstat fstat=newfstat olduname=uname iopl vhangup idle= vm86old wait4 swapoff "
	"sysinfo ipc fsync sigreturn clone setdomainname uname=newuname modify_ldt adjtimex=adjtimex_time32 mprotect "
	"sigprocmask create_module= init_module delete_module get_kernel_syms= quotactl getpgid fchdir bdflush sysfs "
	"personality afs_syscall= setfsuid=setfsuid16 setfsgid=setfsgid16 _llseek=llseek getdents _newselect=select "
	"flock msync readv writev getsid fdatasync _sysctl=sysctl mlock munlock mlockall munlockall sched_setparam "
	"sched_getparam sched_setscheduler sched_getscheduler sched_yield sched_get_priority_max "
	"sched_get_priority_min sched_rr_get_interval=sched_rr_get_interval_time32 nanosleep=nanosleep_time32 mremap "
	"setresuid=setresuid16 getresuid=getresuid16 vm86 query_module= poll nfsservctl setresgid=setresgid16 "
	"getresgid=getresgid16 prctl rt_sigreturn rt_sigaction rt_sigprocmask rt_sigpending "
	"rt_sigtimedwait=rt_sigtimedwait_time32 rt_sigqueueinfo rt_sigsuspend pread64=ia32_pread64 "
	"pwrite64=ia32_pwrite64 chown=chown16 getcwd capget capset sigaltstack sendfile getpmsg= putpmsg= vfork "
	"ugetrlimit=getrlimit mmap2=mmap_pgoff truncate64=ia32_truncate64 ftruncate64=ia32_ftruncate64 stat64 lstat64 "
	"fstat64 lchown32=lchown getuid32=getuid getgid32=getgid geteuid32=geteuid getegid32=getegid "
	"setreuid32=setreuid setregid32=setregid getgroups32=getgroups setgroups32=setgroups fchown32=fchown "
	"setresuid32=setresuid getresuid32=getresuid setresgid32=setresgid getresgid32=getresgid chown32=chown "
	"setuid32=setuid setgid32=setgid setfsuid32=setfsuid setfsgid32=setfsgid pivot_root mincore madvise "
	"getdents64 fcntl64 224:gettid readahead=ia32_readahead setxattr lsetxattr fsetxattr getxattr lgetxattr "
	"fgetxattr listxattr llistxattr flistxattr removexattr lremovexattr fremovexattr tkill sendfile64 "
	"futex=futex_time32 sched_setaffinity sched_getaffinity set_thread_area get_thread_area io_setup io_destroy "
	"io_getevents=io_getevents_time32 io_submit io_cancel fadvise64=ia32_fadvise64 252:exit_group lookup_dcookie "
	"epoll_create epoll_ctl epoll_wait remap_file_pages set_tid_address timer_create "
	"timer_settime=timer_settime32 timer_gettime=timer_gettime32 timer_getoverrun timer_delete "
	"clock_settime=clock_settime32 clock_gettime=clock_gettime32 clock_getres=clock_getres_time32 "
	"clock_nanosleep=clock_nanosleep_time32 statfs64 fstatfs64 tgkill utimes=utimes_time32 "
	"fadvise64_64=ia32_fadvise64_64 vserver= mbind get_mempolicy set_mempolicy mq_open mq_unlink "
	"mq_timedsend=mq_timedsend_time32 mq_timedreceive=mq_timedreceive_time32 mq_notify mq_getsetattr kexec_load "
	"waitid 286:add_key request_key keyctl ioprio_set ioprio_get inotify_init inotify_add_watch inotify_rm_watch "
	"migrate_pages openat mkdirat mknodat fchownat futimesat=futimesat_time32 fstatat64 unlinkat renameat linkat "
	"symlinkat readlinkat fchmodat faccessat pselect6=pselect6_time32 ppoll=ppoll_time32 unshare set_robust_list "
	"get_robust_list splice sync_file_range=ia32_sync_file_range tee vmsplice move_pages getcpu epoll_pwait "
	"utimensat=utimensat_time32 signalfd timerfd_create eventfd fallocate=ia32_fallocate "
	"timerfd_settime=timerfd_settime32 timerfd_gettime=timerfd_gettime32 signalfd4 eventfd2 epoll_create1 dup3 "
	"pipe2 inotify_init1 preadv pwritev rt_tgsigqueueinfo perf_event_open recvmmsg=recvmmsg_time32 fanotify_init "
	"fanotify_mark prlimit64 name_to_handle_at open_by_handle_at clock_adjtime=clock_adjtime32 syncfs sendmmsg "
	"setns process_vm_readv process_vm_writev kcmp finit_module sched_setattr sched_getattr renameat2 seccomp "
	"getrandom memfd_create bpf execveat socket socketpair bind connect listen accept4 getsockopt setsockopt "
	"getsockname getpeername sendto sendmsg recvfrom recvmsg shutdown userfaultfd membarrier mlock2 "
	"copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx arch_prctl "
	"io_pgetevents=io_pgetevents_time32 rseq 393:semget semctl shmget shmctl shmat shmdt msgget msgsnd msgrcv "
	"msgctl";

static const char arm_calls[] =
	"restart_syscall exit fork read write open close 8:creat link unlink execve chdir 14:mknod chmod "
	"lchown=lchown16 19:lseek getpid mount 23:setuid=setuid16 getuid=getuid16 26:ptrace 29:pause 33:access nice "
	"36:sync kill rename mkdir rmdir dup pipe times 45:brk setgid=setgid16 getgid=getgid16 49:geteuid=geteuid16 "
	"getegid=getegid16 acct umount2=umount 54:ioctl fcntl 57:setpgid 60:umask chroot ustat dup2 getppid getpgrp "
	"setsid sigaction 70:setreuid=setreuid16 setregid=setregid16 sigsuspend sigpending sethostname setrlimit "
	"77:getrusage gettimeofday settimeofday getgroups=getgroups16 setgroups=setgroups16 83:symlink 85:readlink "
	"uselib swapon reboot 91:munmap truncate ftruncate fchmod fchown=fchown16 getpriority setpriority 99:statfs "
	"fstatfs 103:syslog setitimer getitimer stat=newstat lstat=newlstat fstat=newfstat 111:vhangup 114:wait4 "
	"swapoff sysinfo 118:fsync sigreturn clone setdomainname uname=newuname 124:adjtimex=adjtimex_time32 mprotect "
	"sigprocmask 128:init_module delete_module 131:quotactl getpgid fchdir bdflush sysfs personality "
	"138:setfsuid=setfsuid16 setfsgid=setfsgid16 _llseek=llseek getdents _newselect=select flock msync readv "
	"writev getsid fdatasync _sysctl=sysctl mlock munlock mlockall munlockall sched_setparam sched_getparam "
	"sched_setscheduler sched_getscheduler sched_yield sched_get_priority_max sched_get_priority_min "
	"sched_rr_get_interval=sched_rr_get_interval_time32 nanosleep=nanosleep_time32 mremap setresuid=setresuid16 "
	"getresuid=getresuid16 168:poll nfsservctl setresgid=setresgid16 getresgid=getresgid16 prctl rt_sigreturn "
	"rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait=rt_sigtimedwait_time32 rt_sigqueueinfo "
	"rt_sigsuspend pread64 pwrite64 chown=chown16 getcwd capget capset sigaltstack sendfile 190:vfork "
	"ugetrlimit=getrlimit mmap2=mmap_pgoff truncate64 ftruncate64 stat64 lstat64 fstat64 lchown32=lchown "
	"getuid32=getuid getgid32=getgid geteuid32=geteuid getegid32=getegid setreuid32=setreuid setregid32=setregid "
	"getgroups32=getgroups setgroups32=setgroups fchown32=fchown setresuid32=setresuid getresuid32=getresuid "
	"setresgid32=setresgid getresgid32=getresgid chown32=chown setuid32=setuid setgid32=setgid "
	"setfsuid32=setfsuid setfsgid32=setfsgid getdents64 pivot_root mincore madvise fcntl64 224:gettid readahead "
	"setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr "
	"lremovexattr fremovexattr tkill sendfile64 futex=futex_time32 sched_setaffinity sched_getaffinity io_setup "
	"io_destroy io_getevents=io_getevents_time32 io_submit io_cancel exit_group lookup_dcookie epoll_create "
	"epoll_ctl epoll_wait remap_file_pages 256:set_tid_address timer_create timer_settime=timer_settime32 "
	"timer_gettime=timer_gettime32 timer_getoverrun timer_delete clock_settime=clock_settime32 "
	"clock_gettime=clock_gettime32 clock_getres=clock_getres_time32 clock_nanosleep=clock_nanosleep_time32 "
	"statfs64 fstatfs64 tgkill utimes=utimes_time32 arm_fadvise64_64 pciconfig_iobase pciconfig_read "
	"pciconfig_write mq_open mq_unlink mq_timedsend=mq_timedsend_time32 mq_timedreceive=mq_timedreceive_time32 "
	"mq_notify mq_getsetattr waitid socket bind connect listen accept getsockname getpeername socketpair send "
	"sendto recv recvfrom shutdown setsockopt getsockopt sendmsg recvmsg semop semget semctl=old_semctl msgsnd "
	"msgrcv msgget msgctl=old_msgctl shmat shmdt shmget shmctl=old_shmctl add_key request_key keyctl "
	"semtimedop=semtimedop_time32 vserver= ioprio_set ioprio_get inotify_init inotify_add_watch inotify_rm_watch "
	"mbind get_mempolicy set_mempolicy openat mkdirat mknodat fchownat futimesat=futimesat_time32 fstatat64 "
	"unlinkat renameat linkat symlinkat readlinkat fchmodat faccessat pselect6=pselect6_time32 ppoll=ppoll_time32 "
	"unshare set_robust_list get_robust_list splice arm_sync_file_range=sync_file_range2 tee vmsplice move_pages "
	"getcpu epoll_pwait kexec_load utimensat=utimensat_time32 signalfd timerfd_create eventfd fallocate "
	"timerfd_settime=timerfd_settime32 timerfd_gettime=timerfd_gettime32 signalfd4 eventfd2 epoll_create1 dup3 "
	"pipe2 inotify_init1 preadv pwritev rt_tgsigqueueinfo perf_event_open recvmmsg=recvmmsg_time32 accept4 "
	"fanotify_init fanotify_mark prlimit64 name_to_handle_at open_by_handle_at clock_adjtime=clock_adjtime32 "
	"syncfs sendmmsg setns process_vm_readv process_vm_writev kcmp finit_module sched_setattr sched_getattr "
	"renameat2 seccomp getrandom memfd_create bpf execveat userfaultfd membarrier mlock2 copy_file_range preadv2 "
	"pwritev2 pkey_mprotect pkey_alloc pkey_free statx rseq io_pgetevents=io_pgetevents_time32 migrate_pages "
	"kexec_file_load 447:-";

static const char arm64_calls[] = "38:renameat 92:personality=arm64_personality 163:getrlimit setrlimit";

static const char riscv64_calls[] = "163:getrlimit setrlimit 258:riscv_hwprobe riscv_flush_icache";

static const char riscv32_calls[] =
	"4:- 25:fcntl64 43:statfs64 fstatfs64 truncate64 ftruncate64 62:llseek 71:sendfile64 - - 79:- - 86:- - - 98:- "
	"101:- 108:- 110:- 112:- - - - 127:- 137:- 169:- - - 182:- - 192:- 222:mmap2 fadvise64_64 243:- "
	"258:riscv_hwprobe riscv_flush_icache - 266:- 292:-";

static const char ppc64_calls[] =
	"restart_syscall exit fork read write open close waitpid creat link unlink execve chdir time mknod chmod "
	"lchown break= oldstat= lseek getpid mount umount= setuid getuid stime ptrace alarm oldfstat= pause utime "
	"stty= gtty= access nice ftime= sync kill rename mkdir rmdir dup pipe times prof= brk setgid getgid signal "
	"geteuid getegid acct umount2=umount lock= ioctl fcntl mpx= setpgid ulimit= oldolduname= umask chroot ustat "
	"dup2 getppid getpgrp setsid sigaction= sgetmask ssetmask setreuid setregid sigsuspend= sigpending= "
	"sethostname setrlimit getrlimit= getrusage gettimeofday settimeofday getgroups setgroups select= symlink "
	"oldlstat= readlink uselib swapon reboot readdir= mmap munmap truncate ftruncate fchmod fchown getpriority "
	"setpriority profil= statfs fstatfs ioperm= socketcall syslog setitimer getitimer stat=newstat lstat=newlstat "
	"fstat=newfstat olduname= iopl= vhangup idle= vm86= wait4 swapoff sysinfo ipc fsync sigreturn= clone "
	"setdomainname uname=newuname modify_ldt= adjtimex mprotect sigprocmask= create_module= init_module "
	"delete_module get_kernel_syms= quotactl getpgid fchdir bdflush sysfs personality=ppc64_personality "
	"afs_syscall= setfsuid setfsgid _llseek=llseek getdents _newselect=select flock msync readv writev getsid "
	"fdatasync _sysctl=sysctl mlock munlock mlockall munlockall sched_setparam sched_getparam sched_setscheduler "
	"sched_getscheduler sched_yield sched_get_priority_max sched_get_priority_min sched_rr_get_interval nanosleep "
	"mremap setresuid getresuid query_module= poll nfsservctl setresgid getresgid prctl rt_sigreturn rt_sigaction "
	"rt_sigprocmask rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend pread64 pwrite64 chown getcwd "
	"capget capset sigaltstack sendfile=sendfile64 getpmsg= putpmsg= vfork ugetrlimit=getrlimit readahead "
	"198:pciconfig_read pciconfig_write pciconfig_iobase multiplexer= getdents64 pivot_root 205:madvise mincore "
	"gettid tkill setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr "
	"removexattr lremovexattr fremovexattr futex sched_setaffinity sched_getaffinity 225:tuxcall= 227:io_setup "
	"io_destroy io_getevents io_submit io_cancel set_tid_address fadvise64 exit_group lookup_dcookie epoll_create "
	"epoll_ctl epoll_wait remap_file_pages timer_create timer_settime timer_gettime timer_getoverrun timer_delete "
	"clock_settime clock_gettime clock_getres clock_nanosleep swapcontext tgkill utimes statfs64 fstatfs64 "
	"255:rtas sys_debug_setcontext= 258:migrate_pages mbind get_mempolicy set_mempolicy mq_open mq_unlink "
	"mq_timedsend mq_timedreceive mq_notify mq_getsetattr kexec_load add_key request_key keyctl waitid ioprio_set "
	"ioprio_get inotify_init inotify_add_watch inotify_rm_watch spu_run spu_create pselect6 ppoll unshare splice "
	"tee vmsplice openat mkdirat mknodat fchownat futimesat newfstatat unlinkat renameat linkat symlinkat "
	"readlinkat fchmodat faccessat get_robust_list set_robust_list move_pages getcpu epoll_pwait utimensat "
	"signalfd timerfd_create eventfd sync_file_range2 fallocate subpage_prot timerfd_settime timerfd_gettime "
	"signalfd4 eventfd2 epoll_create1 dup3 pipe2 inotify_init1 perf_event_open preadv pwritev rt_tgsigqueueinfo "
	"fanotify_init fanotify_mark prlimit64 socket bind connect listen accept getsockname getpeername socketpair "
	"send sendto recv recvfrom shutdown setsockopt getsockopt sendmsg recvmsg recvmmsg accept4 name_to_handle_at "
	"open_by_handle_at clock_adjtime syncfs sendmmsg setns process_vm_readv process_vm_writev finit_module kcmp "
	"sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create bpf execveat switch_endian userfaultfd "
	"membarrier 378:mlock2 copy_file_range preadv2 pwritev2 kexec_file_load statx pkey_alloc pkey_free "
	"pkey_mprotect rseq io_pgetevents 392:semtimedop semget semctl shmget shmctl shmat shmdt msgget msgsnd msgrcv "
	"msgctl 447:- 453:map_shadow_stack=";

static const char ppc32_calls[] =
	"13:time=time32 18:oldstat=stat 22:umount=oldumount 25:stime=stime32 28:oldfstat=fstat 30:utime=utime32 "
	"59:oldolduname=olduname 67:sigaction 72:sigsuspend sigpending 76:getrlimit=old_getrlimit "
	"82:select=old_select 84:oldlstat=lstat 89:readdir=old_readdir 109:olduname=uname 119:sigreturn "
	"124:adjtimex=adjtimex_time32 126:sigprocmask 136:personality "
	"161:sched_rr_get_interval=sched_rr_get_interval_time32 nanosleep=nanosleep_time32 "
	"176:rt_sigtimedwait=rt_sigtimedwait_time32 179:pread64=ppc_pread64 pwrite64=ppc_pwrite64 186:sendfile "
	"191:readahead=ppc_readahead mmap2 truncate64=ppc_truncate64 ftruncate64=ppc_ftruncate64 stat64 lstat64 "
	"fstat64 204:fcntl64 221:futex=futex_time32 226:sendfile64 229:io_getevents=io_getevents_time32 "
	"233:fadvise64=ppc32_fadvise64 241:timer_settime=timer_settime32 timer_gettime=timer_gettime32 "
	"245:clock_settime=clock_settime32 clock_gettime=clock_gettime32 clock_getres=clock_getres_time32 "
	"clock_nanosleep=clock_nanosleep_time32 251:utimes=utimes_time32 254:fadvise64_64=ppc_fadvise64_64 "
	"256:sys_debug_setcontext=debug_setcontext 264:mq_timedsend=mq_timedsend_time32 "
	"mq_timedreceive=mq_timedreceive_time32 280:pselect6=pselect6_time32 ppoll=ppoll_time32 "
	"290:futimesat=futimesat_time32 fstatat64 304:utimensat=utimensat_time32 "
	"308:sync_file_range2=ppc_sync_file_range2 fallocate=ppc_fallocate 311:timerfd_settime=timerfd_settime32 "
	"timerfd_gettime=timerfd_gettime32 343:recvmmsg=recvmmsg_time32 347:clock_adjtime=clock_adjtime32 "
	"363:switch_endian= 388:io_pgetevents=io_pgetevents_time32 392:-";

static const char s390x_calls[] =
	"1:exit fork read write open close restart_syscall creat link unlink execve chdir 14:mknod chmod 19:lseek "
	"getpid mount umount=oldumount 26:ptrace alarm 29:pause utime 33:access nice 36:sync kill rename mkdir rmdir "
	"dup pipe times 45:brk 48:signal 51:acct umount2=umount 54:ioctl fcntl 57:setpgid 60:umask chroot ustat dup2 "
	"getppid getpgrp setsid sigaction 72:sigsuspend sigpending sethostname setrlimit 77:getrusage gettimeofday "
	"settimeofday 83:symlink 85:readlink uselib swapon reboot readdir= mmap=old_mmap munmap truncate ftruncate "
	"fchmod 96:getpriority setpriority 99:statfs fstatfs 102:socketcall syslog setitimer getitimer stat=newstat "
	"lstat=newlstat fstat=newfstat 110:lookup_dcookie vhangup idle= 114:wait4 swapoff sysinfo ipc=s390_ipc fsync "
	"sigreturn clone setdomainname uname=newuname 124:adjtimex mprotect sigprocmask create_module= init_module "
	"delete_module get_kernel_syms= quotactl getpgid fchdir bdflush sysfs personality=s390_personality "
	"afs_syscall= 141:getdents select flock msync readv writev getsid fdatasync _sysctl=sysctl mlock munlock "
	"mlockall munlockall sched_setparam sched_getparam sched_setscheduler sched_getscheduler sched_yield "
	"sched_get_priority_max sched_get_priority_min sched_rr_get_interval nanosleep mremap 167:query_module= poll "
	"nfsservctl 172:prctl rt_sigreturn rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait rt_sigqueueinfo "
	"rt_sigsuspend pread64 pwrite64 183:getcwd capget capset sigaltstack sendfile=sendfile64 getpmsg= putpmsg= "
	"vfork getrlimit 198:lchown getuid getgid geteuid getegid setreuid setregid getgroups setgroups fchown "
	"setresuid getresuid setresgid getresgid chown setuid setgid setfsuid setfsgid pivot_root mincore madvise "
	"getdents64 222:readahead 224:setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr "
	"flistxattr removexattr lremovexattr fremovexattr gettid tkill futex sched_setaffinity sched_getaffinity "
	"tgkill 243:io_setup io_destroy io_getevents io_submit io_cancel exit_group epoll_create epoll_ctl epoll_wait "
	"set_tid_address fadvise64=fadvise64_64 timer_create timer_settime timer_gettime timer_getoverrun "
	"timer_delete clock_settime clock_gettime clock_getres clock_nanosleep 265:statfs64 fstatfs64 "
	"remap_file_pages mbind get_mempolicy set_mempolicy mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify "
	"mq_getsetattr kexec_load add_key request_key keyctl waitid ioprio_set ioprio_get inotify_init "
	"inotify_add_watch inotify_rm_watch migrate_pages openat mkdirat mknodat fchownat futimesat newfstatat "
	"unlinkat renameat linkat symlinkat readlinkat fchmodat faccessat pselect6 ppoll unshare set_robust_list "
	"get_robust_list splice sync_file_range tee vmsplice move_pages getcpu epoll_pwait utimes fallocate utimensat "
	"signalfd timerfd= eventfd timerfd_create timerfd_settime timerfd_gettime signalfd4 eventfd2 inotify_init1 "
	"pipe2 dup3 epoll_create1 preadv pwritev rt_tgsigqueueinfo perf_event_open fanotify_init fanotify_mark "
	"prlimit64 name_to_handle_at open_by_handle_at clock_adjtime syncfs setns process_vm_readv process_vm_writev "
	"s390_runtime_instr kcmp finit_module sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create "
	"bpf s390_pci_mmio_write s390_pci_mmio_read execveat userfaultfd membarrier recvmmsg sendmmsg socket "
	"socketpair bind connect listen accept4 getsockopt setsockopt getsockname getpeername sendto sendmsg recvfrom "
	"recvmsg shutdown mlock2 copy_file_range preadv2 pwritev2 s390_guarded_storage statx s390_sthyi "
	"kexec_file_load io_pgetevents rseq pkey_mprotect pkey_alloc pkey_free 392:semtimedop semget semctl shmget "
	"shmctl shmat shmdt msgget msgsnd msgrcv msgctl";

static const char mips64_calls[] =
	"read write open close stat=newstat fstat=newfstat lstat=newlstat poll lseek mmap=mips_mmap mprotect munmap "
	"brk rt_sigaction rt_sigprocmask ioctl pread64 pwrite64 readv writev access pipe=sysm_pipe _newselect=select "
	"sched_yield mremap msync mincore madvise shmget shmat shmctl=old_shmctl dup dup2 pause nanosleep getitimer "
	"setitimer alarm getpid sendfile=sendfile64 socket connect accept sendto recvfrom sendmsg recvmsg shutdown "
	"bind listen getsockname getpeername socketpair setsockopt getsockopt clone fork execve exit wait4 kill "
	"uname=newuname semget semop semctl=old_semctl shmdt msgget msgsnd msgrcv msgctl=old_msgctl fcntl flock fsync "
	"fdatasync truncate ftruncate getdents getcwd chdir fchdir rename mkdir rmdir creat link unlink symlink "
	"readlink chmod fchmod chown fchown lchown umask gettimeofday getrlimit getrusage sysinfo times ptrace getuid "
	"syslog getgid setuid setgid geteuid getegid setpgid getppid getpgrp setsid setreuid setregid getgroups "
	"setgroups setresuid getresuid setresgid getresgid getpgid setfsuid setfsgid getsid capget capset "
	"rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend sigaltstack utime mknod personality ustat statfs "
	"fstatfs sysfs getpriority setpriority sched_setparam sched_getparam sched_setscheduler sched_getscheduler "
	"sched_get_priority_max sched_get_priority_min sched_rr_get_interval mlock munlock mlockall munlockall "
	"vhangup pivot_root _sysctl=sysctl prctl adjtimex setrlimit chroot sync acct settimeofday mount "
	"umount2=umount swapon swapoff reboot sethostname setdomainname create_module= init_module delete_module "
	"get_kernel_syms= query_module= quotactl nfsservctl getpmsg= putpmsg= afs_syscall= 178:gettid readahead "
	"setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr removexattr "
	"lremovexattr fremovexattr tkill 194:futex sched_setaffinity sched_getaffinity cacheflush cachectl sysmips "
	"io_setup io_destroy io_getevents io_submit io_cancel exit_group lookup_dcookie epoll_create epoll_ctl "
	"epoll_wait remap_file_pages rt_sigreturn set_tid_address restart_syscall semtimedop fadvise64=fadvise64_64 "
	"timer_create timer_settime timer_gettime timer_getoverrun timer_delete clock_settime clock_gettime "
	"clock_getres clock_nanosleep tgkill utimes mbind get_mempolicy set_mempolicy mq_open mq_unlink mq_timedsend "
	"mq_timedreceive mq_notify mq_getsetattr vserver= waitid 239:add_key request_key keyctl set_thread_area "
	"inotify_init inotify_add_watch inotify_rm_watch migrate_pages openat mkdirat mknodat fchownat futimesat "
	"newfstatat unlinkat renameat linkat symlinkat readlinkat fchmodat faccessat pselect6 ppoll unshare splice "
	"sync_file_range tee vmsplice move_pages set_robust_list get_robust_list kexec_load getcpu epoll_pwait "
	"ioprio_set ioprio_get utimensat signalfd timerfd= eventfd fallocate timerfd_create timerfd_gettime "
	"timerfd_settime signalfd4 eventfd2 epoll_create1 dup3 pipe2 inotify_init1 preadv pwritev rt_tgsigqueueinfo "
	"perf_event_open accept4 recvmmsg fanotify_init fanotify_mark prlimit64 name_to_handle_at open_by_handle_at "
	"clock_adjtime syncfs sendmmsg setns process_vm_readv process_vm_writev kcmp finit_module getdents64 "
	"sched_setattr sched_getattr renameat2 seccomp getrandom memfd_create bpf execveat userfaultfd membarrier "
	"mlock2 copy_file_range preadv2 pwritev2 pkey_mprotect pkey_alloc pkey_free statx rseq io_pgetevents 447:- "
	"450:-";

static const char mips32_calls[] =
	"syscall exit fork read write open close waitpid creat link unlink execve chdir time=time32 mknod chmod "
	"lchown break= 19:lseek getpid mount umount=oldumount setuid getuid stime=stime32 ptrace alarm 29:pause "
	"utime=utime32 stty= gtty= access nice ftime= sync kill rename mkdir rmdir dup pipe=sysm_pipe times prof= brk "
	"setgid getgid signal= geteuid getegid acct umount2=umount lock= ioctl fcntl mpx= setpgid ulimit= 60:umask "
	"chroot ustat dup2 getppid getpgrp setsid sigaction sgetmask ssetmask setreuid setregid sigsuspend sigpending "
	"sethostname setrlimit getrlimit getrusage gettimeofday settimeofday getgroups setgroups 83:symlink "
	"85:readlink uselib swapon reboot readdir=old_readdir mmap=mips_mmap munmap truncate ftruncate fchmod fchown "
	"getpriority setpriority profil= statfs fstatfs ioperm= socketcall syslog setitimer getitimer stat=newstat "
	"lstat=newlstat fstat=newfstat 110:iopl= vhangup idle= vm86= wait4 swapoff sysinfo ipc fsync sigreturn clone "
	"setdomainname uname=newuname modify_ldt= adjtimex=adjtimex_time32 mprotect sigprocmask create_module= "
	"init_module delete_module get_kernel_syms= quotactl getpgid fchdir bdflush sysfs personality afs_syscall= "
	"setfsuid setfsgid _llseek=llseek getdents _newselect=select flock msync readv writev cacheflush cachectl "
	"sysmips 151:getsid fdatasync _sysctl=sysctl mlock munlock mlockall munlockall sched_setparam sched_getparam "
	"sched_setscheduler sched_getscheduler sched_yield sched_get_priority_max sched_get_priority_min "
	"sched_rr_get_interval=sched_rr_get_interval_time32 nanosleep=nanosleep_time32 mremap accept bind connect "
	"getpeername getsockname getsockopt listen recv recvfrom recvmsg send sendmsg sendto setsockopt shutdown "
	"socket socketpair setresuid getresuid query_module= poll nfsservctl setresgid getresgid prctl rt_sigreturn "
	"rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait=rt_sigtimedwait_time32 rt_sigqueueinfo "
	"rt_sigsuspend pread64 pwrite64 chown getcwd capget capset sigaltstack sendfile getpmsg= putpmsg= "
	"mmap2=mips_mmap2 truncate64 ftruncate64 stat64 lstat64 fstat64 pivot_root mincore madvise getdents64 fcntl64 "
	"222:gettid readahead setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr "
	"flistxattr removexattr lremovexattr fremovexattr tkill sendfile64 futex=futex_time32 sched_setaffinity "
	"sched_getaffinity io_setup io_destroy io_getevents=io_getevents_time32 io_submit io_cancel exit_group "
	"lookup_dcookie epoll_create epoll_ctl epoll_wait remap_file_pages set_tid_address restart_syscall "
	"fadvise64=fadvise64_64 statfs64 fstatfs64 timer_create timer_settime=timer_settime32 "
	"timer_gettime=timer_gettime32 timer_getoverrun timer_delete clock_settime=clock_settime32 "
	"clock_gettime=clock_gettime32 clock_getres=clock_getres_time32 clock_nanosleep=clock_nanosleep_time32 tgkill "
	"utimes=utimes_time32 mbind get_mempolicy set_mempolicy mq_open mq_unlink mq_timedsend=mq_timedsend_time32 "
	"mq_timedreceive=mq_timedreceive_time32 mq_notify mq_getsetattr vserver= waitid 280:add_key request_key "
	"keyctl set_thread_area inotify_init inotify_add_watch inotify_rm_watch migrate_pages openat mkdirat mknodat "
	"fchownat futimesat=futimesat_time32 fstatat64 unlinkat renameat linkat symlinkat readlinkat fchmodat "
	"faccessat pselect6=pselect6_time32 ppoll=ppoll_time32 unshare splice sync_file_range tee vmsplice move_pages "
	"set_robust_list get_robust_list kexec_load getcpu epoll_pwait ioprio_set ioprio_get "
	"utimensat=utimensat_time32 signalfd timerfd= eventfd fallocate timerfd_create "
	"timerfd_gettime=timerfd_gettime32 timerfd_settime=timerfd_settime32 signalfd4 eventfd2 epoll_create1 dup3 "
	"pipe2 inotify_init1 preadv pwritev rt_tgsigqueueinfo perf_event_open accept4 recvmmsg=recvmmsg_time32 "
	"fanotify_init fanotify_mark prlimit64 name_to_handle_at open_by_handle_at clock_adjtime=clock_adjtime32 "
	"syncfs sendmmsg setns process_vm_readv process_vm_writev kcmp finit_module sched_setattr sched_getattr "
	"renameat2 seccomp getrandom memfd_create bpf execveat userfaultfd membarrier mlock2 copy_file_range preadv2 "
	"pwritev2 pkey_mprotect pkey_alloc pkey_free statx rseq io_pgetevents=io_pgetevents_time32 393:semget semctl "
	"shmget shmctl shmat shmdt msgget msgsnd msgrcv msgctl 447:-";

static const char sparc64_calls[] =
	"restart_syscall exit fork read write open close wait4 creat link unlink execv= chdir chown mknod chmod "
	"lchown brk perfctr= lseek getpid capget capset setuid getuid vmsplice ptrace alarm sigaltstack pause= utime "
	"33:access nice 36:sync kill stat=newstat sendfile=sendfile64 lstat=newlstat dup pipe=sparc_pipe times "
	"45:umount2=umount setgid getgid signal geteuid getegid acct memory_ordering 54:ioctl reboot 57:symlink "
	"readlink execve umask chroot fstat=newfstat fstat64 getpagesize msync vfork pread64 pwrite64 71:mmap "
	"73:munmap=64_munmap mprotect madvise vhangup 78:mincore getgroups setgroups getpgrp 83:setitimer 85:swapon "
	"getitimer 88:sethostname 90:dup2 92:fcntl select 95:fsync setpriority socket connect accept getpriority "
	"rt_sigreturn rt_sigaction rt_sigprocmask rt_sigpending rt_sigtimedwait rt_sigqueueinfo rt_sigsuspend "
	"setresuid getresuid setresgid getresgid 113:recvmsg sendmsg 116:gettimeofday getrusage getsockopt getcwd "
	"readv writev settimeofday fchown fchmod recvfrom setreuid setregid rename truncate ftruncate flock lstat64 "
	"sendto shutdown socketpair mkdir rmdir utimes stat64 sendfile64 getpeername futex gettid getrlimit setrlimit "
	"pivot_root prctl pciconfig_read pciconfig_write getsockname inotify_init inotify_add_watch poll getdents64 "
	"156:inotify_rm_watch statfs fstatfs umount=oldumount sched_set_affinity=sched_setaffinity "
	"sched_get_affinity=sched_getaffinity getdomainname setdomainname utrap_install quotactl set_tid_address "
	"mount ustat setxattr lsetxattr fsetxattr getxattr lgetxattr getdents setsid fchdir fgetxattr listxattr "
	"llistxattr flistxattr removexattr lremovexattr sigpending= query_module= setpgid fremovexattr tkill "
	"exit_group uname=newuname init_module personality=sparc64_personality remap_file_pages epoll_create "
	"epoll_ctl epoll_wait ioprio_set getppid sigaction= sgetmask ssetmask sigsuspend= oldlstat=newlstat uselib "
	"readdir= readahead socketcall syslog lookup_dcookie fadvise64 fadvise64_64 tgkill waitpid swapoff sysinfo "
	"ipc=sparc_ipc sigreturn= clone ioprio_get adjtimex=sparc_adjtimex sigprocmask= create_module= delete_module "
	"get_kernel_syms= getpgid bdflush sysfs afs_syscall= setfsuid=setfsuid16 setfsgid=setfsgid16 "
	"_newselect=select 232:splice stime statfs64 fstatfs64 _llseek=llseek mlock munlock mlockall munlockall "
	"sched_setparam sched_getparam sched_setscheduler sched_getscheduler sched_yield sched_get_priority_max "
	"sched_get_priority_min sched_rr_get_interval nanosleep mremap=64_mremap _sysctl=sysctl getsid fdatasync "
	"nfsservctl sync_file_range clock_settime clock_gettime clock_getres clock_nanosleep sched_getaffinity "
	"sched_setaffinity timer_settime timer_gettime timer_getoverrun timer_delete timer_create vserver= io_setup "
	"io_destroy io_submit io_cancel io_getevents mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify "
	"mq_getsetattr waitid tee add_key request_key keyctl openat mkdirat mknodat fchownat futimesat fstatat64 "
	"unlinkat renameat linkat symlinkat readlinkat fchmodat faccessat pselect6 ppoll unshare set_robust_list "
	"get_robust_list migrate_pages mbind get_mempolicy set_mempolicy kexec_load move_pages getcpu epoll_pwait "
	"utimensat signalfd timerfd_create eventfd fallocate timerfd_settime timerfd_gettime signalfd4 eventfd2 "
	"epoll_create1 dup3 pipe2 inotify_init1 accept4 preadv pwritev rt_tgsigqueueinfo perf_event_open recvmmsg "
	"fanotify_init fanotify_mark prlimit64 name_to_handle_at open_by_handle_at clock_adjtime=sparc_clock_adjtime "
	"syncfs sendmmsg setns process_vm_readv process_vm_writev kern_features kcmp finit_module sched_setattr "
	"sched_getattr renameat2 seccomp getrandom memfd_create bpf execveat membarrier userfaultfd bind listen "
	"setsockopt mlock2 copy_file_range preadv2 pwritev2 statx io_pgetevents pkey_mprotect pkey_alloc pkey_free "
	"rseq 392:semtimedop semget semctl shmget shmctl shmat shmdt msgget msgsnd msgrcv msgctl 447:-";

static const struct xr_multiplexer socketcall = {
	.name = "sys_socketcall",
	.witness = "__sys_socket",
	.calls = "socket bind connect listen accept accept4 getsockname getpeername socketpair sendto recvfrom "
		 "shutdown setsockopt getsockopt sendmsg recvmsg sendmmsg recvmmsg",
};

static const struct xr_multiplexer ipc = {
	.name = "sys_ipc",
	.witness = "ksys_semget",
	.calls = "semop semget semctl semtimedop msgsnd msgrcv msgget msgctl shmat shmdt shmget shmctl",
};

const struct xr_syscall_abi xr_syscalls_x86_64 = {
	.lists = { unified, x86_64_calls },
	.stubs = { "stub_*", "ptregs_sys_*" },
	.dispatcher = "x64_sys_call",
};

const struct xr_syscall_abi xr_syscalls_i386 = {
	.lists = { unified, time64, i386_calls },
	.stubs = { "ptregs_*" },
	.dispatcher = "ia32_sys_call",
	.multiplexers = { &socketcall, &ipc },
};

const struct xr_syscall_abi xr_syscalls_arm = {
	.lists = { unified, time64, arm_calls },
	.stubs = { "sys_*_wrapper", "sys_mmap2" },
	.stubs_have_events = true,
};

const struct xr_syscall_abi xr_syscalls_arm64 = {
	.lists = { unified, generic, arm64_calls },
	.stubs = { "sys_*_wrapper" },
};

const struct xr_syscall_abi xr_syscalls_riscv64 = {
	.lists = { unified, generic, riscv64_calls },
};

const struct xr_syscall_abi xr_syscalls_riscv32 = {
	.lists = { unified, time64, generic, riscv32_calls },
};

const struct xr_syscall_abi xr_syscalls_loongarch64 = {
	.lists = { unified, generic },
};

const struct xr_syscall_abi xr_syscalls_ppc64 = {
	.lists = { unified, ppc64_calls },
	.stubs = { "ppc_*fork", "ppc_clone*", "ppc64_swapcontext" },
	.stubs_have_events = true,
	.saved_registers_witness = "system_call_exception",
	.multiplexers = { &ipc },
};

const struct xr_syscall_abi xr_syscalls_ppc32 = {
	.lists = { unified, time64, ppc64_calls, ppc32_calls },
	.stubs = { "ppc_*fork", "ppc_clone*", "ppc_swapcontext" },
	.stubs_have_events = true,
	.saved_registers_witness = "system_call_exception",
	.multiplexers = { &ipc },
};

const struct xr_syscall_abi xr_syscalls_s390x = {
	.lists = { unified, s390x_calls },
	.saved_registers_witness = "__do_syscall",
	.multiplexers = { &socketcall, &ipc },
};

const struct xr_syscall_abi xr_syscalls_mips64 = {
	.lists = { unified, mips64_calls },
	.lower_table = "sys32_call_table",
	.higher_table = "sysn32_call_table",
	.stubs = { "__sys_*" },
	.stubs_have_events = true,
};

const struct xr_syscall_abi xr_syscalls_mips32 = {
	.lists = { unified, time64, mips32_calls },
	.stubs = { "__sys_*" },
	.stubs_have_events = true,
	.multiplexers = { &ipc },
};

const struct xr_syscall_abi xr_syscalls_sparc64 = {
	.lists = { unified, sparc64_calls },
	.stubs = { "sparc_exit*", "sys64_exec*", "__sys_*" },
	.table = "sys_call_table64",
	.multiplexers = { &socketcall, &ipc },
};

static const struct xr_syscall_abi *const every_abi[] = {
	&xr_syscalls_x86_64,  &xr_syscalls_i386,	&xr_syscalls_arm,     &xr_syscalls_arm64, &xr_syscalls_riscv32,
	&xr_syscalls_riscv64, &xr_syscalls_loongarch64, &xr_syscalls_ppc32,   &xr_syscalls_ppc64, &xr_syscalls_s390x,
	&xr_syscalls_mips32,  &xr_syscalls_mips64,	&xr_syscalls_sparc64,
};

static void read_list(struct xr_arena *arena, const char *list, struct xr_known_syscall *calls)
{
	char *rest = xr_strdup(arena, list);
	size_t number = 0;

	for (char *word; (word = strsep(&rest, " ")); number++) {
		if (xr_is_digit(*word)) {
			number = strtoul(word, &word, 10);
			word++;
		}
		const char *name = strsep(&word, "=");

		calls[number] = *name == '-' ? (struct xr_known_syscall){ 0 }
					     : (struct xr_known_syscall){ name, word ? word : name };
	}
}

const struct xr_known_syscall *xr_known_syscalls(struct xr_arena *arena, const struct xr_syscall_abi *abi)
{
	struct xr_known_syscall *calls = XR_NEW(arena, struct xr_known_syscall, XR_MAX_SYSCALLS);

	for (size_t i = 0; i < XR_COUNT(abi->lists) && abi->lists[i]; i++)
		read_list(arena, abi->lists[i], calls);
	return calls;
}

/* As a NAME or an ENTRY, so more than spaces may bound it. */
static bool mentions(const char *list, const char *word)
{
	for (const char *at = list; (at = strstr(at, word)); at++)
		if ((at == list || !xr_is_name_char(at[-1])) && !xr_is_name_char(at[strlen(word)]))
			return true;
	return false;
}

bool xr_is_syscall_somewhere(const char *name)
{
	if (!xr_is_identifier(name))
		return false;
	for (size_t i = 0; i < XR_COUNT(every_abi); i++)
		for (size_t j = 0; j < XR_COUNT(every_abi[i]->lists) && every_abi[i]->lists[j]; j++)
			if (mentions(every_abi[i]->lists[j], name))
				return true;
	return false;
}
