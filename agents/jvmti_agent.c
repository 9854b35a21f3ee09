// SPDX-License-Identifier: LGPL-2.1-or-later
// Tells libopagent of the code that a JVM generates.
#include <errno.h>
#include <jvmti.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agents/opagent.h"

#define PROGRAM "jvmti_oprofile"

// The JVM keeps it for us. Its threads may call until the process ends, so it is never freed.
struct state {
	op_agent_t agent;
	bool traces, has_warned;
};

struct method_names {
	char *class_signature, *name, *signature, *source;
};

static struct state *state_of(jvmtiEnv *jvmti)
{
	void *state = NULL;
	(*jvmti)->GetEnvironmentLocalStorage(jvmti, &state);
	return state;
}

static void check(struct state *state, int result)
{
	if (result && !__atomic_exchange_n(&state->has_warned, true, __ATOMIC_RELAXED))
		fprintf(stderr, PROGRAM ": cannot write to /tmp/.oprofile/jitdump: %m\n");
}

static void release(jvmtiEnv *jvmti, void *memory)
{
	(*jvmti)->Deallocate(jvmti, memory);
}

static void announce(jvmtiEnv *jvmti, const char *name, const void *code, jint size)
{
	struct state *state = state_of(jvmti);
	if (state->traces)
		fprintf(stderr, PROGRAM ": load %s at %p, %d bytes\n", name, code, size);
	check(state, op_write_native_code(state->agent, name, (uintptr_t)code, code, size));
}

static unsigned int line_at(const jvmtiLineNumberEntry *table, jint count, jlocation location)
{
	const jvmtiLineNumberEntry *best = NULL;
	for (const jvmtiLineNumberEntry *entry = table; entry < table + count; entry++)
		if (entry->start_location <= location &&
		    (!best || entry->start_location > best->start_location))
			best = entry;
	return best ? best->line_number : table->line_number;
}

// "java/lang/Foo.java", for "Ljava/lang/Foo$Bar;" and "Foo.java".
static char *source_path(const struct method_names *names)
{
	const char *package = names->class_signature + 1, *end = strrchr(package, '/');
	char *path;
	return asprintf(&path, "%.*s%s", end ? (int)(end + 1 - package) : 0, package,
			names->source) < 0 ?
		       NULL :
		       path;
}

static void announce_lines(jvmtiEnv *jvmti, jmethodID method, const char *path, const void *code,
			   const jvmtiAddrLocationMap *map, jint map_length)
{
	jvmtiLineNumberEntry *table = NULL;
	jint table_length = 0;
	(*jvmti)->GetLineNumberTable(jvmti, method, &table_length, &table);
	struct debug_line_info *lines = table_length ? calloc(map_length, sizeof(*lines)) : NULL;
	size_t count = 0;
	for (jint i = 0; lines && i < map_length; i++) {
		unsigned int line = line_at(table, table_length, map[i].location);
		// Despite the field's name, HotSpot gives where the code of a location ends.
		const void *start = i ? map[i - 1].start_address : code;
		if (!count || lines[count - 1].lineno != line)
			lines[count++] = (struct debug_line_info){ (uintptr_t)start, line, path };
	}
	struct state *state = state_of(jvmti);
	check(state, op_write_debug_line_info(state->agent, code, count, lines));
	free(lines);
	release(jvmti, table);
}

static void JNICALL on_method_load(jvmtiEnv *jvmti, jmethodID method, jint size, const void *code,
				   jint map_length, const jvmtiAddrLocationMap *map,
				   const void *compile_info __attribute__((unused)))
{
	struct method_names names = { 0 };
	jclass class;
	char *symbol;
	if (!(*jvmti)->GetMethodDeclaringClass(jvmti, method, &class) &&
	    !(*jvmti)->GetClassSignature(jvmti, class, &names.class_signature, NULL) &&
	    !(*jvmti)->GetMethodName(jvmti, method, &names.name, &names.signature, NULL) &&
	    asprintf(&symbol, "%s%s%s", names.class_signature, names.name, names.signature) >= 0) {
		announce(jvmti, symbol, code, size);
		free(symbol);
		(*jvmti)->GetSourceFileName(jvmti, class, &names.source);
	}
	char *path = names.source && map && map_length ? source_path(&names) : NULL;
	if (path)
		announce_lines(jvmti, method, path, code, map, map_length);
	free(path);
	release(jvmti, names.class_signature);
	release(jvmti, names.name);
	release(jvmti, names.signature);
	release(jvmti, names.source);
}

static void JNICALL on_method_unload(jvmtiEnv *jvmti, jmethodID method __attribute__((unused)),
				     const void *code)
{
	struct state *state = state_of(jvmti);
	if (state->traces)
		fprintf(stderr, PROGRAM ": unload at %p\n", code);
	check(state, op_unload_native_code(state->agent, (uintptr_t)code));
}

static void JNICALL on_stub(jvmtiEnv *jvmti, const char *name, const void *code, jint size)
{
	announce(jvmti, name, code, size);
}

static jvmtiError subscribe(jvmtiEnv *jvmti)
{
	// A JVM that has no lines to give still gives names.
	(*jvmti)->AddCapabilities(jvmti, &(jvmtiCapabilities){ .can_get_line_numbers = 1,
							       .can_get_source_file_name = 1 });
	jvmtiError err = (*jvmti)->AddCapabilities(
		jvmti, &(jvmtiCapabilities){ .can_generate_compiled_method_load_events = 1 });
	jvmtiEventCallbacks callbacks = { .CompiledMethodLoad = on_method_load,
					  .CompiledMethodUnload = on_method_unload,
					  .DynamicCodeGenerated = on_stub };
	err = err ? err : (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks));
	const jvmtiEvent events[] = { JVMTI_EVENT_COMPILED_METHOD_LOAD,
				      JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
				      JVMTI_EVENT_DYNAMIC_CODE_GENERATED };
	for (size_t i = 0; i < sizeof(events) / sizeof(*events) && !err; i++)
		err = (*jvmti)->SetEventNotificationMode(jvmti, JVMTI_ENABLE, events[i], NULL);
	return err;
}

// NULL after a message.
static jvmtiEnv *start(JavaVM *jvm, const char *option)
{
	bool traces = option && strcmp(option, "debug") == 0;
	if (option && strcmp(option, "version") == 0) {
		fprintf(stderr, PROGRAM ": libopagent version %d.%d\n", op_major_version(),
			op_minor_version());
		return NULL;
	}
	if (option && *option && !traces) {
		fprintf(stderr, PROGRAM ": unknown option \"%s\"; give debug, version or none\n",
			option);
		return NULL;
	}
	jvmtiEnv *jvmti;
	if ((*jvm)->GetEnv(jvm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK) {
		fprintf(stderr, PROGRAM ": this JVM has no JVMTI\n");
		return NULL;
	}
	struct state *state = calloc(1, sizeof(*state));
	if (!state || !(state->agent = op_open_agent())) {
		fprintf(stderr,
			PROGRAM ": cannot create a file in /tmp/.oprofile/jitdump: %m\n"
				"  That directory and its parent should have the mode 1777.\n");
		free(state);
		return NULL;
	}
	state->traces = traces;
	jvmtiError err = (*jvmti)->SetEnvironmentLocalStorage(jvmti, state);
	err = err ? err : subscribe(jvmti);
	if (err)
		fprintf(stderr, PROGRAM ": this JVM does not tell of its code: JVMTI error %d\n",
			err);
	return err ? NULL : jvmti;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options,
				    void *reserved __attribute__((unused)))
{
	return start(vm, options) ? JNI_OK : JNI_ERR;
}

// By `jcmd PID JVMTI.agent_load`, which also needs the code that is there already.
JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options,
				      void *reserved __attribute__((unused)))
{
	jvmtiEnv *jvmti = start(vm, options);
	return jvmti && !(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED) &&
			       !(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD) ?
		       JNI_OK :
		       JNI_ERR;
}
