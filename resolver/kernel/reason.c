#include "kernel/reason.h"

static const char *const words[XR_REASON_COUNT] = {
	[XR_REASON_SYNTAX] = "syntax",
	[XR_REASON_LIMIT] = "limit",
	[XR_REASON_UNSUPPORTED] = "unsupported",
	[XR_REASON_NOT_FOUND] = "not-found",
	[XR_REASON_NOT_UNIQUE] = "not-unique",
	[XR_REASON_NOT_TEXT] = "not-text",
	[XR_REASON_BLACKLISTED] = "blacklisted",
	[XR_REASON_NOTRACE] = "notrace",
	[XR_REASON_PREAMBLE] = "preamble",
	[XR_REASON_FTRACE_SITE] = "ftrace-site",
	[XR_REASON_PATCHED_SITE] = "patched-site",
	[XR_REASON_MID_INSTRUCTION] = "mid-instruction",
	[XR_REASON_BAD_INSTRUCTION] = "bad-instruction",
	[XR_REASON_NOT_ENTRY] = "not-entry",
	[XR_REASON_GLOBAL_ENTRY] = "global-entry",
	[XR_REASON_PAST_END] = "past-end",
	[XR_REASON_NAME_CLASH] = "name-clash",
	[XR_REASON_DUPLICATE] = "duplicate",
	[XR_REASON_SEMAPHORE_CLASH] = "semaphore-clash",
	[XR_REASON_NEEDS_FILE] = "needs-file",
	[XR_REASON_BARE_ADDRESS] = "bare-address",
	[XR_REASON_KERNEL_VERSION] = "kernel-version",
	[XR_REASON_OTHER_FILE] = "other-file",
	[XR_REASON_NO_BINARY] = "no-binary",
	[XR_REASON_NO_SYMBOL] = "no-symbol",
	[XR_REASON_UNDECODABLE] = "undecodable",
	[XR_REASON_PAST_SECTION] = "past-section",
	[XR_REASON_PROCESSOR] = "processor",
	[XR_REASON_BOOT_PARAMETER] = "boot-parameter",
	[XR_REASON_THUMB] = "thumb",
	[XR_REASON_IFUNC] = "ifunc",
	[XR_REASON_GO_RETURN] = "go-return",
	[XR_REASON_RETURN_ADDRESS] = "return-address",
	[XR_REASON_RETURNS_TWICE] = "returns-twice",
	[XR_REASON_WRITABLE_TEXT] = "writable-text",
	[XR_REASON_NO_SEMAPHORE] = "no-semaphore",
	[XR_REASON_BAD_SEMAPHORE] = "bad-semaphore",
	[XR_REASON_BAD_PATH] = "bad-path",
	[XR_REASON_WORD_SIZE] = "word-size",
};

const char *xr_reason_word(enum xr_reason reason)
{
	return words[reason];
}
