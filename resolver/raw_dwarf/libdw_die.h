/* Small questions about a DWARF entry. Entries are passed as const, though libdw caches in them. */
#pragma once

#include "base/error.h"
#include "raw_dwarf/language.h"

#include <elfutils/libdw.h>
#include <errno.h>

/* `child` is a Dwarf_Die that the caller declares. */
#define XR_EACH_CHILD(child, parent)                                                                                   \
	for (int last_ = dwarf_child((Dwarf_Die *)(parent), &(child)); last_ == 0;                                     \
	     last_ = dwarf_siblingof(&(child), &(child)))

static inline int xr_dw_tag(const Dwarf_Die *die)
{
	return dwarf_tag((Dwarf_Die *)die);
}

/* These look through DW_AT_abstract_origin and DW_AT_specification. */
static inline const char *xr_dw_name(const Dwarf_Die *die)
{
	const char *name = dwarf_diename((Dwarf_Die *)die);

	return name ? name : "";
}

static inline bool xr_dw_has(const Dwarf_Die *die, unsigned attribute)
{
	return dwarf_hasattr_integrate((Dwarf_Die *)die, attribute) > 0;
}

static inline bool xr_dw_number(const Dwarf_Die *die, unsigned attribute, Dwarf_Word *out)
{
	Dwarf_Attribute found;

	return dwarf_formudata(dwarf_attr_integrate((Dwarf_Die *)die, attribute, &found), out) == 0;
}

static inline const char *xr_dw_string(const Dwarf_Die *die, unsigned attribute)
{
	Dwarf_Attribute found;
	const char *string = dwarf_formstring(dwarf_attr_integrate((Dwarf_Die *)die, attribute, &found));

	return string ? string : "";
}

/* An expression or a list of them; NULL if there is none. */
static inline Dwarf_Attribute *xr_dw_location(const Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *out)
{
	if (!dwarf_attr_integrate((Dwarf_Die *)die, attribute, out))
		return NULL;
	/* Go writes blocks, which libdw takes only before DWARF 4. A short one is encoded as an expression is. */
	Dwarf_Block block;

	if (out->form == DW_FORM_block1 && dwarf_formblock(out, &block) == 0 && block.length < 0x80)
		out->form = DW_FORM_exprloc;
	return out;
}

/* The entry in the source that a concrete one was made from; the entry itself if there is none. */
static inline Dwarf_Die xr_dw_source(const Dwarf_Die *die)
{
	Dwarf_Die source = *die;
	Dwarf_Attribute origin;

	for (int hops = 0; hops < 16 && dwarf_attr(&source, DW_AT_abstract_origin, &origin); hops++) {
		Dwarf_Die next;

		if (!dwarf_formref_die(&origin, &next))
			break;
		source = next;
	}
	return source;
}

/* Some of libdw's calls fail for lack of memory without calling its handler. That must not pass for absent DWARF. */
static inline bool xr_dw_worked(bool worked)
{
	if (!worked && errno == ENOMEM)
		xr_out_of_memory();
	return worked;
}

static inline bool xr_dw_is_c(const Dwarf_Die *unit)
{
	return xr_language_is_c((uint64_t)dwarf_srclang((Dwarf_Die *)unit));
}

static inline bool xr_dw_describes_calls(const Dwarf_Die *function)
{
	return xr_dw_has(function, DW_AT_call_all_calls) || xr_dw_has(function, DW_AT_GNU_all_call_sites);
}
