#include "args/enumerators.h"

#include "args/scope.h"
#include "tracefs/filter_terms.h"
#include "types/meaning.h"

static const char failing[] = ", not";

/* In the bits that are recorded, and with the sign bit turned if there is one, so that all order as unsigned. */
static uint64_t as_compared(const struct xr_arg *arg, const struct xr_meaning *meaning, uint64_t number)
{
	const unsigned spare = meaning->size && meaning->size < 8 ? 64 - 8 * (unsigned)meaning->size : 0;

	return number << spare ^ (uint64_t)(arg->type && *arg->type == 's') << 63;
}

static bool passes(const char *op, uint64_t value, uint64_t bound)
{
	return value == bound ? op[1] == '=' : (value < bound) == (*op == '<');
}

static const char *sense_of(struct xr_arena *arena, const struct xr_arg *arg, const struct xr_meaning *meaning,
			    const char *op, uint64_t number)
{
	struct xr_text sides[2] = { { .arena = arena }, { .arena = arena } };
	const uint64_t bound = as_compared(arg, meaning, number);

	XR_EACH (enumerator, &meaning->enumerators) {
		const uint64_t value = as_compared(arg, meaning, enumerator->value);

		if (*op != '=')
			xr_text_format(
				&sides[*op == '&' ? (enumerator->value & number) != 0 : passes(op, value, bound)],
				" %s", enumerator->name);
		else if (value == bound)
			return xr_strdup(arena, enumerator->name);
	}
	if (*op == '=')
		return "no enumerator";
	return xr_format(arena, "%s%s%s", sides[true].chars.count ? xr_text_string(&sides[true]) + 1 : "none", failing,
			 sides[false].chars.count ? xr_text_string(&sides[false]) : " any");
}

enum xr_code xr_find_enum_tests(struct xr_run *run, const struct xr_site *site, xr_enum_tests *out)
{
	XR_SCRATCH(scratch);
	const char *filter = site->definition ? site->definition->filter : NULL;
	struct xr_arg_scope scope = xr_bare_scope(scratch, run, site, false);

	*out = (xr_enum_tests){ 0 };
	if (!filter)
		return XR_OK;
	if (site->kind != XR_SITE_EVENT)
		XR_TRY(xr_arg_scope_open(scratch, run, site, site->definition->is_return, &scope));
	const xr_filter_terms terms = xr_terms_of_filter(scratch, filter);

	XR_EACH (arg, &site->args) {
		const char *field = xr_recorded_name(scratch, site, arg);
		const struct xr_meaning *meaning =
			xr_filter_tests(filter, field) ? xr_meaning_of_arg(&scope, arg) : NULL;

		if (!meaning || meaning->kind != XR_MEANS_ENUMERATOR)
			continue;
		XR_EACH (term, &terms) {
			const char *op = xr_equal(term->op, "!=") ? "==" : term->op;
			const bool is_negative = term->number && *term->number == '-';
			uint64_t number;

			if (term->number && xr_equal(term->field, field) &&
			    xr_parse_uint(term->number + is_negative, 0, &number))
				XR_PUSH(run->arena, out,
					{ xr_format(run->arena, "%s %s %s", field, op, term->number),
					  sense_of(run->arena, arg, meaning, op, is_negative ? -number : number) });
		}
	}
	return scope.code;
}

/* Whether a name that passes in the one fails in the other. */
static bool any_stops_passing(const char *before, const char *after)
{
	XR_SCRATCH(scratch);
	const char *end = strstr(before, failing);
	struct xr_map passing = { 0 };

	for (const char *at = before; at < end; at += xr_name_length(at) + 1)
		*xr_map_slot(scratch, &passing, at, xr_name_length(at)) = &passing;
	for (const char *at = strstr(after, failing) + strlen(failing); *at; at += 1 + xr_name_length(at + 1))
		if (xr_map_find(&passing, at + 1, xr_name_length(at + 1)))
			return true;
	return false;
}

bool xr_senses_agree(const char *first, const char *second)
{
	return strstr(first, failing) && strstr(second, failing) && !any_stops_passing(first, second) &&
	       !any_stops_passing(second, first);
}
