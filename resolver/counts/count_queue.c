#include "counts/count_queue.h"

#include "base/parallel.h"

enum {
	WORTH_THREADS = 64, /* copies */
	MOST_WAITING = 20000,
};

struct job {
	const struct xr_count_queue *queue;
	struct xr_arena **arenas;      /* one for each worker */
	struct xr_resolution *results; /* for each object */
};

/* Only the entry of a function needs a verdict, for which the target loads what it needs. */
static bool needs_target(const struct xr_queued_object *item)
{
	XR_EACH (copy, &item->chosen)
		if ((*copy)->kind != XR_COPY_INLINED)
			return true;
	return false;
}

static enum xr_code count_here(const struct xr_count_queue *queue, const struct xr_queued_object *item)
{
	xr_chosen_copies chosen = item->chosen;

	/* A copy may have several sites. */
	XR_RESERVE(queue->growth, &queue->resolution->sites, chosen.count + chosen.count / 4);
	xr_dwarf_turn_to(queue->run->target, item->object);
	return xr_add_counting_sites(queue->run, queue->resolution, &item->copies, &chosen);
}

static enum xr_code count_apart(void *context, size_t index, size_t worker, struct xr_error *err)
{
	const struct job *job = context;
	const struct xr_queued_object *item = job->queue->waiting.items[index];
	struct xr_run run = { .arena = job->arenas[worker], .opts = job->queue->run->opts, .err = err };
	xr_chosen_copies chosen = item->chosen;

	job->results[index].spec = job->queue->resolution->spec;
	XR_TRY(xr_add_counting_sites(&run, &job->results[index], &item->copies, &chosen));
	if (item->object->kind == XR_OBJECT_MODULE)
		xr_dwarf_put_down(item->copies.dwarf);
	return XR_OK;
}

static enum xr_code count_on_threads(const struct xr_count_queue *queue)
{
	struct xr_run *run = queue->run;
	xr_sites *sites = &queue->resolution->sites;
	size_t count = queue->waiting.count, workers = XR_MIN(xr_worker_count(run->target->opts.jobs), count);
	struct job job = { queue, XR_NEW(queue->arena, struct xr_arena *, workers),
			   XR_NEW(queue->arena, struct xr_resolution, count) };

	for (size_t i = 0; i < workers; i++)
		job.arenas[i] = xr_arena_child(queue->arena);
	XR_TRY(xr_parallel(workers, count, count_apart, &job, run->err));
	for (size_t i = 0; i < count; i++)
		XR_EACH (site, &job.results[i].sites) {
			if (site->miscount) {
				const struct xr_gap gap = { site->miscount->status,
							    xr_strdup(run->arena, site->miscount->text) };

				site->miscount = xr_memdup(run->arena, &gap, sizeof(gap));
			}
			XR_PUSH(queue->growth, sites, *site);
		}
	return XR_OK;
}

static enum xr_code count_waiting(const struct xr_count_queue *queue)
{
	if (queue->waiting.count > 1 && queue->copy_count >= WORTH_THREADS)
		return count_on_threads(queue);
	XR_EACH (item, &queue->waiting)
		XR_TRY(count_here(queue, *item));
	return XR_OK;
}

static void empty(struct xr_count_queue *queue)
{
	xr_arena_clear(queue->arena);
	*queue = (struct xr_count_queue){ queue->run, queue->resolution, queue->arena, .growth = queue->growth };
}

enum xr_code xr_finish_counting(struct xr_count_queue *queue)
{
	XR_TRY(count_waiting(queue));
	empty(queue);
	return XR_OK;
}

enum xr_code xr_count_in_turn(struct xr_count_queue *queue, const struct xr_queued_object *item)
{
	if (needs_target(item)) {
		XR_TRY(count_waiting(queue));
		XR_TRY(count_here(queue, item));
		empty(queue);
		return XR_OK;
	}
	if (item->chosen.count)
		XR_PUSH(queue->arena, &queue->waiting, item);
	queue->copy_count += item->chosen.count;
	return queue->copy_count >= MOST_WAITING || !queue->waiting.count ? xr_finish_counting(queue) : XR_OK;
}
