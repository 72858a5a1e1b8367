/* What may spoil the count of a line or a function, though the files can neither show it nor rule it out. */
#pragma once

/* From the vaguest to the most likely. */
enum xr_blind_spot {
	XR_NO_BLIND_SPOT,
	XR_TRACELESS_CHANGE, /* it is in optimised code, and nothing more shows */
	XR_MERGED_FUNCTION,  /* rustc has LLVM merge functions whose code is the same */
	XR_HIDDEN_LOOP,	     /* without marks: the line above has no code, and so may have headed a loop */
	XR_DECIDED_TEST,     /* a way round it may be a `goto`, or one on which its test was decided */
	XR_LIKE_STATEMENT,   /* a way to it may be that of another statement, which was merged with it */
};
