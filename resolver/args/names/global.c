/* Variables with a fixed address: finding them, and naming that address in a way that survives loading. */
#include "args/names/user_global.h"
#include "args/scope.h"
#include "location/lookup.h"
#include "object/user_versions.h"
#include "sites/place.h"

#include <inttypes.h>

enum {
	MAX_ANCHORS_TRIED = 64
};

/* A linker script's sum is absolute, as `jiffies` is where it means the second half of `jiffies_64`. */
static bool is_data(const struct xr_object *object, const struct xr_symbol *symbol)
{
	const struct xr_elf *elf = symbol->kind == XR_SYMBOL_ABSOLUTE ? xr_object_layout(object) : NULL;
	const struct xr_section *section = elf ? xr_elf_section_at(elf, symbol->address) : NULL;

	return symbol->kind == XR_SYMBOL_DATA ||
	       (object->kind == XR_OBJECT_KERNEL && section && section->address && section->flags & SHF_WRITE);
}

/* The one that `extern` means: the global one, or else the only one. */
static const struct xr_symbol *data_symbol(const struct xr_object *object, const char *name, size_t *namesakes)
{
	const struct xr_symbol *only = NULL;

	*namesakes = 0;
	for (const struct xr_symbol *symbol = xr_symtab_find(object->symtab, name); symbol;
	     symbol = xr_symtab_find_next(object->symtab, symbol)) {
		if (!is_data(object, symbol))
			continue;
		if (symbol->global || !only)
			only = symbol;
		++*namesakes;
	}
	return only && (only->global || *namesakes == 1) ? only : NULL;
}

static xr_location location_of_symbol(struct xr_arg_scope *scope, const struct xr_object *object,
				      const struct xr_symbol *symbol)
{
	struct xr_word address = { .base = XR_WORD_ADDRESS, .object = object, .number = symbol->address };

	return xr_location_in_memory(scope->arena, address, false);
}

static bool is_static_of_some_file(struct xr_arg_scope *scope, const struct xr_symbol *symbol)
{
	struct xr_global_type global;

	return xr_arg_check(scope, xr_find_global_type(scope->run->target, scope->site->object, symbol, &global,
						       scope->run->err)) &&
	       global.found && global.is_private;
}

static xr_location location_of_extern(struct xr_arg_scope *scope, const char *name)
{
	const struct xr_object *objects[] = { scope->site->object, scope->run->target->main };
	size_t namesakes;

	for (size_t i = 0; i < XR_COUNT(objects) && objects[i]; i++) {
		const struct xr_symbol *symbol = data_symbol(objects[i], name, &namesakes);

		/* A hidden symbol is a local one once it is linked, but no other object's local can be meant. */
		if (symbol && (symbol->global || (i == 0 && !xr_user_imports(scope->site->object, name) &&
						  !is_static_of_some_file(scope, symbol))))
			return location_of_symbol(scope, objects[i], symbol);
	}
	return xr_location_missing(scope->arena, "is defined in none of the files given");
}

struct xr_c_value xr_unit_global_value(struct xr_arg_scope *scope, const struct xr_variable *global)
{
	return (struct xr_c_value){
		.text = global->name,
		.type = global->type,
		.location = global->is_extern ? location_of_extern(scope, global->symbol)
					      : xr_locate(&scope->frame, global),
	};
}

/* One that the unit of the site never mentions. */
static bool foreign_global_value(struct xr_arg_scope *scope, struct xr_object *object, const char *name,
				 struct xr_c_value *out)
{
	size_t namesakes;
	const struct xr_symbol *symbol = data_symbol(object, name, &namesakes);

	if (namesakes > 1)
		return xr_arg_fail(scope, XR_MISSING,
				   "'%s' is not in scope here, and %zu variables of other source files have that name",
				   name, namesakes);
	if (!symbol)
		return false;
	struct xr_global_type global;

	if (!xr_arg_check(scope, xr_find_global_type(scope->run->target, object, symbol, &global, scope->run->err)))
		return false;
	*out = (struct xr_c_value){ .text = name,
				    .type = global.type,
				    .location = location_of_symbol(scope, object, symbol) };
	if (global.found && (!global.is_private || xr_run_has(scope->run, XR_FORCE)))
		return true;
	/* Such a name is more often that of a parameter or local which this build does not have. */
	if (global.found)
		return xr_arg_fail(
			scope, XR_MISSING,
			"'%s' is not in scope here; if the static variable of %s is meant, give --force%s", name,
			global.unit_name,
			xr_target_is_user(scope->run->target) ? "" : xr_format(scope->arena, " or write @%s", name));
	struct xr_text fetch = { .arena = scope->arena };
	const char *why = xr_write_global_read(scope, object, symbol->address, &fetch);

	if (why)
		return xr_arg_unavailable(scope, name, why);
	bool has_plain_size = symbol->size && symbol->size <= 8 && !(symbol->size & (symbol->size - 1));

	return xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
			   "the files have no type for the global '%s'; give one yourself, as in %s=%s:u%u", name, name,
			   xr_text_string(&fetch), 8U * (has_plain_size ? symbol->size : scope->arch.abi->word_size));
}

bool xr_foreign_global_value(struct xr_arg_scope *scope, const char *name, struct xr_c_value *out)
{
	struct xr_object *object = scope->site->object;
	struct xr_object *kernel = scope->run->target->main;

	scope->failure = XR_RESOLVED;
	/* Where the function's own names are unknown, this one may well be among them. */
	if (!scope->has_prototype && scope->site->kind != XR_SITE_MARKER)
		return false;
	if (foreign_global_value(scope, object, name, out))
		return true;
	return scope->failure == XR_RESOLVED && kernel && kernel != object &&
	       foreign_global_value(scope, kernel, name, out);
}

static bool lies_between(const struct xr_object *object, uint64_t address, const char *first, const char *last)
{
	uint64_t start;
	uint64_t end;

	return xr_object_address_of(object, first, &start) && xr_object_address_of(object, last, &end) &&
	       start <= address && address < end;
}

static const struct xr_section *section_at(const struct xr_object *object, uint64_t address)
{
	const struct xr_elf *elf = xr_object_layout(object);

	return elf ? xr_elf_section_at(elf, address) : NULL;
}

static bool is_per_cpu(const struct xr_object *object, uint64_t address)
{
	const struct xr_section *section = section_at(object, address);

	return (section && strstr(section->name, "percpu")) ||
	       lies_between(object, address, "__per_cpu_start", "__per_cpu_end");
}

bool xr_is_per_cpu_symbol(const struct xr_arg_scope *scope, const char *name)
{
	const struct xr_object *objects[] = { scope->site->object, scope->run->target->main };
	uint64_t address;

	for (size_t i = 0; i < XR_COUNT(objects) && objects[i]; i++)
		if (xr_object_address_of(objects[i], name, &address))
			return is_per_cpu(objects[i], address);
	return false;
}

static const char *why_kernel_data_is_unreadable(const struct xr_object *object, uint64_t address)
{
	const struct xr_section *section = section_at(object, address);

	if ((section && xr_starts_with(section->name, ".init")) ||
	    lies_between(object, address, "__init_begin", "__init_end"))
		return "is init data, which is freed after start-up";
	return xr_object_layout(object) && !section ? "was discarded by the linker" : NULL;
}

static void write_symbol_read(struct xr_text *out, const char *name, int64_t offset)
{
	xr_text_format(out, "@%s", name);
	if (offset)
		xr_text_format(out, "%+" PRId64, offset);
}

/* @SYM takes the first match in kallsyms, whichever object it belongs to. */
static bool can_name(struct xr_arg_scope *scope, const struct xr_symbol *symbol, size_t longest)
{
	size_t count = 0;

	return strlen(symbol->name) <= longest && xr_is_name_char(*symbol->name) && !xr_is_digit(*symbol->name) &&
	       xr_can_be_spelled(symbol->name) &&
	       xr_arg_check(scope, xr_target_count_symbol(scope->run->target, symbol->name, &count, scope->run->err)) &&
	       count == 1;
}

static const char *write_kernel_read(struct xr_arg_scope *scope, const struct xr_object *kernel, uint64_t address,
				     int64_t offset, struct xr_text *out)
{
	const struct xr_symbol *symbol = xr_object_symbol_at(kernel, address);
	uint64_t text;

	/* A longer name would use up more of the argument's 63 characters than an offset does. */
	if (symbol && xr_kallsyms_lists(scope->run->target, symbol) == XR_ACCEPT && can_name(scope, symbol, 24))
		write_symbol_read(out, symbol->name, (int64_t)(address + (uint64_t)offset - symbol->address));
	else if (xr_object_address_of(kernel, "_stext", &text))
		write_symbol_read(out, "_stext", (int64_t)(address + (uint64_t)offset - text));
	else
		return "has no symbol that the kernel is known to list, and there is no _stext to count from";
	return NULL;
}

/* Each section of a module is placed on its own, so only a symbol in the same one will do. */
static const struct xr_symbol *module_anchor(struct xr_arg_scope *scope, const struct xr_object *module,
					     uint64_t address, const char *part_of_name)
{
	const struct xr_section *section = section_at(module, address);
	const struct xr_symtab *symtab = module->symtab;
	size_t above = xr_symtab_lower_bound(symtab, address + 1);

	/* The nearest below, then the nearest above, and so on outwards. */
	for (size_t tried = 0; section && tried < MAX_ANCHORS_TRIED; tried++) {
		size_t index = tried % 2 ? above + tried / 2 : above - 1 - tried / 2;
		const struct xr_symbol *symbol = index < symtab->symbols.count ? &symtab->symbols.items[index] : NULL;

		if (symbol && symbol->address - section->address < section->size &&
		    strstr(symbol->name, part_of_name) && can_name(scope, symbol, 40))
			return symbol;
	}
	return NULL;
}

/* Modules that were not given may be loaded too, and names recur: loop, nbd and brd each have a max_part. */
static const char *write_module_read(struct xr_arg_scope *scope, const struct xr_object *module, uint64_t address,
				     int64_t offset, struct xr_text *out)
{
	if (xr_arg_kernel_lacks(scope, XR_FEATURE_KALLSYMS_ALL))
		return "is a module's data, which has no name in a kernel without CONFIG_KALLSYMS_ALL";
	const struct xr_symbol *symbol = module_anchor(scope, module, address, module->name);

	if (!symbol) {
		symbol = module_anchor(scope, module, address, "");
		if (!symbol)
			return "has no symbol with a unique name in its section of the module";
		xr_arg_note(scope, XR_NOTE,
			    "@%s is right only if no other loaded module has a symbol of that name; only those that "
			    "were given are checked",
			    symbol->name);
	}
	write_symbol_read(out, symbol->name, (int64_t)(address + (uint64_t)offset - symbol->address));
	return NULL;
}

static const char *write_user_read(struct xr_arg_scope *scope, uint64_t address, struct xr_text *out)
{
	const struct xr_site *site = scope->site;
	const char *fetch =
		xr_fetch_variable(scope->arena, site->object, site->exit ? site->address : scope->frame.address,
				  scope->is_return && site->exit != XR_EXIT_PLAIN_PROBE, address);

	if (!fetch)
		return "has no known file offset without the binary itself";
	if (xr_may_have_unseen_copy(site->object, address))
		xr_arg_note(scope, XR_NOTE,
			    "a program that uses this exported variable may have a copy of its own; the library's is "
			    "recorded");
	xr_text_add(out, fetch);
	return NULL;
}

const char *xr_write_symbol_read(struct xr_arg_scope *scope, const struct xr_object *object, uint64_t address,
				 int64_t offset, struct xr_text *out)
{
	if (!object->symtab->has_addresses)
		return "has no address in these files";
	return (object->kind == XR_OBJECT_MODULE ? write_module_read : write_kernel_read)(scope, object, address,
											  offset, out);
}

static const char *write_per_cpu_read(struct xr_arg_scope *scope, const struct xr_object *object, uint64_t address,
				      struct xr_text *out)
{
	if (xr_kernel_has(scope->run->target, XR_FEATURE_PER_CPU_READS) != XR_YES)
		return xr_format(scope->arena, "is a per-CPU variable, which probes cannot reach before %s",
				 xr_feature_requirement(scope->arena, XR_FEATURE_PER_CPU_READS));
	xr_text_add(out, "this_cpu_read(");
	const char *why = xr_write_symbol_read(scope, object, address, 0, out);

	xr_text_add(out, ")");
	return why;
}

const char *xr_write_global_read(struct xr_arg_scope *scope, const struct xr_object *object, uint64_t address,
				 struct xr_text *out)
{
	if (object->kind == XR_OBJECT_USER)
		return write_user_read(scope, address, out);
	if (is_per_cpu(object, address))
		return write_per_cpu_read(scope, object, address, out);
	const char *why = object->symtab->has_addresses ? why_kernel_data_is_unreadable(object, address) : NULL;

	return why ? why : xr_write_symbol_read(scope, object, address, 0, out);
}

/* The variable of this name that the site's source file has, if it is in the site's object. */
static bool unit_variable(struct xr_arg_scope *scope, const char *name, struct xr_word *out)
{
	struct xr_name meaning;

	if (!xr_frame_is_described(&scope->frame) ||
	    !xr_arg_check(scope, xr_look_up_value(&scope->frame, &scope->types, name, &meaning, scope->run->err)) ||
	    meaning.kind != XR_NAME_VARIABLE)
		return false;
	const struct xr_value_piece *piece = xr_unit_global_value(scope, &meaning.variable).location.items;

	if (piece->kind != XR_PIECE_MEMORY || piece->word.base != XR_WORD_ADDRESS || piece->word.read_count)
		return false;
	*out = piece->word;
	return true;
}

bool xr_disputed_symbol(struct xr_arg_scope *scope, const char *name, struct xr_word *out)
{
	const struct xr_object *object = scope->site->object;
	const struct xr_object *kernel = xr_vmlinux(scope->run->target);
	size_t own = xr_symtab_count(object->symtab, name);
	size_t in_kernel = kernel ? xr_symtab_count(kernel->symtab, name) : 0;
	size_t everywhere = 0;

	/* Modules that were not given may be loaded, so a module's own symbol is always in doubt. */
	if (object->kind == XR_OBJECT_MODULE ? !own && in_kernel == 1 : own == 1)
		return false;
	if (own == 1) {
		*out = (struct xr_word){ .object = object, .number = xr_symtab_find(object->symtab, name)->address };
		return true;
	}
	if (!xr_arg_check(scope, xr_target_count_symbol(scope->run->target, name, &everywhere, scope->run->err)) ||
	    everywhere <= 1)
		return false;
	return unit_variable(scope, name, out) ||
	       (!xr_run_has(scope->run, XR_FORCE) &&
		xr_arg_fail(scope, XR_ARG_UNAVAILABLE,
			    "'@%s' is the first of %zu symbols of that name that the kernel finds, and none is this "
			    "function's own; probe a function of the module or file that is meant, or count from a "
			    "symbol with a unique name",
			    name, everywhere));
}
