/* Which parameters a sys_enter event follows into the program. The kernel has this in a switch, and in no table. */
#include "events/event_layout.h"

enum {
	LOCATOR_SIZE = 4
};

static const struct {
	const char *positions; /* of the parameters, from 0 */
	bool is_unterminated;
	const char *calls;
} copies[] = {
	{ "0", false,
	  "access acct chdir chmod chown chroot creat delete_module execve fsopen lchown memfd_create mkdir mknod "
	  "mq_open mq_unlink open readlink rmdir setdomainname sethostname shmdt statfs swapoff swapon truncate "
	  "umount2 unlink utime utimes" },
	{ "1", false,
	  "execveat faccessat faccessat2 fchmodat fchmodat2 fchownat fgetxattr finit_module flistxattr fremovexattr "
	  "fsetxattr fspick futimesat inotify_add_watch mkdirat mknodat mount_setattr name_to_handle_at newfstatat "
	  "open_tree open_tree_attr openat openat2 quotactl readlinkat statx syslog unlinkat utimensat" },
	{ "1", true, "mq_timedsend pwrite64 write" },
	{ "2", false, "fsconfig init_module" },
	{ "4", false, "fanotify_mark kexec_file_load" },
	{ "01", false,
	  "add_key getxattr lgetxattr link listxattr llistxattr lremovexattr lsetxattr pivot_root removexattr rename "
	  "request_key setxattr symlink" },
	{ "02", false, "symlinkat" },
	{ "13", false, "getxattrat linkat listxattrat move_mount removexattrat renameat renameat2 setxattrat" },
	{ "012", false, "mount" },
};

void xr_add_copied_fields(struct xr_arena *arena, const char *call, size_t parameters, xr_record_fields *fields)
{
	size_t first = fields->count - parameters, row = 0;

	while (row < XR_COUNT(copies) && !xr_is_word_of(call, copies[row].calls))
		row++;
	for (const char *at = row < XR_COUNT(copies) ? copies[row].positions : "";
	     *at && (size_t)(*at - '0') < parameters; at++) {
		const struct xr_record_field *last = &fields->items[fields->count - 1];
		struct xr_record_field copy = {
			.type = "__data_loc char[]",
			.name = xr_format(arena, "__%s_val", fields->items[first + (size_t)(*at - '0')].name),
			.offset = last->offset + last->size,
			.size = LOCATOR_SIZE,
			.is_unterminated = copies[row].is_unterminated,
		};

		XR_PUSH(arena, fields, copy);
	}
}
