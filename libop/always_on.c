#include "libop/always_on.h"

#include "libop/daemonrc.h"

// service/always-on.conf shows these. The directory is not under opcontrol's, which scripts delete,
// and the driver takes only one reader, so it is left to opcontrol.
#define DEFAULTS                                  \
	"SESSION_DIR=/var/lib/oprofile-history\n" \
	"CALLGRAPH=all\nKEEP=2G,30d\nSOURCE=perf\n"
// A round period would lock step with periodic work.
#define DEFAULT_EVENT "CPU_CLOCK:9973001"

struct op_error *op_always_on_load(struct op_settings *settings)
{
	OP_TRY(op_daemonrc_parse("the defaults", DEFAULTS, settings));
	OP_AUTO_FREE char *path = op_format("%s/always-on.conf", op_config_dir_or("/etc/oprofile"));
	OP_TRY_ALLOC(path);
	bool exists;
	OP_TRY(op_daemonrc_read(path, settings, &exists));
	return settings->events.count ? NULL :
					op_settings_set(settings, OP_SET_EVENT, DEFAULT_EVENT);
}

bool op_is_always_on_dir(const char *dir)
{
	OP_SCOPED(op_settings) settings = { 0 };
	op_error_free(op_always_on_load(&settings));
	return settings.session_dir && strcmp(settings.session_dir, dir) == 0;
}
