# Other people's programs load these, so they take none of our libraries, and no sanitizer.
agentdir = $(libdir)/oprofile
agent_cflags = -std=gnu17 -pthread -fPIC -Wall -Wextra -Wshadow -Wmissing-prototypes $(WERROR)

include_HEADERS = %D%/opagent.h
agent_PROGRAMS = %D%/libopagent.so.1
%C%_libopagent_so_1_SOURCES = %D%/opagent.c
%C%_libopagent_so_1_CFLAGS = $(agent_cflags)
%C%_libopagent_so_1_LDFLAGS = -shared -Wl,-soname,libopagent.so.1 \
	-Wl,--version-script=$(srcdir)/%D%/opagent.map
EXTRA_%C%_libopagent_so_1_DEPENDENCIES = %D%/opagent.map
EXTRA_DIST += %D%/opagent.map %D%/COPYING.LIB

if WITH_JAVA
agent_PROGRAMS += %D%/libjvmti_oprofile.so
%C%_libjvmti_oprofile_so_SOURCES = %D%/jvmti_agent.c
%C%_libjvmti_oprofile_so_CFLAGS = $(agent_cflags) -isystem $(JDK)/include -isystem $(JDK)/include/linux
%C%_libjvmti_oprofile_so_LDFLAGS = -shared -Wl,-rpath,'$$ORIGIN'
%C%_libjvmti_oprofile_so_LDADD = %D%/libopagent.so.1
endif

install-data-hook:
	cd '$(DESTDIR)$(agentdir)' && rm -f libopagent.so && $(LN_S) libopagent.so.1 libopagent.so

uninstall-hook:
	rm -f '$(DESTDIR)$(agentdir)/libopagent.so'
