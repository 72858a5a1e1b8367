#include "kernel/syscall_types.h"

#include "base/text.h"

const char *xr_plain_syscall_type(const char *type)
{
	static const char *const meanings[][2] = {
		{ "int", "int __s32 s32 pid_t clockid_t timer_t mqd_t key_t key_serial_t rwf_t" },
		{ "long", "long off_t ssize_t" },
		{ "s64", "s64 __s64 loff_t" },
		{ "u16", "umode_t old_uid_t old_gid_t" },
		{ "u32", "__u32 uid_t gid_t qid_t" },
		{ "u64", "u64 __u64" },
	};

	type += xr_starts_with(type, "const ") ? strlen("const ") : 0;
	const char *word = xr_equal(type, "long long") ? "s64" : type;

	for (size_t i = 0; i < XR_COUNT(meanings); i++)
		if (xr_is_word_of(word, meanings[i][1]))
			return meanings[i][0];
	return xr_starts_with(type, "enum ") ? "u32" : "unsigned long";
}
