// SPDX-License-Identifier: GPL-2.0-or-later
// The same module after an edit, which puts other code on the lines and addresses of the old.
#define HOT first_hot
#include "hot.h"

static noinline void added_by_the_edit(void)
{
	count_up();
}

static noinline void first_hot(void)
{
	added_by_the_edit();
	barrier();
}
