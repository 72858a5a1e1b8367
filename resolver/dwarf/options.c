#include "dwarf/options.h"

#include "base/text.h"

bool xr_options_optimise(const char *producer)
{
	bool optimises = false;

	for (const char *option = strstr(producer, " -O"); option; option = strstr(option + 1, " -O"))
		optimises = option[3] != '0';
	return optimises;
}

bool xr_options_turn_off(const char *producer, const char *feature)
{
	bool is_off = false;

	for (const char *option = strstr(producer, " -f"); option; option = strstr(option + 1, " -f")) {
		const char *name = option + strlen(" -f");
		const bool is_negated = strncmp(name, "no-", strlen("no-")) == 0;

		name += is_negated ? strlen("no-") : 0;
		if (strcspn(name, " ") == strlen(feature) && strncmp(name, feature, strlen(feature)) == 0)
			is_off = is_negated;
	}
	return is_off;
}

bool xr_options_shuffle_structs(const char *producer)
{
	return strstr(producer, "randomize_layout_plugin") != NULL;
}

bool xr_options_keep_go_plain(const char *producer)
{
	return xr_starts_with(producer, "Go cmd/compile") && xr_is_word_of("-N", producer);
}
