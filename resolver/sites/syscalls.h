/* Whether a probe on sys_NAME counts the system call of that name, and nothing else. */
#pragma once

#include "resolution/site.h"

/* Adds the notes and gaps of such a spec. False if it has failed, since the kernel has no such call. */
bool xr_vet_syscall(struct xr_run *run, struct xr_resolution *resolution);
