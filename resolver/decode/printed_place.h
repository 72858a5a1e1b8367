/* Places as people type them, or as a trace, an oops or a probe definition has them among other words. */
#pragma once

#include "base/text.h"

/* What the words around a place say that it is. */
enum xr_place_role {
	XR_PLACE_UNSAID,      /* as a person would type it */
	XR_PLACE_FRAME,	      /* as a kernel prints it, and so most likely a return address */
	XR_PLACE_LINK,	      /* the link register, or where a probed function returns to */
	XR_PLACE_COUNTER,     /* the program counter, or a probe's own address */
	XR_PLACE_WARNER,      /* the place of a WARN() */
	XR_PLACE_STATUS_WORD, /* s390's program counter, which some exceptions leave on the next instruction */
};

struct xr_printed_place {
	const char *text;     /* the word that holds it */
	const char *module;   /* or NULL */
	const char *build_id; /* of the module, in hex; or NULL */
	const char *file;     /* of a uprobe's PATH:OFFSET, or NULL */
	const char *symbol;   /* NULL for a number alone */
	uint64_t number;      /* the offset from the symbol, an address, or an offset in the file */
	uint64_t size;	      /* of the symbol, which the kernel prints after a slash; 0 if not given */
	uint64_t address;     /* printed beside the symbol; 0 if none is */
	enum xr_place_role role;
	bool module_is_prefix; /* MODULE:SYMBOL, which a label such as `pc:` looks like too */
	bool is_unreliable;    /* the unwinder only found it on the stack */
	bool is_in_other_file; /* than the kernel: perf gives the path after it */
	bool ends_line;	       /* so it may have been cut short */
};

struct xr_printed_line {
	XR_VEC(struct xr_printed_place) places;
	const char *event;  /* the name of the probe that recorded this line, or NULL */
	const char *fields; /* what follows that probe's place */
	bool has_frame_without_offset;
	bool is_typed; /* it holds places alone, or numbers that nothing shows to be code */
};

enum xr_scan_mode {
	XR_SCAN_LOG,	  /* every SYMBOL+OFFSET, and every address that its form or label shows to be code */
	XR_SCAN_LIST,	  /* also any numbers, or one name, if they fill the line */
	XR_SCAN_ARGUMENT, /* also any numbers among other words, if it has no other place */
};

void xr_scan_printed_line(struct xr_arena *arena, const char *text, enum xr_scan_mode mode,
			  struct xr_printed_line *out);
