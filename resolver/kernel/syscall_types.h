/* What the typedefs of system calls are on every ABI, for files that have only their names. */
#pragma once

/* "int", "long", "s64", "u16", "u32" or "u64"; "unsigned long" for all that are words, or differ. */
const char *xr_plain_syscall_type(const char *type);
