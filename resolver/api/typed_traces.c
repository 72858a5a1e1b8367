/* What traces are made of: places with their frames, the lines of a log, and static events. */
#include "api/typed.h"

static const struct xr_place_info *copy_place(struct xr_arena *arena, const struct xr_whereabouts *place)
{
	const struct xr_frame_info **frames = XR_POINTERS(arena, &place->frames);

	XR_EACH (frame, &place->frames)
		frames[frame - place->frames.items] =
			XR_INFO(arena, struct xr_frame_info, .function = xr_strdup(arena, frame->function),
				.file = xr_strdup(arena, frame->file), .line = frame->file ? frame->line : 0,
				.is_inlined = frame->is_inlined);
	return XR_INFO(arena, struct xr_place_info, .text = xr_strdup(arena, place->text),
		       .problem = xr_place_problem_word(place->problem), .detail = xr_strdup(arena, place->why),
		       .suggestions = xr_copy_strings(arena, &place->suggestions),
		       .module = xr_strdup(arena, place->module), .symbol = xr_strdup(arena, place->symbol),
		       .offset = place->offset, .address = place->has_address ? place->address : 0,
		       .has_address = place->has_address, .is_reliable = !place->is_unreliable,
		       .is_return = place->is_return, .frames = frames);
}

void xr_keep_places(struct xr_typed *typed, const struct xr_where_result *where)
{
	if (typed->arena)
		XR_EACH (place, &where->places)
			XR_PUSH(typed->arena, &typed->places, copy_place(typed->arena, place));
}

static const struct xr_value_info *const *copy_values(struct xr_arena *arena, const struct xr_event_values *values)
{
	const struct xr_value_info **copies = XR_POINTERS(arena, &values->list);

	XR_EACH (value, &values->list)
		copies[value - values->list.items] =
			XR_INFO(arena, struct xr_value_info, .name = xr_strdup(arena, value->name),
				.is_stale = value->stale_by != NULL, .recorded = xr_strdup(arena, value->recorded),
				.meaning = xr_strdup(arena, value->meaning));
	return copies;
}

static void keep_log_line(struct xr_typed *typed, const struct xr_log_line *line)
{
	static const struct xr_event_values no_values;
	struct xr_arena *arena = typed->arena;
	const struct xr_place_info **places = XR_POINTERS(arena, &line->places);

	XR_EACH (place, &line->places) {
		struct xr_whereabouts whereabouts = xr_whereabouts_of(place);

		places[place - line->places.items] = copy_place(arena, &whereabouts);
		XR_PUSH(arena, &typed->places, places[place - line->places.items]);
	}
	XR_PUSH(arena, &typed->log_lines,
		XR_INFO(arena, struct xr_log_line_info, .number = line->number,
			.text = xr_strndup(arena, (const char *)line->bytes.data, line->bytes.size),
			.length = line->bytes.size, .places = places, .event = xr_strdup(arena, line->event),
			.values = copy_values(arena, line->values ? line->values : &no_values)));
}

void xr_keep_log_lines(struct xr_typed *typed, const xr_log_lines *lines)
{
	if (typed->arena)
		XR_EACH (line, lines)
			keep_log_line(typed, *line);
}

static const struct xr_field_info *const *copy_fields(struct xr_arena *arena, const xr_record_fields *fields)
{
	XR_SCRATCH(scratch);
	const struct xr_field_info **copies = XR_POINTERS(arena, fields);

	XR_EACH (field, fields)
		copies[field - fields->items] =
			XR_INFO(arena, struct xr_field_info, .name = xr_strdup(arena, field->name),
				.offset = field->offset, .length = field->size, .is_signed = field->is_signed,
				.type = xr_strdup(arena, xr_field_type_text(scratch, field)));
	return copies;
}

void xr_keep_events(struct xr_typed *typed, const struct xr_events_result *events)
{
	struct xr_arena *arena = typed->arena;

	if (!arena)
		return;
	XR_EACH (event, &events->events)
		XR_PUSH(arena, &typed->events,
			XR_INFO(arena, struct xr_event_info, .group = xr_strdup(arena, event->group),
				.event = xr_strdup(arena, event->event), .module = xr_strdup(arena, event->module),
				.has_all_fields = event->has_all_fields, .fields = copy_fields(arena, &event->fields)));
}
