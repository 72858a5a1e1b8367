#include "args/args.h"

#include "args/scope.h"
#include "kernel/limits.h"
#include "tracefs/filter_terms.h"

enum {
	/* Of the line's length, $params and $vars leave this much for the event and the place. */
	ROOM_FOR_PLACE = 1024,
	/* Finding a better place costs far more than resolving, and few problems are ever shown. */
	MAX_HINTS = 16,
};

static const char *const reserved_names[] = { "common_type", "common_flags", "common_preempt_count", "common_pid",
					      "common_tgid", "__probe_ip",   "__probe_ret_ip",	     "__probe_func" };

/* What became of one request over all the sites. */
struct tally {
	struct xr_choice choice;
	const char *text;	 /* as typed */
	bool known;		 /* its names exist at some site */
	enum xr_failure failure; /* else the first site's */
	const char *why;
	xr_strings suggestions;
	xr_missing_members missing_members; /* one at most */
};

/* A variable that $params or $vars could not record. */
struct omission {
	const char *wildcard, *why, *place;
	enum xr_level level;
	size_t sites;
};

struct job {
	struct xr_run *run;
	struct xr_arena *arena;
	struct xr_resolution *resolution;
	XR_VEC(struct tally) tallies;
	struct xr_map explicit_names, said, omitted;
	XR_VEC(struct omission *) omissions;
	struct xr_surroundings *surroundings;
	size_t site_count, hints;
};

static bool is_reserved(const char *name)
{
	for (size_t i = 0; i < XR_COUNT(reserved_names); i++)
		if (xr_equal(name, reserved_names[i]))
			return true;
	return false;
}

static bool parse_requests(struct job *job)
{
	XR_EACH (text, &job->resolution->spec->args) {
		struct tally tally = { .text = *text };
		const char *problem = xr_choice_parse(job->arena, *text, &tally.choice);
		const char *name = problem ? NULL : tally.choice.requests.items->name;

		if (!problem && name && is_reserved(name))
			problem = "the kernel keeps that name for itself";
		if (!problem && name && xr_map_get(&job->explicit_names, name))
			problem = "an earlier argument has that name";
		if (problem) {
			xr_resolution_fail(job->run, job->resolution, XR_INVALID, "bad argument '%s': %s", *text,
					   problem);
			return false;
		}
		if (name)
			xr_map_put(job->arena, &job->explicit_names, name, (void *)name);
		XR_PUSH(job->arena, &job->tallies, tally);
	}
	return true;
}

static void omit(struct job *job, struct xr_arg_scope *scope, const struct xr_request *request,
		 const struct xr_binding *binding)
{
	bool is_glob = xr_point_is_glob(&job->resolution->spec->point);
	struct omission *omission = xr_map_get(&job->omitted, binding->name);

	if (!omission) {
		omission = XR_NEW(job->arena, struct omission, 1);
		*omission = (struct omission){
			.wildcard = request->expression,
			.why = xr_strdup(job->arena, scope->why),
			.place = xr_object_describe(job->arena, scope->site->object, scope->site->address),
			.level = binding->is_parameter && !is_glob ? XR_NOTE : XR_DETAIL,
		};
		if (binding->marker)
			omission->level = XR_WARNING;
		xr_map_put(job->arena, &job->omitted, binding->name, omission);
		XR_PUSH(job->arena, &job->omissions, omission);
	}
	omission->sites++;
}

static bool fits_in_line(const xr_args *args)
{
	size_t length = ROOM_FOR_PLACE;

	XR_EACH (arg, args)
		length += strlen(" =:") + (arg->name ? strlen(arg->name) : 0) + (arg->fetch ? strlen(arg->fetch) : 0) +
			  (arg->type ? strlen(arg->type) : 0);
	return args->count <= XR_MAX_ARGS && length <= XR_MAX_LINE;
}

/* A marker's note gives the type itself, which need not be one that C has. */
static bool add_marker_arg(struct xr_arg_scope *scope, const struct xr_binding *binding, const char *name, xr_args *out)
{
	if (!binding || !binding->marker || binding->marker->problem)
		return false;
	XR_PUSH(scope->arena, out,
		(struct xr_arg){ .source = binding->name,
				 .name = name,
				 .fetch = binding->marker->fetch,
				 .type = binding->marker->type });
	return true;
}

static bool add_binding(struct xr_arg_scope *scope, const struct xr_binding *binding, xr_args *out)
{
	static const struct xr_store natural;
	struct xr_c_value value = xr_binding_value(scope, binding);
	size_t count_before = out->count;

	if (!add_marker_arg(scope, binding, binding->name, out) &&
	    !(xr_see_through_reference(scope, &value, &natural) &&
	      xr_fetch_value(scope, &value, &natural, binding->name, out)))
		return false;
	if (fits_in_line(out))
		return true;
	out->count = count_before;
	return xr_arg_unavailable(scope, binding->name, "does not fit in the line");
}

static bool add_every_variable(struct job *job, struct xr_arg_scope *scope, const struct xr_request *request,
			       xr_args *out)
{
	if (!scope->has_prototype && scope->site->kind != XR_SITE_MARKER)
		return xr_arg_fail_undescribed(scope);
	XR_EACH (binding, &scope->bindings) {
		bool is_private = scope->site->place && scope->site->place->kind == XR_EVENT_TRACEPOINT &&
				  xr_equal(binding->name, "__data");
		bool wanted =
			(binding->is_parameter && !is_private) || (request->form == XR_ARG_VARS && !is_private &&
								   xr_find_binding(scope, binding->name) == binding);

		if (!wanted || !binding->is_listed)
			continue;
		/* $params means the parameters, whatever hides them. */
		const char *doubt = binding->is_parameter ? NULL : xr_why_name_is_in_doubt(scope, binding);

		if (doubt ? !xr_arg_unavailable(scope, binding->name, doubt) : !add_binding(scope, binding, out))
			omit(job, scope, request, binding);
	}
	if (scope->prototype.variadic)
		xr_arg_note(scope, XR_NOTE, "left out of %s: what is passed for '...', which has no names",
			    request->expression);
	return true;
}

static bool add_request(struct job *job, struct xr_arg_scope *scope, const struct xr_request *request, xr_args *out)
{
	struct xr_c_value value;

	if (request->form == XR_ARG_PARAMS || request->form == XR_ARG_VARS)
		return add_every_variable(job, scope, request, out);
	const char *name = xr_request_name(scope->arena, request);

	if (request->form == XR_ARG_RAW)
		return xr_add_raw(scope, request, out);
	if (!request->steps.count && !request->store.text &&
	    add_marker_arg(scope, xr_find_binding(scope, request->root), name, out))
		return true;
	return xr_evaluate_request(scope, request, &value) && xr_fetch_value(scope, &value, &request->store, name, out);
}

/* The user's own names stand. Ours give way to those, to each other, and to the argN of an unnamed argument. */
static void settle_names(struct job *job, struct xr_arena *arena, xr_args *args)
{
	struct xr_map taken = { 0 };

	for (size_t i = 0; i < args->count; i++)
		if (!args->items[i].name)
			xr_set_add(arena, &taken, xr_format(arena, "arg%zu", i + 1));
	XR_EACH (arg, args) {
		const char *stem = arg->name;

		/* The very string that the user typed, not one that reads the same. */
		if (!stem || xr_map_get(&job->explicit_names, stem) == stem)
			continue;
		char *name = xr_format(arena, "%.*s", XR_MAX_ARG_NAME, stem);

		for (char *at = name; *at; at++)
			if (!xr_is_name_char(*at) || (at == name && xr_is_digit(*at)))
				*at = '_';
		stem = arg->name = name;
		for (unsigned number = 1; is_reserved(arg->name) || xr_map_get(&job->explicit_names, arg->name) ||
					  !xr_set_add(arena, &taken, arg->name);
		     number++)
			arg->name = xr_format(arena, "%.*s_%u", XR_MAX_ARG_NAME - (int)strlen("_999"), stem, number);
	}
}

/* One that was left out has no fetch. It has held its name and number, so that the others' are the same everywhere. */
static void drop_absent(struct xr_arena *arena, xr_args *args)
{
	size_t kept = 0;

	for (size_t i = 0; i < args->count; i++) {
		struct xr_arg arg = args->items[i];

		if (!arg.name && kept != i)
			arg.name = xr_format(arena, "arg%zu", i + 1);
		if (arg.fetch)
			args->items[kept++] = arg;
	}
	args->count = kept;
}

static void keep_args(struct xr_arena *arena, const xr_args *args, struct xr_site *site)
{
	XR_EACH (arg, args) {
		struct xr_arg kept = { xr_strdup(arena, arg->source),
				       xr_strdup(arena, arg->name),
				       xr_strdup(arena, arg->fetch),
				       xr_strdup(arena, arg->type),
				       xr_strdup(arena, arg->c_type),
				       { 0 },
				       arg->is_swapped };

		XR_EACH (step, &arg->members)
			XR_PUSH(arena, &kept.members,
				(struct xr_member_step){ xr_strdup(arena, step->owner), xr_strdup(arena, step->name),
							 xr_strdup(arena, step->c_type), step->bit_offset });
		XR_PUSH(arena, &site->args, kept);
	}
}

static void record_failure(struct job *job, struct xr_arg_scope *scope, struct tally *tally,
			   const struct xr_request *request, struct xr_site *site)
{
	struct xr_arena *arena = job->run->arena;
	const char *why = scope->why;

	if (scope->failure == XR_ARG_UNAVAILABLE) {
		tally->known = true;
		if (!site->args_problem && request->root && job->hints++ < MAX_HINTS)
			why = xr_format(arena, "%s%s", why, xr_nearest_place_hint(scope, request));
	} else if (!tally->why) {
		tally->failure = scope->failure;
		tally->why = xr_strdup(arena, why);
		XR_EACH (name, &scope->suggestions)
			XR_PUSH(arena, &tally->suggestions, xr_strdup(arena, *name));
		if (scope->missing_member)
			XR_PUSH(arena, &tally->missing_members, xr_copy_missing_member(arena, scope->missing_member));
	}
	if (!site->args_problem)
		site->args_problem = xr_strdup(arena, why);
}

bool xr_may_leave_out(struct xr_arena *arena, const struct xr_spec *spec, const struct xr_choice *choice)
{
	const char *name = choice->optional && spec->filter ? xr_request_name(arena, choice->requests.items) : NULL;

	return choice->optional && !(name && xr_filter_tests(spec->filter, name));
}

/* Takes the first request whose names exist. If none does, the first one's failure speaks for all. */
static void add_choice(struct job *job, struct xr_arg_scope *scope, struct tally *tally, struct xr_site *site,
		       xr_args *out)
{
	const struct xr_request *first = tally->choice.requests.items;
	const struct xr_missing_member *missing_member = NULL;
	xr_strings suggestions = { 0 };
	const char *why = NULL;

	XR_EACH (request, &tally->choice.requests) {
		scope->missing_member = NULL;
		if (add_request(job, scope, request, out)) {
			tally->known = true;
			return;
		}
		if (scope->failure != XR_MISSING) {
			record_failure(job, scope, tally, request, site);
			return;
		}
		if (request == first) {
			why = scope->why;
			suggestions = scope->suggestions;
			missing_member = scope->missing_member;
		}
	}
	scope->why = why;
	scope->suggestions = suggestions;
	scope->missing_member = missing_member;
	if (!xr_may_leave_out(scope->arena, job->resolution->spec, &tally->choice)) {
		record_failure(job, scope, tally, first, site);
		return;
	}
	xr_arg_note(scope, XR_NOTE, "left out %s, which does not exist here", tally->text);
	XR_PUSH(scope->arena, out, (struct xr_arg){ .name = xr_request_name(scope->arena, first) });
}

static bool needs_scope(const struct job *job, const struct xr_site *site)
{
	XR_EACH (tally, &job->tallies)
		XR_EACH (request, &tally->choice.requests)
			if (request->form != XR_ARG_RAW ||
			    xr_raw_needs_scope(job->run->target, site, request, job->resolution->spec->point.is_return))
				return true;
	return false;
}

static enum xr_code resolve_site(struct job *job, struct xr_site *site)
{
	XR_SCRATCH(scratch);
	const struct xr_point *point = &job->resolution->spec->point;
	struct xr_arg_scope scope = xr_bare_scope(scratch, job->run, site, point->is_return);
	xr_args args = { 0 };

	if (needs_scope(job, site))
		XR_TRY(xr_arg_scope_open(scratch, job->run, site, point->is_return, &scope));
	scope.surroundings = job->surroundings;
	scope.names_clone = !point->function || strchr(point->function, '.');
	XR_EACH (tally, &job->tallies) {
		add_choice(job, &scope, tally, site, &args);
		XR_TRY(scope.code);
	}
	if (site->args_problem)
		return XR_OK;
	settle_names(job, scratch, &args);
	drop_absent(scratch, &args);
	keep_args(job->run->arena, &args, site);
	XR_EACH (note, &scope.notes)
		if (xr_set_add(job->arena, &job->said, note->text))
			xr_resolution_note(job->run, job->resolution, note->level, "%s", note->text);
	return XR_OK;
}

/* Names them all at once, so that one more run is enough. The first gives the status. */
static bool fail_unknown_requests(struct job *job)
{
	struct xr_text why = { .arena = job->arena };
	const struct tally *first = NULL;
	struct xr_map told = { 0 };

	XR_EACH (tally, &job->tallies) {
		if (tally->known || !tally->why || !xr_set_add(job->arena, &told, tally->why))
			continue;
		xr_text_format(&why, "%s%s", first ? "; also, " : "", tally->why);
		first = first ? first : tally;
		XR_EACH (member, &tally->missing_members)
			XR_PUSH(job->run->arena, &job->resolution->missing_members, *member);
	}
	if (!first)
		return false;
	xr_resolution_fail(job->run, job->resolution, first->failure, "%s", xr_text_string(&why));
	job->resolution->suggestions = first->suggestions;
	return true;
}

static void conclude(struct job *job)
{
	if (fail_unknown_requests(job))
		return;
	XR_EACH (entry, &job->omissions) {
		const struct omission *omission = *entry;

		if (job->site_count == 1)
			xr_resolution_note(job->run, job->resolution, omission->level, "left out of %s: %s",
					   omission->wildcard, omission->why);
		else
			xr_resolution_note(job->run, job->resolution, omission->level,
					   "left out of %s at %zu of %zu sites, such as %s: %s", omission->wildcard,
					   omission->sites, job->site_count, omission->place, omission->why);
	}
}

enum xr_code xr_resolve_args(struct xr_run *run, struct xr_resolution *resolution)
{
	bool is_marker = resolution->spec->point.kind == XR_POINT_MARKER;

	if (!resolution->spec->args.count && !is_marker)
		return XR_OK;
	XR_SCRATCH(scratch);
	struct job job = {
		.run = run, .arena = scratch, .resolution = resolution, .surroundings = xr_new_surroundings(scratch)
	};

	if (!parse_requests(&job))
		return XR_OK;
	if (!job.tallies.count) {
		struct tally tally = { 0 };

		XR_PUSH(scratch, &tally.choice.requests,
			(struct xr_request){ .form = XR_ARG_PARAMS, .expression = "the marker's arguments" });
		XR_PUSH(scratch, &job.tallies, tally);
	}
	XR_EACH (site, &resolution->sites) {
		if (xr_verdict_refuses(&site->verdict) && !xr_run_has(run, XR_FORCE))
			continue;
		job.site_count++;
		XR_TRY(resolve_site(&job, site));
	}
	conclude(&job);
	return XR_OK;
}
