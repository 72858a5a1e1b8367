#include "spec/choice.h"

enum {
	MAX_REQUESTS = 16
};

/* Quoted text may hold a bar. */
static const char *request_end(const char *text)
{
	for (bool quoted = false; *text && (quoted || *text != '|'); text++)
		quoted ^= *text == '"';
	return text;
}

static const char *unify(struct xr_arena *arena, struct xr_choice *choice)
{
	const struct xr_request *first = choice->requests.items, *last = first + choice->requests.count - 1;
	const char *name = NULL;

	XR_EACH (request, &choice->requests) {
		if (request->form == XR_ARG_PARAMS || request->form == XR_ARG_VARS)
			return "$params and $vars have no alternatives";
		if (request != first && request->name)
			return "alternatives have one name, which goes before the first";
		if (!request->store.text && request->form == last->form) {
			request->store = last->store;
			if (!request->user && !request->kernel) {
				request->user = last->user;
				request->kernel = last->kernel;
			}
		}
		/* The type is part of a name that is made up, so it comes first. */
		if (request == first)
			name = xr_request_name(arena, first);
		else
			request->name = name;
	}
	return NULL;
}

const char *xr_choice_parse(struct xr_arena *arena, const char *text, struct xr_choice *out)
{
	*out = (struct xr_choice){ .optional = *text == '?' };
	for (const char *start = text + out->optional;; start = request_end(start) + 1) {
		const char *end = request_end(start);
		struct xr_request request;

		if (end == start || out->requests.count == MAX_REQUESTS)
			return xr_format(arena, "it takes from 1 to %d expressions, with | between them", MAX_REQUESTS);

		const char *problem =
			xr_request_parse(arena, xr_strndup(arena, start, (size_t)(end - start)), &request);

		if (problem)
			return problem;
		XR_PUSH(arena, &out->requests, request);
		if (!*end)
			return out->requests.count > 1 ? unify(arena, out) : NULL;
	}
}
