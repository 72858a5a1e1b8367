#include "base/parallel.h"

#include "base/arena.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
	MAX_WORKERS = 64
};

struct queue {
	xr_task *task;
	void *context;
	size_t count;
	atomic_size_t next;
	cpu_set_t cores; /* that the caller may use; none if it cannot be told */
};

struct worker {
	struct queue *queue;
	size_t number, index;
	pthread_t thread;
	enum xr_code code;
	struct xr_error err;
};

size_t xr_worker_count(size_t jobs)
{
	cpu_set_t cores;

	if (!jobs)
		jobs = sched_getaffinity(0, sizeof(cores), &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
	return XR_MIN(jobs, (size_t)MAX_WORKERS);
}

static enum xr_code take_tasks(void *context, struct xr_error *err)
{
	struct worker *worker = context;
	struct queue *queue = worker->queue;

	while ((worker->index = atomic_fetch_add(&queue->next, 1)) < queue->count)
		XR_TRY(queue->task(queue->context, worker->index, worker->number, err));
	return XR_OK;
}

static void *work(void *context)
{
	struct worker *worker = context;

	worker->code = xr_guard(take_tasks, worker, &worker->err);
	if (worker->code != XR_OK)
		atomic_store(&worker->queue->next, worker->queue->count);
	return NULL;
}

static void *work_on_any_core(void *context)
{
	const struct worker *worker = context;

	sched_setaffinity(0, sizeof(worker->queue->cores), &worker->queue->cores);
	return work(context);
}

/* The scheduler may leave a new thread waiting behind its parent for longer than these jobs last. */
static bool start_on_another_core(struct worker *worker)
{
	cpu_set_t others = worker->queue->cores;
	int current = sched_getcpu();
	pthread_attr_t attributes;

	if (pthread_attr_init(&attributes) != 0)
		return false;
	if (current >= 0)
		CPU_CLR(current, &others);
	if (CPU_COUNT(&others))
		pthread_attr_setaffinity_np(&attributes, sizeof(others), &others);
	bool started = pthread_create(&worker->thread, &attributes, work_on_any_core, worker) == 0;

	pthread_attr_destroy(&attributes);
	return started;
}

enum xr_code xr_parallel(size_t jobs, size_t count, xr_task *task, void *context, struct xr_error *err)
{
	if (!count)
		return XR_OK;
	XR_SCRATCH(scratch);
	struct queue queue = { .task = task, .context = context, .count = count };
	size_t wanted = XR_MIN(xr_worker_count(jobs), count), started = 1;
	struct worker *workers = XR_NEW(scratch, struct worker, wanted);
	const struct worker *failed = NULL;

	for (size_t i = 0; i < wanted; i++) {
		workers[i].queue = &queue;
		workers[i].number = i;
	}
	if (wanted > 1)
		sched_getaffinity(0, sizeof(queue.cores), &queue.cores);
	/* A thread that cannot start only leaves more for the others. */
	while (started < wanted && start_on_another_core(&workers[started]))
		started++;
	work(&workers[0]);
	for (size_t i = 0; i < started; i++) {
		if (i)
			pthread_join(workers[i].thread, NULL);
		if (workers[i].code != XR_OK && (!failed || workers[i].index < failed->index))
			failed = &workers[i];
	}
	if (!failed)
		return XR_OK;
	*err = failed->err;
	return failed->code;
}
