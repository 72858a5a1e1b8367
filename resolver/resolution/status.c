#include "resolution/status.h"

static const struct {
	const char *word;
	enum {
		NEVER,
		ALWAYS,
		IF_STRICT,
		IF_RETURN,
		IF_FETCHES
	} fails;
} statuses[XR_STATUS_COUNT] = {
	[XR_STATUS_UNREADABLE] = { "unreadable", ALWAYS },
	[XR_STATUS_INVALID] = { "invalid", ALWAYS },
	[XR_STATUS_MISSING] = { "missing", ALWAYS },
	[XR_STATUS_REFUSED] = { "refused", ALWAYS },
	[XR_STATUS_ARG_UNAVAILABLE] = { "arg-unavailable", ALWAYS },
	[XR_STATUS_SIGNATURE_CHANGED] = { "signature-changed", IF_FETCHES },
	[XR_STATUS_TYPE_CHANGED] = { "type-changed", IF_FETCHES },
	[XR_STATUS_FIELD_MOVED] = { "field-moved", NEVER },
	[XR_STATUS_LINE_CHANGED] = { "line-changed", NEVER },
	[XR_STATUS_ADDRESS_CHANGED] = { "address-changed", ALWAYS },
	[XR_STATUS_PARTLY_REFUSED] = { "partly-refused", ALWAYS },
	[XR_STATUS_MISSED_HITS] = { "missed-hits", ALWAYS },
	[XR_STATUS_EXTRA_HITS] = { "extra-hits", ALWAYS },
	[XR_STATUS_FOLDED] = { "folded", ALWAYS },
	[XR_STATUS_UNRECORDED] = { "unrecorded", ALWAYS },
	[XR_STATUS_INLINED] = { "inlined", IF_RETURN },
	[XR_STATUS_PARTLY_INLINED] = { "partly-inlined", NEVER },
	[XR_STATUS_CLONED] = { "cloned", NEVER },
	[XR_STATUS_AMBIGUOUS] = { "ambiguous", NEVER },
	[XR_STATUS_NO_BASELINE] = { "no-baseline", NEVER },
	[XR_STATUS_UNVERIFIED] = { "unverified", IF_STRICT },
	[XR_STATUS_NOT_CHECKED] = { "not-checked", NEVER },
};

const char *xr_status_word(enum xr_check_status status)
{
	return statuses[status].word;
}

static enum xr_code mark_word(struct xr_arena *scratch, const char *option, const char *word, bool *marks,
			      struct xr_error *err)
{
	xr_strings known = { 0 };

	/* An unreadable target is an error, and what is not checked no failure, whatever the options say. */
	for (size_t status = XR_STATUS_UNREADABLE + 1; status < XR_STATUS_NOT_CHECKED; status++) {
		if (xr_equal(word, statuses[status].word)) {
			marks[status] = true;
			return XR_OK;
		}
		XR_PUSH(scratch, &known, statuses[status].word);
	}
	return xr_fail(err, XR_E_USAGE, NULL, "%s does not take '%s'; use %s", option, word,
		       xr_join(scratch, &known, known.count));
}

static enum xr_code mark_words(const char *option, const char *words, bool *marks, struct xr_error *err)
{
	XR_SCRATCH(scratch);
	char *rest = xr_strdup(scratch, words);

	for (const char *word; (word = strsep(&rest, ", \t\n"));)
		if (*word)
			XR_TRY(mark_word(scratch, option, word, marks, err));
	return XR_OK;
}

enum xr_code xr_policy_parse(const struct xr_opts *opts, struct xr_policy *out, struct xr_error *err)
{
	*out = (struct xr_policy){ .strict = (opts->flags & XR_STRICT) != 0 };
	XR_TRY(mark_words("--fail-on", opts->fail_on, out->fail_on, err));
	XR_TRY(mark_words("--allow", opts->allow, out->allow, err));
	for (size_t status = 0; status < XR_STATUS_COUNT; status++)
		if (out->fail_on[status] && out->allow[status])
			return xr_fail(err, XR_E_USAGE, NULL, "both --fail-on and --allow name '%s'",
				       statuses[status].word);
	return XR_OK;
}

bool xr_policy_fails(const struct xr_policy *policy, enum xr_check_status status, bool is_return, bool fetches)
{
	const bool holds[] = {
		[ALWAYS] = true, [IF_STRICT] = policy->strict, [IF_RETURN] = is_return, [IF_FETCHES] = fetches
	};

	return policy->fail_on[status] || (!policy->allow[status] && holds[statuses[status].fails]);
}
