/* What the Arm and Thumb decoders share. */
#pragma once

#include "arch/encoding.h"

/* The trap handler leaves this many bytes free below sp, for the emulated instruction to store to. */
enum {
	XR_ARM_STACK_RESERVE = 64
};

#define XR_ARM_BARRIER "a barrier"
#define XR_ARM_COPROCESSOR "a coprocessor, floating-point or vector instruction"
#define XR_ARM_DEEP_STORE "a store that may reach far below the stack pointer"
#define XR_ARM_DIVISION "a division"
#define XR_ARM_EXCLUSIVE "an exclusive load or store"
#define XR_ARM_MODE_CHANGE "an access to the processor's mode or status"
#define XR_ARM_NOT_EMULATED "a form that the kernel cannot emulate"
#define XR_ARM_TRAP "a trap or system call"
#define XR_ARM_UNPRIVILEGED "an unprivileged load or store"
