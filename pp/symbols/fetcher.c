#include "pp/symbols/fetcher.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include "libutil/progress.h"
#include "libutil/text.h"

// libdebuginfod takes its limits only from the environment, where the user may have set others.
#define STALL_SECONDS "30"
#define GRACE_SECONDS 2
#define MOST_SECONDS "600"

#define FUNCTION(name) __typeof__(debuginfod_##name) *name
#define LOAD(fetcher, library, name) ((fetcher)->name = dlsym(library, "debuginfod_" #name))

struct op_fetcher {
	const struct op_notices *notices;
	bool has_given_up;
	debuginfod_client *client;
	FUNCTION(begin);
	FUNCTION(end);
	FUNCTION(find_debuginfo);
	FUNCTION(find_executable);
	FUNCTION(set_progressfn);
	FUNCTION(set_user_data);
	FUNCTION(get_url);
};

struct transfer {
	const struct op_fetcher *fetcher;
	const char *what, *path;
	struct op_activity *activity;
	uint64_t started;
	bool has_answer, is_cancelled;
};

struct op_error *op_fetcher_new(const struct op_notices *notices, struct op_fetcher **ret)
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
	if (!servers || !servers[strspn(servers, " ")])
		return NULL;
	OP_TRY_ALLOC(*ret = calloc(1, sizeof(**ret)));
	(*ret)->notices = notices;
	return NULL;
}

void op_fetcher_free(struct op_fetcher *fetcher)
{
	if (fetcher && fetcher->client)
		fetcher->end(fetcher->client);
	free(fetcher);
}

// libdebuginfod's own limit does not cover a host that never accepts the connection.
static bool has_waited_too_long(const struct transfer *transfer, uint64_t now)
{
	const char *text = getenv(DEBUGINFOD_TIMEOUT_ENV_VAR);
	uint64_t seconds;
	return text && op_parse_u64(text, 10, &seconds) && seconds &&
	       (now - transfer->started) / OP_SECOND >= seconds + GRACE_SECONDS;
}

// Called about once a second, and as data comes. `done` counts calls until `total` is known.
static int hear_progress(debuginfod_client *client, long done, long total)
{
	FUNCTION(get_user_data) = dlsym(RTLD_DEFAULT, "debuginfod_get_user_data");
	struct transfer *transfer = get_user_data(client);
	const struct op_fetcher *fetcher = transfer->fetcher;
	// The URL is known once a server sends the file.
	bool has_answer = fetcher->get_url(client);
	if (has_answer && total > 0)
		op_activity_reach(transfer->activity, done, total);
	transfer->has_answer |= has_answer;
	transfer->is_cancelled =
		!has_answer && has_waited_too_long(transfer, op_now(CLOCK_MONOTONIC));
	return transfer->is_cancelled;
}

static bool connect_client(struct op_fetcher *fetcher)
{
	if (fetcher->client)
		return true;
	// Not linked, as it brings some thirty libraries that would slow the start of every report.
	void *library = dlopen(DEBUGINFOD_SONAME, RTLD_LAZY | RTLD_GLOBAL);
	if (library && LOAD(fetcher, library, begin) && LOAD(fetcher, library, end) &&
	    LOAD(fetcher, library, find_debuginfo) && LOAD(fetcher, library, find_executable) &&
	    LOAD(fetcher, library, set_progressfn) && LOAD(fetcher, library, set_user_data) &&
	    LOAD(fetcher, library, get_url) &&
	    !setenv(DEBUGINFOD_TIMEOUT_ENV_VAR, STALL_SECONDS, false) &&
	    !setenv(DEBUGINFOD_MAXTIME_ENV_VAR, MOST_SECONDS, false) &&
	    !setenv(DEBUGINFOD_RETRY_LIMIT_ENV_VAR, "0", false))
		fetcher->client = fetcher->begin();
	if (fetcher->client)
		fetcher->set_progressfn(fetcher->client, hear_progress);
	else
		op_notify(fetcher->notices,
			  "warning: DEBUGINFOD_URLS is set, but " DEBUGINFOD_SONAME
			  " cannot be loaded. Install libdebuginfod.");
	fetcher->has_given_up = !fetcher->client;
	return fetcher->client;
}

static void warn_of_failure(struct op_fetcher *fetcher, const struct transfer *transfer, int code)
{
	// Any other failure would come again for each image, and may take as long each time.
	fetcher->has_given_up = code != EFBIG;
	op_notify(fetcher->notices, "warning: debuginfod did not give %s of %s: %s.%s",
		  transfer->what, transfer->path,
		  code == ETIME ? "it took too long" :
		  code == EFBIG ? "that is over DEBUGINFOD_MAXSIZE" :
				  strerror(code),
		  code == EFBIG ? "" :
		  code == ETIME ? " It is asked no more in this report. DEBUGINFOD_TIMEOUT and "
				  "DEBUGINFOD_MAXTIME set the seconds to wait." :
				  " It is asked no more in this report. Check DEBUGINFOD_URLS, or "
				  "unset it.");
}

struct op_binary *op_fetch(struct op_fetcher *fetcher, enum op_fetch_kind kind,
			   const struct op_build_id *build_id, const char *path)
{
	if (!fetcher || !build_id->size || fetcher->has_given_up || !connect_client(fetcher))
		return NULL;
	bool is_code = kind == OP_FETCH_EXECUTABLE;
	OP_ACTIVITY(fetching, fetcher->notices,
		    .what = is_code ? "Fetching the code of" : "Fetching the debug data of",
		    .subject = path, .counts_bytes = true);
	struct transfer transfer = { .fetcher = fetcher,
				     .what = is_code ? "the code" : "the debug data",
				     .path = path,
				     .activity = &fetching,
				     .started = op_now(CLOCK_MONOTONIC) };
	fetcher->set_user_data(fetcher->client, &transfer);
	OP_AUTO_FREE char *cached = NULL;
	OP_AUTO_FD int fd = (is_code ? fetcher->find_executable : fetcher->find_debuginfo)(
		fetcher->client, build_id->bytes, build_id->size, &cached);
	if (fd < 0) {
		if (fd != -ENOENT || transfer.is_cancelled)
			warn_of_failure(fetcher, &transfer, transfer.is_cancelled ? ETIME : -fd);
		return NULL;
	}
	if (transfer.has_answer)
		op_notify(fetcher->notices, "Fetched %s of %s: %.1f MB", transfer.what, path,
			  (double)lseek(fd, 0, SEEK_END) / OP_MIB);
	OP_AUTO(op_binary) *binary = op_binary_open(cached);
	if (binary && !binary->is_cut && op_build_id_equal(build_id, &binary->elf.build_id) &&
	    (binary->has_code || !is_code))
		return OP_TAKE(binary);
	op_notify(fetcher->notices,
		  "warning: what debuginfod gave as %s of %s is damaged or of another build, and "
		  "is not used. To ask again, delete %s",
		  transfer.what, path, cached);
	return NULL;
}
