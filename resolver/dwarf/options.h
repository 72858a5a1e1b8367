/* The options that gcc records in DW_AT_producer. Of several that disagree, the last counts. */
#pragma once

#include <stdbool.h>

bool xr_options_optimise(const char *producer);
/* Go's -N. */
bool xr_options_keep_go_plain(const char *producer);
/* Whether they load the kernel's plugin that shuffles structs, which runs after gcc has described each. */
bool xr_options_shuffle_structs(const char *producer);
/* Whether they have -fno-FEATURE. */
bool xr_options_turn_off(const char *producer, const char *feature);
