// Attributes and small macros that every layer uses.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define OP_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define OP_UNUSED __attribute__((unused))
#define OP_MUST_CHECK __attribute__((warn_unused_result))

#define OP_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define OP_CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

// These evaluate an argument twice.
#define OP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define OP_MAX(a, b) ((a) > (b) ? (a) : (b))
#define OP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define OP_KIB UINT64_C(1024)
#define OP_MIB (1024 * OP_KIB)
