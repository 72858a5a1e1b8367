#include "base/progress.h"

#include <pthread.h>

void xr_report_progress(const struct xr_target_opts *opts, size_t done, size_t total, const char *what)
{
	static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;

	if (!opts->progress || total < 2)
		return;
	pthread_mutex_lock(&one_at_a_time);
	opts->progress(opts->progress_context, done, total, what);
	pthread_mutex_unlock(&one_at_a_time);
}
