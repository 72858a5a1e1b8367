/* An argument that the shell cut off from its spec, as in `xresolve vmlinux vfs_read count`. */
#pragma once

#include "probe/resolve.h"

/* With XR_SHELL_WORDS, fails each such outcome, though a function of its name may exist. */
enum xr_code xr_refuse_stray_arguments(struct xr_run *run, xr_outcomes *outcomes);
