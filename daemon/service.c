#include "daemon/service.h"

#include "daemon/boot_collector.h"
#include "daemon/protocol.h"
#include "daemon/run_log.h"
#include "libdb/chunk.h"
#include "libdb/image_store.h"
#include "libop/daemonrc.h"
#include "libutil/file.h"

#define PAUSED_WAIT_MILLISECONDS 1000
#define UPKEEP_WAIT_MILLISECONDS 25

static void say(void *context, const char *line)
{
	const struct op_service *service = context;
	op_log(service->log_fd, "%s", line);
	op_notify(service->listener, "%s", line);
}

static void say_in_log(void *context, const char *line)
{
	op_log(((const struct op_service *)context)->log_fd, "%s", line);
}

static struct op_error *write_new_file(const struct op_service *service, const char *name,
				       const char *text)
{
	OP_AUTO_FD int fd = openat(op_session_dir_fd(service->dir), name,
				   O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	if (fd >= 0 ? op_write_all(fd, text, strlen(text)) : errno == EEXIST)
		return NULL;
	return op_error_advise(
		op_error_errno("cannot write %s/%s", op_session_dir_path(service->dir), name),
		"Free some space there, or use another --session-dir.");
}

static struct op_error *replace_file(const struct op_service *service, const char *name,
				     const char *text)
{
	unlinkat(op_session_dir_fd(service->dir), name, 0);
	return write_new_file(service, name, text);
}

struct op_error *op_service_open(struct op_service *service, struct op_settings *settings)
{
	*service = (struct op_service){ .log_fd = -1,
					.notices = { .say = say, .context = service },
					.tracer = { .say = say_in_log, .context = service },
					.settings = *settings };
	*settings = (struct op_settings){ 0 };
	const char *path = op_settings_session_dir(&service->settings);
	struct op_access access = op_access_for_daemon();
	OP_TRY(op_error_advise(op_make_directories(path, 0755),
			       "Choose another with --session-dir."));
	OP_TRY(op_session_dir_open(path, &access, &service->dir));
	OP_TRY(op_session_dir_open_log(service->dir, OP_DAEMON_LOG, &service->log_fd));

	service->caretaker.upkeep.dir = service->dir;
	op_notify_error(&service->notices, op_session_dir_refresh_access(service->dir));

	char text[64];
	// The one that is there may describe sessions of the original's.
	snprintf(text, sizeof(text), "little_endian 1\nsegment_format %d\n", OP_FORMAT_VERSION);
	OP_TRY(write_new_file(service, "abi", text));
	snprintf(text, sizeof(text), "%d", getpid());
	OP_TRY(replace_file(service, OP_DAEMON_LOCK, text));
	op_log(service->log_fd, "oprofiled started");
	return NULL;
}

void op_service_release(struct op_service *service)
{
	op_caretaker_release(&service->caretaker);
	op_recorder_free(service->recorder);
	if (service->dir) {
		unlinkat(op_session_dir_fd(service->dir), OP_DAEMON_LOCK, 0);
		op_log(service->log_fd, "oprofiled stopped");
	}
	op_session_dir_free(service->dir);
	op_close(&service->log_fd);
	op_settings_release(&service->settings);
	op_buffer_release(&service->first_event);
	op_buffer_release(&service->description);
	op_error_free(service->breakdown);
}

static struct op_recorder_options prepare_recorder(struct op_service *service,
						   const struct op_settings *settings)
{
	op_caretaker_interrupt(&service->caretaker);
	op_image_budget_set(op_session_dir_budget(service->dir),
			    op_survey_room_for_images(service->dir, settings->keep));
	return (struct op_recorder_options){
		.settings = settings,
		.dir = service->dir,
		.notices = &service->notices,
		.trace = { service->trace_topics, &service->tracer },
		.is_durable = true,
	};
}

static struct op_error *open_source(struct op_service *service, const struct op_settings *settings,
				    const struct op_notices *notices, struct op_source **ret)
{
	struct op_recorder_options for_boot = prepare_recorder(service, settings);
	OP_TRY(op_collect_boot(&for_boot));
	OP_TRY(op_source_open(settings, &(struct op_target){ .scope = OP_SCOPE_SYSTEM }, notices,
			      ret));
	service->first_event.size = service->description.size = 0;
	op_event_format(&(*ret)->recording.events.items[0], &service->first_event);
	op_source_describe(*ret, &service->description);
	return NULL;
}

static struct op_error *start_with(struct op_service *service, struct op_source *source)
{
	struct op_recorder_options options = prepare_recorder(service, &service->settings);
	op_error_free(OP_TAKE(service->breakdown));
	OP_TRY(op_recorder_start(source, &options, &service->recorder));
	op_log(service->log_fd, "sampling %s", op_buffer_text(&service->first_event));
	return NULL;
}

struct op_error *op_service_start(struct op_service *service)
{
	struct op_source *source;
	if (service->recorder)
		return NULL;
	OP_TRY(open_source(service, &service->settings, &service->notices, &source));
	return start_with(service, source);
}

struct op_error *op_service_stop(struct op_service *service)
{
	OP_AUTO(op_recorder) *recorder = OP_TAKE(service->recorder);
	if (!recorder)
		return OP_TAKE(service->breakdown);
	struct op_error *err = op_recorder_finish(recorder, NULL);
	op_log(service->log_fd, "sampling stopped");
	op_log_totals(service->log_fd, op_recorder_totals(recorder));
	return err;
}

struct op_error *op_service_configure(struct op_service *service, const char *daemonrc, bool start)
{
	OP_SCOPED(op_buffer) present = { 0 };
	op_daemonrc_format(&service->settings, &present);
	if (service->recorder && strcmp(op_buffer_text(&present), daemonrc) == 0)
		return NULL;

	OP_SCOPED(op_settings) settings = { 0 };
	OP_AUTO(op_source) *source = NULL;
	OP_TRY(op_daemonrc_parse("the settings", daemonrc, &settings));
	OP_TRY(open_source(service, &settings, &service->notices, &source));
	start |= service->recorder != NULL;
	op_notify_error(&service->notices, op_service_stop(service));
	op_caretaker_interrupt(&service->caretaker);
	op_settings_release(&service->settings);
	service->settings = settings;
	settings = (struct op_settings){ 0 };
	return start ? start_with(service, OP_TAKE(source)) : NULL;
}

struct op_error *op_service_dump(struct op_service *service)
{
	OP_TRY(service->recorder ? op_recorder_dump(service->recorder) :
				   OP_TAKE(service->breakdown));
	return replace_file(service, OP_DUMP_MARK, "1\n");
}

// A recorder takes its images for kept, so it cannot go on once they may have been deleted.
struct op_error *op_service_reset(struct op_service *service)
{
	OP_AUTO(op_source) *source = NULL;
	if (service->recorder)
		OP_TRY(open_source(service, &service->settings, NULL, &source));
	op_error_free(op_service_stop(service)); // What it failed to write is about to go anyway.
	op_caretaker_interrupt(&service->caretaker);
	OP_AUTO(op_error) *err = op_session_dir_reset(service->dir);
	op_notify_error(&service->notices, op_image_store_prune(service->dir));
	if (source)
		OP_TRY(start_with(service, OP_TAKE(source)));
	return OP_TAKE(err);
}

struct op_error *op_service_save(struct op_service *service, const char *name)
{
	op_caretaker_interrupt(&service->caretaker);
	if (!service->recorder)
		return op_session_dir_save(service->dir, name);
	OP_TRY(op_recorder_end_segment(service->recorder));
	OP_TRY(op_session_dir_save(service->dir, name));
	return op_recorder_dump(service->recorder);
}

struct op_error *op_service_reopen(struct op_service *service)
{
	op_close(&service->log_fd);
	OP_TRY(op_session_dir_open_log(service->dir, OP_DAEMON_LOG, &service->log_fd));
	return service->recorder ? op_recorder_end_segment(service->recorder) : NULL;
}

void op_service_run(struct op_service *service, struct pollfd *fds, size_t count)
{
	op_caretaker_tend(&service->caretaker, service->settings.keep, service->recorder,
			  &service->notices);
	if (!service->recorder) {
		poll(fds, count,
		     service->caretaker.is_running ? UPKEEP_WAIT_MILLISECONDS :
						     PAUSED_WAIT_MILLISECONDS);
		return;
	}
	struct op_error *err = op_recorder_run(service->recorder, fds, count);
	if (!err)
		return;
	op_recorder_free(OP_TAKE(service->recorder));
	service->breakdown = op_error_within(err, "sampling broke off at %s",
					     op_date_of(op_now(CLOCK_REALTIME)).text);
	op_log(service->log_fd, "%s", service->breakdown->cause);
}
