// SPDX-License-Identifier: LGPL-2.1-or-later
/* The names of the Alpha's system calls, for messages. */
#include "alpha/syscalls.h"

static const char *const names[] = {
	[1] = "exit", "fork", "read", "write", [6] = "close", "osf_wait4", [9] = "link", "unlink", [12] = "chdir", "fchdir",
	"mknod", "chmod", "chown", "brk", [19] = "lseek", "getxpid", [22] = "umount2", "setuid", "getxuid", "exec_with_loader",
	"ptrace", [33] = "access", [36] = "sync", "kill", [39] = "setpgid", [41] = "dup", "pipe", [45] = "open", [47] = "getxgid",
	"osf_sigprocmask", [51] = "acct", "sigpending", [54] = "ioctl", [57] = "symlink", "readlink", "execve", "umask", "chroot",
	[63] = "getpgrp", "getpagesize", [66] = "vfork", "stat", "lstat", [71] = "mmap", [73] = "munmap", "mprotect", "madvise",
	"vhangup", [79] = "getgroups", "setgroups", [82] = "setpgrp", "osf_setitimer", [86] = "osf_getitimer", "gethostname",
	"sethostname", "getdtablesize", "dup2", "fstat", "fcntl", "osf_select", "poll", "fsync", "setpriority", "socket", "connect",
	"accept", "getpriority", "send", "recv", "sigreturn", "bind", "setsockopt", "listen", [111] = "sigsuspend",
	[113] = "recvmsg", "sendmsg", [116] = "osf_gettimeofday", "osf_getrusage", "getsockopt", [120] = "readv", "writev",
	"osf_settimeofday", "fchown", "fchmod", "recvfrom", "setreuid", "setregid", "rename", "truncate", "ftruncate", "flock",
	"setgid", "sendto", "shutdown", "socketpair", "mkdir", "rmdir", "osf_utimes", [141] = "getpeername", [144] = "getrlimit",
	"setrlimit", [147] = "setsid", "quotactl", [150] = "getsockname", [156] = "sigaction", [159] = "osf_getdirentries",
	"osf_statfs", "osf_fstatfs", [165] = "osf_getdomainname", "setdomainname", [200] = "msgctl", "msgget", "msgrcv", "msgsnd",
	"semctl", "semget", "semop", "osf_utsname", "lchown", "shmat", "shmctl", "shmdt", "shmget", [217] = "msync",
	[233] = "getpgid", "getsid", "sigaltstack", [241] = "osf_sysinfo", [251] = "osf_usleep_thread", [254] = "sysfs",
	[256] = "osf_getsysinfo", "osf_setsysinfo", [300] = "bdflush", "sethae", "mount", "old_adjtimex", "swapoff", "getdents",
	"create_module", "init_module", "delete_module", "get_kernel_syms", "syslog", "reboot", "clone", "uselib", "mlock",
	"munlock", "mlockall", "munlockall", "sysinfo", "_sysctl", [321] = "oldumount", "swapon", "times", "personality",
	"setfsuid", "setfsgid", "ustat", "statfs", "fstatfs", "sched_setparam", "sched_getparam", "sched_setscheduler",
	"sched_getscheduler", "sched_yield", "sched_get_priority_max", "sched_get_priority_min", "sched_rr_get_interval",
	"afs_syscall", "uname", "nanosleep", "mremap", "nfsservctl", "setresuid", "getresuid", "pciconfig_read", "pciconfig_write",
	"query_module", "prctl", "pread64", "pwrite64", "rt_sigreturn", "rt_sigaction", "rt_sigprocmask", "rt_sigpending",
	"rt_sigtimedwait", "rt_sigqueueinfo", "rt_sigsuspend", "select", "gettimeofday", "settimeofday", "getitimer", "setitimer",
	"utimes", "getrusage", "wait4", "adjtimex", "getcwd", "capget", "capset", "sendfile", "setresgid", "getresgid", "dipc",
	"pivot_root", "mincore", "pciconfig_iobase", "getdents64", "gettid", "readahead", [381] = "tkill", "setxattr", "lsetxattr",
	"fsetxattr", "getxattr", "lgetxattr", "fgetxattr", "listxattr", "llistxattr", "flistxattr", "removexattr", "lremovexattr",
	"fremovexattr", "futex", "sched_setaffinity", "sched_getaffinity", "tuxcall", "io_setup", "io_destroy", "io_getevents",
	"io_submit", "io_cancel", [405] = "exit_group", "lookup_dcookie", "epoll_create", "epoll_ctl", "epoll_wait",
	"remap_file_pages", "set_tid_address", "restart_syscall", "fadvise64", "timer_create", "timer_settime", "timer_gettime",
	"timer_getoverrun", "timer_delete", "clock_settime", "clock_gettime", "clock_getres", "clock_nanosleep", "semtimedop",
	"tgkill", "stat64", "lstat64", "fstat64", "vserver", "mbind", "get_mempolicy", "set_mempolicy", "mq_open", "mq_unlink",
	"mq_timedsend", "mq_timedreceive", "mq_notify", "mq_getsetattr", "waitid", "add_key", "request_key", "keyctl", "ioprio_set",
	"ioprio_get", "inotify_init", "inotify_add_watch", "inotify_rm_watch", "fdatasync", "kexec_load", "migrate_pages", "openat",
	"mkdirat", "mknodat", "fchownat", "futimesat", "fstatat64", "unlinkat", "renameat", "linkat", "symlinkat", "readlinkat",
	"fchmodat", "faccessat", "pselect6", "ppoll", "unshare", "set_robust_list", "get_robust_list", "splice", "sync_file_range",
	"tee", "vmsplice", "move_pages", "getcpu", "epoll_pwait", "utimensat", "signalfd", "timerfd", "eventfd", "recvmmsg",
	"fallocate", "timerfd_create", "timerfd_settime", "timerfd_gettime", "signalfd4", "eventfd2", "epoll_create1", "dup3",
	"pipe2", "inotify_init1", "preadv", "pwritev", "rt_tgsigqueueinfo", "perf_event_open", "fanotify_init", "fanotify_mark",
	"prlimit64", "name_to_handle_at", "open_by_handle_at", "clock_adjtime", "syncfs", "setns", "accept4", "sendmmsg",
	"process_vm_readv", "process_vm_writev", "kcmp", "finit_module", "sched_setattr", "sched_getattr", "renameat2", "getrandom",
	"memfd_create", "execveat", "seccomp", "bpf", "userfaultfd", "membarrier", "mlock2", "copy_file_range", "preadv2",
	"pwritev2", "statx", "io_pgetevents", "pkey_mprotect", "pkey_alloc", "pkey_free", "rseq", "statfs64", "fstatfs64",
	"getegid", "geteuid", "getppid", [534] = "pidfd_send_signal", "io_uring_setup", "io_uring_enter", "io_uring_register",
	"open_tree", "move_mount", "fsopen", "fsconfig", "fsmount", "fspick", "pidfd_open", [546] = "close_range", "openat2",
	"pidfd_getfd", "faccessat2", "process_madvise", "epoll_pwait2", "mount_setattr", "quotactl_fd", "landlock_create_ruleset",
	"landlock_add_rule", "landlock_restrict_self", [558] = "process_mrelease", "futex_waitv", "set_mempolicy_home_node",
};

const char *alpha_call_name(u64 number)
{
	return number < COUNT_OF(names) ? names[number] : NULL;
}
