AM_CPPFLAGS = -I$(top_srcdir) -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DOP_AGENT_DIR='"$(agentdir)"' \
	$(POPT_CFLAGS) $(ZLIB_CFLAGS) $(LIBDW_CFLAGS) $(LIBARCHIVE_CFLAGS) $(ZSTD_CFLAGS) \
	$(GSL_CFLAGS) $(JANSSON_CFLAGS) $(PROTOBUF_C_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=gnu17 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wundef -Wvla -Wformat-security $(WERROR) $(SANITIZERS)

bin_PROGRAMS =
noinst_LIBRARIES =
check_PROGRAMS =
CLEANFILES =
unit_tests =
EXTRA_DIST = README.md setup events debian eslint.config.mjs package.json package-lock.json tsconfig.json

# What each layer links: itself and the layers below it, so that a wrong dependency fails the build.
util_libs = libutil/libutil.a $(POPT_LIBS)
op_libs = libop/libop.a $(util_libs) $(LIBELF_LIBS) $(ZLIB_LIBS) $(PFM_LIBS)
db_libs = libdb/libdb.a $(op_libs) -lm
daemon_libs = daemon/librecorder.a $(db_libs) $(LIBDW_LIBS)
pp_libs = pp/libpp.a $(db_libs) $(OPCODES_LIBS) $(BFD_LIBS) $(LIBDW_LIBS) $(LIBARCHIVE_LIBS) \
	$(ZSTD_LIBS) $(JANSSON_LIBS) $(PROTOBUF_C_LIBS) -lresolv

include libutil/local.mk
include libop/local.mk
include libdb/local.mk
include daemon/local.mk
include pp/local.mk
include utils/local.mk
include agents/local.mk
include kernel/local.mk
include initramfs/local.mk
include doc/local.mk
include service/local.mk
include completion/local.mk
include tests/local.mk
include tests/fuzz/local.mk

install-data-local: install-unit install-completion-links
uninstall-local: uninstall-unit uninstall-completion-links
