// Variables that clean up when their scope ends, so that every failure is a plain return.
#pragma once

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "libutil/compiler.h"

/** A pointer that `type_free` frees. */
#define OP_AUTO(type) __attribute__((cleanup(type##_drop))) struct type
#define OP_DEFINE_AUTO(type)                                            \
	static inline OP_UNUSED void type##_drop(struct type **pointer) \
	{                                                               \
		type##_free(*pointer);                                  \
	}

/** A struct held by value, whose contents `type_release` frees. */
#define OP_SCOPED(type) __attribute__((cleanup(type##_release))) struct type

#define OP_AUTO_FREE __attribute__((cleanup(op_drop_memory)))
#define OP_AUTO_FD __attribute__((cleanup(op_close)))

/** Hand a pointer on, and leave NULL. */
#define OP_TAKE(pointer)                                \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline int op_take_fd(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

/** Close *fd unless it is negative, and leave -1. Keeps errno. */
static inline void op_close(int *fd)
{
	int saved = errno;
	if (*fd >= 0)
		close(op_take_fd(fd));
	errno = saved;
}

static inline void op_drop_memory(void *pointer)
{
	free(*(void **)pointer);
}

static inline void op_drop_file(FILE **file)
{
	if (*file)
		fclose(*file);
}
