#include "target/module_sift.h"

#include "base/parallel.h"
#include "base/progress.h"
#include "target/debug_file.h"

/* What a turn added to its stand-in, which goes to the target in the order of the modules. */
struct additions {
	struct xr_messages messages;
	xr_strings inputs;
};

struct sifting {
	const struct xr_target *target;
	const struct xr_sieve *sieve;
	struct xr_arena **arenas;    /* one for each worker */
	struct additions *additions; /* for each module */
	struct xr_progress progress;
};

/* NULL if no file that was given has it. */
static const struct xr_piece *piece_with_dwarf(const struct xr_module *module)
{
	XR_EACH (file, &module->files)
		if ((*file)->has_dwarf)
			return (*file)->piece;
	return NULL;
}

static bool may_have_dwarf(const struct xr_target *target, const struct xr_module *module)
{
	XR_EACH (file, &module->files)
		if ((*file)->has_dwarf || (*file)->has_debuglink || target->opts.sysroot || target->opts.debug_dirs[0])
			return true;
	return false;
}

static enum xr_code open_with_dwarf(struct xr_arena *arena, const struct xr_piece *piece, struct xr_elf **out,
				    struct xr_error *err)
{
	struct xr_file file;

	if (!piece->whole)
		return xr_piece_open_module(arena, piece, out, err);
	XR_TRY(xr_member_load(arena, piece->whole, &file, err));
	return xr_elf_open(arena, &file, out, err);
}

static enum xr_code take_turn(const struct xr_sieve *sieve, struct xr_sifted *turn, struct xr_module *module,
			      struct xr_error *err)
{
	const struct xr_piece *piece = module->object ? NULL : piece_with_dwarf(module);
	struct xr_elf *debug;

	if (piece) {
		XR_TRY(open_with_dwarf(turn->scratch, piece, &debug, err));
	} else {
		XR_TRY(xr_module_open(turn->target, module, err));
		if (!module->object->dwarf)
			XR_TRY(xr_find_debug_file(turn->target, module->object, err));
		debug = module->object->debug;
	}
	module->lacks_dwarf = !debug || !xr_elf_has_dwarf(debug);
	if (!module->lacks_dwarf)
		XR_TRY(sieve->screen(sieve->context, turn, debug, err));
	if (!turn->passes)
		return XR_OK;
	XR_TRY(xr_module_open(turn->target, module, err));
	return sieve->examine(sieve->context, turn, module->object, err);
}

static enum xr_code sift_module(void *context, size_t number, size_t worker, struct xr_error *err)
{
	struct sifting *sifting = context;
	struct xr_module *module = sifting->target->modules->list.items[number];

	xr_progress_step(&sifting->progress);
	module->lacks_dwarf = module->lacks_dwarf || !may_have_dwarf(sifting->target, module);
	if (module->lacks_dwarf)
		return XR_OK;
	XR_SCRATCH(scratch);
	struct xr_target stand_in = *sifting->target;
	struct xr_sifted turn = { number, scratch, sifting->arenas[worker], &stand_in, NULL, false };
	bool was_open = module->object;

	xr_arena_be_frugal(scratch);
	stand_in.arena = turn.results;
	stand_in.opts.jobs = 1;
	stand_in.messages = (struct xr_messages){ .arena = turn.results };
	stand_in.inputs = (xr_strings){ 0 };
	XR_TRY(take_turn(sifting->sieve, &turn, module, err));
	sifting->additions[number] = (struct additions){ stand_in.messages, stand_in.inputs };
	if (!turn.passes && !was_open) {
		module->object = NULL;
		xr_arena_clear(module->arena);
	}
	return XR_OK;
}

enum xr_code xr_sift_modules(struct xr_arena *arena, struct xr_target *target, const struct xr_sieve *sieve,
			     struct xr_error *err)
{
	size_t count = target->modules->list.count, workers = XR_MIN(xr_worker_count(target->opts.jobs), count);
	struct sifting sifting = { target,
				   sieve,
				   XR_NEW(arena, struct xr_arena *, workers),
				   XR_NEW(arena, struct additions, count),
				   { &target->opts, "modules searched", .total = count } };

	for (size_t i = 0; i < workers; i++)
		sifting.arenas[i] = xr_arena_child(arena);
	XR_TRY(xr_parallel(workers, count, sift_module, &sifting, err));
	for (size_t i = 0; i < count; i++) {
		xr_say_all(&target->messages, &sifting.additions[i].messages);
		XR_EACH (path, &sifting.additions[i].inputs)
			xr_note_debug_input(target, *path);
	}
	return XR_OK;
}
