/* LZO1X, as Documentation/staging/lzo.rst describes it. liblzo2 would put every user of this library under the GPL. */
#pragma once

#include "base/bytes.h"

/* False unless `packed` is one whole block that unpacks to exactly `size` bytes. */
bool xr_lzo1x_unpack(struct xr_bytes packed, uint8_t *output, size_t size);
