// daemonrc: opcontrol's saved settings, as KEY=value lines.
#pragma once

#include "libop/settings.h"

#define OP_DAEMONRC "daemonrc"
#define OP_DAEMONRC_PENDING "daemonrc_new" // Changes made while a daemon runs.

/** $OPROFILE_CONFIG_DIR, or else `usual`. */
const char *op_config_dir_or(const char *usual);
/** The same, with /root/.oprofile. */
const char *op_config_dir(void);
/** A new string, or NULL when out of memory. */
char *op_config_path(const char *name);

/** Apply the lines of `text` to `settings`, which have no events. Errors call it `name`. Past a bad
 * line, the others still apply. */
struct op_error *op_daemonrc_parse(const char *name, const char *text,
				   struct op_settings *settings);
void op_daemonrc_format(const struct op_settings *settings, struct op_buffer *out);

/** Apply a file. A missing one changes nothing. */
struct op_error *op_daemonrc_read(const char *path, struct op_settings *settings, bool *exists);
/** The same, with the file `name` of the configuration directory. */
struct op_error *op_daemonrc_load(const char *name, struct op_settings *settings, bool *exists);
struct op_error *op_daemonrc_save(const char *name, const struct op_settings *settings);
