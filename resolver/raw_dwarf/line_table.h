/* Decodes one unit's line table. Any thread may. */
#pragma once

#include "raw_dwarf/die.h"

struct xr_line_file {
	const char *name; /* NULL where a number stands for no file */
	uint64_t folder;
};

struct xr_line_table {
	const struct xr_dwarf_file *file;
	const char *comp_dir;
	xr_strings folders;
	XR_VEC(struct xr_line_file) files;
	struct xr_reader program;
	struct xr_bytes operand_counts;
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
	bool default_is_statement;
};

struct xr_line_row {
	uint64_t address; /* as the DWARF has it */
	uint32_t file, line, column;
	bool is_statement;
	bool ends_prologue;
	bool ends_sequence;
};

typedef XR_VEC(struct xr_line_row) xr_line_rows;

/* A place between two rows, from which decoding can go on. */
struct xr_line_cursor {
	uint64_t position;
	struct xr_line_row row; /* the one before */
};

#define XR_LINES_DAMAGED SIZE_MAX

/* The bytes that list the files of the table at `offset`. False if they cannot be searched, but must be decoded. */
bool xr_line_header_bytes(const struct xr_unit *unit, uint64_t offset, struct xr_bytes *out);
/* A unit without a line table gets an empty one. */
enum xr_code xr_read_line_table(struct xr_arena *arena, const struct xr_unit_view *view, struct xr_line_table *out,
				struct xr_error *err);
enum xr_code xr_read_line_rows(struct xr_arena *arena, const struct xr_line_table *table, xr_line_rows *out,
			       struct xr_error *err);
struct xr_line_cursor xr_line_start(const struct xr_line_table *table);
/* Decodes up to `most` rows, which is not 0, and none past the end of a sequence. Returns how many; 0 at the end. */
size_t xr_next_line_rows(const struct xr_line_table *table, struct xr_line_cursor *cursor, struct xr_line_row *out,
			 size_t most);
/* As full as the DWARF has it, without `.` and `..`. NULL if there is no such file. */
const char *xr_line_file_path(struct xr_arena *arena, const struct xr_line_table *table, uint64_t file);
/* `path` if it is absolute, else below `folder`, which may be NULL; without `.` and `..`. */
const char *xr_clean_path(struct xr_arena *arena, const char *folder, const char *path);
