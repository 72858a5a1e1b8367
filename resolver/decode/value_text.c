#include "decode/value_text.h"

#include "arch/errno.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdlib.h>

static uint64_t mask_of(uint64_t size)
{
	return size < sizeof(uint64_t) ? ((uint64_t)1 << size * 8) - 1 : UINT64_MAX;
}

bool xr_parse_recorded(const char *text, uint64_t size, uint64_t *out)
{
	bool is_negative = *text == '-';

	if (!xr_parse_uint(text + is_negative, xr_starts_with(text, "0x") ? 16 : 10, out))
		return false;
	*out = (is_negative ? -*out : *out) & mask_of(size);
	return true;
}

uint64_t xr_errno_in(uint64_t value, uint64_t size)
{
	uint64_t negated = -value & mask_of(size);

	return negated <= XR_MAX_ERRNO ? negated : 0;
}

/* ---- Byte order ---- */

/* As they lay in the target's memory. */
static void store(struct xr_arch arch, uint64_t value, size_t size, uint8_t *bytes)
{
	for (size_t i = 0; i < size; i++)
		bytes[arch.big_endian ? size - 1 - i : i] = (uint8_t)(value >> i * 8);
}

static const char *in_host_order(struct xr_arena *arena, struct xr_arch arch, const struct xr_arg *arg,
				 const struct xr_meaning *meaning, uint64_t value)
{
	uint8_t bytes[sizeof(value)];
	size_t size = (size_t)meaning->size;

	store(arch, value, size, bytes);
	value = xr_load_uint(bytes, size, meaning->kind == XR_MEANS_BIG_ENDIAN);
	/* Ethernet's protocols are known by their hex. */
	return xr_format(arena, strstr(arg->source, "proto") ? "0x%04" PRIx64 : "%" PRIu64, value);
}

static const char *address_text(struct xr_arena *arena, int family, const uint8_t *bytes)
{
	char text[INET6_ADDRSTRLEN];

	return xr_strdup(arena, inet_ntop(family, bytes, text, sizeof(text)));
}

/* `{0x0,0x0,...}`, of elements of any one size. */
static const char *ipv6_text(struct xr_arena *arena, struct xr_arch arch, uint64_t size, const char *recorded)
{
	uint8_t bytes[sizeof(struct in6_addr)];
	const char *at = recorded;
	uint64_t element;

	for (size_t filled = 0; filled < sizeof(bytes); filled += (size_t)size) {
		if (*at != (filled ? ',' : '{'))
			return NULL;
		size_t length = strcspn(++at, ",}");

		if (!xr_parse_recorded(xr_strndup(arena, at, length), size, &element))
			return NULL;
		store(arch, element, (size_t)size, bytes + filled);
		at += length;
	}
	return xr_equal(at, "}") ? address_text(arena, AF_INET6, bytes) : NULL;
}

/* ---- Names ---- */

static const char *enumerator_name(const struct xr_meaning *meaning, uint64_t value, uint64_t size)
{
	XR_EACH (enumerator, &meaning->enumerators)
		if (((enumerator->value ^ value) & mask_of(size)) == 0)
			return enumerator->name;
	return NULL;
}

static const char *errno_text(struct xr_arena *arena, const struct xr_abi *abi, uint64_t value, uint64_t size)
{
	uint64_t number = xr_errno_in(value, size);
	const char *name = number ? xr_errno_name(arena, abi, number) : NULL;

	return name ? xr_format(arena, "-%s", name) : NULL;
}

static enum xr_code function_text(struct xr_arena *arena, const struct xr_event_record *record, uint64_t pointer,
				  const char **out, struct xr_error *err)
{
	const struct xr_abi *abi = record->space->target->arch.abi;
	struct xr_spot spot = { 0 };

	if (record->shift.is_known)
		XR_TRY(xr_spot_of_running(record->space, record->shift,
					  abi->code_address ? abi->code_address(pointer, 0).address : pointer, &spot,
					  err));
	if (spot.object && spot.address == spot.symbol->address)
		*out = spot.object->kind == XR_OBJECT_MODULE
			       ? xr_format(arena, "%s:%s", spot.object->name, spot.symbol->name)
			       : spot.symbol->name;
	return XR_OK;
}

/* Of one element: 2 for `x16[8]`, and that of its container for a bitfield. 0 for what is no number. */
static uint64_t recorded_size(const struct xr_abi *abi, const char *type)
{
	if (!type)
		return abi->word_size;
	const char *digits = *type == 'b' && strchr(type, '/') ? strchr(type, '/') : type;

	for (unsigned bits = 8; bits <= 64; bits *= 2)
		if (strchr("uxs/", *digits) && strtoul(digits + 1, NULL, 10) == bits)
			return bits / 8;
	return 0;
}

enum xr_code xr_value_text(struct xr_arena *arena, const struct xr_event_record *record, const struct xr_arg *arg,
			   const struct xr_meaning *meaning, const char *recorded, const char **out,
			   struct xr_error *err)
{
	struct xr_arch arch = record->space->target->arch;
	uint64_t size = recorded_size(arch.abi, arg->type), value;
	uint8_t bytes[sizeof(value)];

	*out = NULL;
	if (meaning && size && meaning->kind == XR_MEANS_IPV6_ADDRESS)
		*out = ipv6_text(arena, arch, size, recorded);
	/* A part of a value, or a half of one, does not mean what the whole does. */
	if (!meaning || !size || meaning->size != size || !xr_parse_recorded(recorded, size, &value))
		return XR_OK;
	switch (meaning->kind) {
	case XR_MEANS_BIG_ENDIAN:
	case XR_MEANS_LITTLE_ENDIAN:
		*out = in_host_order(arena, arch, arg, meaning, value);
		break;
	case XR_MEANS_IPV4_ADDRESS:
		store(arch, value, (size_t)size, bytes);
		*out = size == sizeof(struct in_addr) ? address_text(arena, AF_INET, bytes) : NULL;
		break;
	case XR_MEANS_ENUMERATOR:
		*out = enumerator_name(meaning, value, size);
		break;
	case XR_MEANS_RESULT:
	case XR_MEANS_POINTER:
		/* A program's functions return -1, and put the cause elsewhere. */
		*out = xr_target_is_user(record->space->target) ? NULL : errno_text(arena, arch.abi, value, size);
		break;
	case XR_MEANS_FUNCTION:
		return function_text(arena, record, value, out, err);
	default:
		break;
	}
	return XR_OK;
}
