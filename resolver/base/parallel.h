#pragma once

#include "base/error.h"

/* `jobs`, or the number of cores that this process may use if it is 0. */
size_t xr_worker_count(size_t jobs);

/* `worker` is below xr_worker_count(jobs), and no two tasks run with the same one at once. */
typedef enum xr_code xr_task(void *context, size_t index, size_t worker, struct xr_error *err);

/*
 * Runs tasks 0 to count - 1, on the calling thread too. After a failure no new task starts, and the
 * error is that of the lowest failing index, so it does not depend on timing.
 */
enum xr_code xr_parallel(size_t jobs, size_t count, xr_task *task, void *context, struct xr_error *err);
