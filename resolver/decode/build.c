#include "decode/build.h"

enum {
	PRINTED_ID_DIGITS = 40,
	MAX_QUOTED = 300,
};

static const char hex_digits[] = "0123456789abcdef";
static const char banner_start[] = "Linux version ";

bool xr_build_id_differs(const struct xr_object *object, const char *printed)
{
	XR_SCRATCH(scratch);
	const char *own = xr_hex(scratch, object->build_id);

	/* All zeros is what a kernel prints that has none. */
	if (strspn(printed, hex_digits) != PRINTED_ID_DIGITS || strspn(printed, "0") == PRINTED_ID_DIGITS)
		return false;
	return strncmp(own, printed, XR_MIN(strlen(own), (size_t)PRINTED_ID_DIGITS)) != 0;
}

static struct xr_build_evidence other_build(struct xr_arena *arena, const char *what, const char *printed,
					    size_t length, const char *own)
{
	return (struct xr_build_evidence){ .sign = XR_OTHER_BUILD,
					   .why = xr_format(arena, "its %s is \"%.*s\", but the target's is \"%.*s\"",
							    what, (int)XR_MIN(length, (size_t)MAX_QUOTED), printed,
							    (int)strcspn(own, "\n"), own) };
}

static bool is_word(const char *text, size_t length, const char *word, size_t word_length)
{
	return length == word_length && !memcmp(text, word, length);
}

/* Either may go on where the other ends: a console cuts long lines, and a log adds to them. */
static struct xr_build_evidence judge_banner(struct xr_arena *arena, struct xr_target *target, const char *printed)
{
	const char *own = xr_target_banner(target), *release = printed + strlen(banner_start);
	size_t release_length = strcspn(release, " "), length = strlen(printed);

	if (!xr_is_digit(*release) || !xr_starts_with(release + release_length, " ("))
		return (struct xr_build_evidence){ 0 };
	struct xr_build_evidence evidence = { .sign = XR_SAME_BUILD };

	while (xr_is_space(printed[length - 1]) || printed[length - 1] == '>') /* a pager's mark of a cut */
		length--;
	if (own && strncmp(printed, own, XR_MIN(length, strcspn(own, "\n"))) != 0)
		evidence = other_build(arena, "banner", printed, length, own);
	else if (!own && target->release_file &&
		 !is_word(release, release_length, target->release, strlen(target->release)))
		evidence = other_build(arena, "release", release, release_length, target->release);
	evidence.is_banner = true;
	return evidence;
}

/* Where the release ends, in `TAINTS RELEASE #NUMBER`, lockdep's `RELEASE #NUMBER TAINTS` or `TAINTS (RELEASE)`. */
static const char *end_of_release(const char *line, const char *taint)
{
	const char *number = strstr(taint, " #"), *last_word = strrchr(taint, ' ');

	if (number)
		return number;
	if (last_word[1] == '(' && strchr(last_word, '.') && xr_ends_with(last_word, ")"))
		return strrchr(last_word, ')');
	const char *ahead = taint > line ? memrchr(line, ' ', (size_t)(taint - 1 - line)) : NULL;

	return ahead && ahead[1] == '#' ? ahead : NULL;
}

/* A build id may end it. */
static struct xr_build_evidence judge_oops_heading(struct xr_arena *arena, struct xr_target *target, const char *line,
						   const char *taint)
{
	const char *number = end_of_release(line, taint), *release = number, *last_word = strrchr(taint, ' ');
	const char *banner = xr_target_banner(target), *own_number = banner ? strstr(banner, " #") : NULL;

	if (!number || !target->release_file)
		return (struct xr_build_evidence){ 0 };
	while (release > line && !strchr(" (]>;", release[-1]))
		release--;
	if (!xr_is_digit(*release))
		return (struct xr_build_evidence){ 0 };
	if (!is_word(release, (size_t)(number - release), target->release, strlen(target->release)))
		return other_build(arena, "release", release, (size_t)(number - release), target->release);
	/* The same release is no sign of the same build. */
	if (*number == ')')
		return (struct xr_build_evidence){ 0 };
	size_t length = strcspn(++number, " )");

	if (own_number && strncmp(number, own_number + 1, length + (number[length] != '\0')) != 0 &&
	    !is_word(number, length, own_number + 1, strcspn(own_number + 1, " \n")))
		return other_build(arena, "build number", number, length,
				   xr_strndup(arena, own_number + 1, strcspn(own_number + 1, " ")));
	if (target->main && xr_build_id_differs(target->main, last_word + 1))
		return other_build(arena, "build id", last_word + 1, PRINTED_ID_DIGITS,
				   xr_hex(arena, target->main->build_id));
	return (struct xr_build_evidence){ .sign = XR_SAME_BUILD };
}

struct xr_build_evidence xr_build_shown_by(struct xr_arena *arena, struct xr_target *target, const char *line)
{
	const char *banner = strstr(line, banner_start), *taint = strstr(line, "Tainted: ");

	if (xr_target_is_user(target))
		return (struct xr_build_evidence){ 0 };
	if (banner)
		return judge_banner(arena, target, banner);
	taint = taint ? taint : strstr(line, "Not tainted");
	return taint ? judge_oops_heading(arena, target, line, taint) : (struct xr_build_evidence){ 0 };
}
