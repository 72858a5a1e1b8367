/*
 * An s390x kernel steps a probed instruction in a page of its own. QEMU does not stop after a branch that is
 * conditional or stays in that page, so the program runs on there and dies. Nothing shows which machine will run it.
 */
#pragma once

#include "kernel/verdict.h"
#include "object/object.h"

/* For the instruction that starts at `address`. */
struct xr_verdict xr_judge_stepping(const struct xr_object *object, uint64_t address);
