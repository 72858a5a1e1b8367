/* Recognising source files, and their lines, across two builds. */
#pragma once

#include "base/text.h"

/* The last two parts of a path, since builds differ in the folders above. */
const char *xr_path_tail(const char *path);
