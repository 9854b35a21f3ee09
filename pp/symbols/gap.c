#include "pp/symbols/gap.h"

struct op_cause op_cause_of_gap(enum op_gap gap)
{
	static const struct op_cause causes[OP_GAPS] = {
		[OP_NAMED] = { "named", NULL },
		[OP_GAP_NO_SYMBOL] = { "no symbol covers the address: the binary is stripped",
				       "Install its debug package, set DEBUGINFOD_URLS, or give "
				       "--image-path a directory with the unstripped build." },
		[OP_GAP_NO_FILE] = { "the binary is missing, unreadable or not ELF",
				     "Give --image-path a directory with the build that ran, or "
				     "record again with it in place." },
		[OP_GAP_GENERATED] = { "the code was generated at run time",
				       "Have its runtime write a perf map or a jitdump, or call "
				       "libopagent." },
		[OP_GAP_JVM] = { "the JVM did not name the code that it generated",
				 "Run java with -agentpath:" OP_AGENT_DIR
				 "/libjvmti_oprofile.so -XX:+PreserveFramePointer, or run `jcmd "
				 "PID Compiler.perfmap` while you record." },
		[OP_GAP_V8] = { "node did not name the code that it generated",
				"Run node with --perf-basic-prof "
				"--interpreted-frames-native-stack. --perf-prof adds code and "
				"lines, but writes late: record until node ends." },
		[OP_GAP_DOTNET] = { ".NET did not name the code that it generated",
				    "Run it with DOTNET_PerfMapEnabled=1 and "
				    "DOTNET_EnableWriteXorExecute=0." },
		[OP_GAP_ERLANG] = { "Erlang did not name the code that it generated",
				    "Run erl with +JPperf true." },
		[OP_GAP_VDSO] = { "the vdso names only its entry points",
				  "Its callers, in opreport -c, tell which call it was." },
		[OP_GAP_UNMAPPED] = { "the address was in no known mapping",
				      "The process ended before it could be read, or moved its "
				      "code; profile it from its start." },
		[OP_GAP_NO_KERNEL_SYMBOLS] = { "the session has no kernel symbols",
					       "Record as root, with kernel.kptr_restrict below "
					       "2." },
		[OP_GAP_NO_MODULE_SYMBOLS] = { "the module was unloaded before its symbols were "
					       "read",
					       "Give --image-path a directory with its file, or "
					       "record with the driver." },
		[OP_GAP_OUTSIDE_KERNEL] = { "the kernel code is in no known function, as with "
					    "trampolines, seccomp filters, and modules that came "
					    "or went just then",
					    "For such modules, record with the driver." },
	};
	return causes[gap];
}
