/* What a policy's actions need of a kernel, beyond their hooks. */
#pragma once

#include "tracer/need.h"

/* For Override on a system call. */
struct xr_need xr_need_of_override(unsigned line);
/* For an enforcer of system calls, which can also use fmod_ret. */
struct xr_need xr_need_of_error_injection(unsigned line);
