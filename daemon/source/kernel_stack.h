// Reads from a sample's kernel stack whose work it is, and whether the stack is whole.
#pragma once

#include "daemon/source/kallsyms.h"

/**
 * For interrupt work, set the sample's kind of interrupt, and drop what it interrupted. The source
 * may have set the kind already; the stack's word wins. Clear the link register if it adds nothing.
 */
void op_examine_kernel_stack(const struct op_kernel_layout *layout, struct op_sample *sample);
/**
 * For a switch out: make a sleep OP_IO_WAIT if its stack says so, and drop the frames of the
 * scheduler itself, so that the innermost function is the one that waits.
 */
void op_examine_switch(const struct op_kernel_layout *layout, struct op_sample *sample);
