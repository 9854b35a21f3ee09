AC_INIT([oprofile-ng], [2.0.0])
AC_CONFIG_SRCDIR([libutil/error.h])
AC_CONFIG_AUX_DIR([autoconf-aux])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AC_PROG_LN_S
AM_PROG_AR
AC_PROG_RANLIB
AC_SUBST([ARFLAGS], [cr])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers@<:@=thread@:>@], [build with ASan and UBSan, or with TSan])])
AS_IF([test "$enable_sanitizers" = yes],
      [AC_SUBST([SANITIZERS], ["-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])],
      [test "$enable_sanitizers" = thread], [AC_SUBST([SANITIZERS], [-fsanitize=thread])])

PKG_CHECK_MODULES([POPT], [popt])
PKG_CHECK_MODULES([ZLIB], [zlib])
PKG_CHECK_MODULES([LIBELF], [libelf])
PKG_CHECK_MODULES([LIBDW], [libdw])
PKG_CHECK_MODULES([LIBCAP], [libcap >= 2.30])
PKG_CHECK_MODULES([LIBARCHIVE], [libarchive])
PKG_CHECK_MODULES([ZSTD], [libzstd])
PKG_CHECK_MODULES([GSL], [gsl])
PKG_CHECK_MODULES([CURL], [libcurl >= 7.80])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([CURSES], [ncursesw])
PKG_CHECK_MODULES([PROTOBUF_C], [libprotobuf-c])
AC_CHECK_PROG([PROTOC_C], [protoc-c], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is missing; ./setup install gets it, or names its package])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

dnl binutils and libpfm4 ship no pkg-config files. Each program names its own libraries, so LIBS stays empty.
AC_CHECK_LIB([pfm], [pfm_get_os_event_encoding], [AC_SUBST([PFM_LIBS], [-lpfm])],
	     [AC_MSG_ERROR([libpfm4 is missing; ./setup install gets it, or names its package])])
AC_CHECK_LIB([iberty], [cplus_demangle], [:],
	     [AC_MSG_ERROR([libiberty is missing; ./setup install gets it, or names its package])])
AC_CHECK_LIB([bfd], [bfd_fdopenr], [AC_SUBST([BFD_LIBS], ["-lbfd -liberty"])],
	     [AC_MSG_ERROR([libbfd is missing; ./setup install gets it, or names its package])],
	     [-liberty])
AC_CHECK_LIB([opcodes], [disassemble_free_target], [AC_SUBST([OPCODES_LIBS], [-lopcodes])],
	     [AC_MSG_ERROR([libopcodes is missing; ./setup install gets it, or names its package])],
	     [$BFD_LIBS])
dnl The library itself is loaded only when a server is to be asked.
AC_CHECK_HEADER([elfutils/debuginfod.h], [],
		[AC_MSG_ERROR([libdebuginfod's header is missing; ./setup install gets it, or names its package])])
AC_CHECK_TYPE([fprintf_styled_ftype], [],
	      [AC_MSG_ERROR([dis-asm.h is missing or too old; install binutils 2.39 or later, with its headers])],
	      [[#include <dis-asm.h>]])

AC_ARG_WITH([java], [AS_HELP_STRING([--with-java=JDK],
				    [build the JVMTI agent with this JDK; by default, with that of javac])],
	    [], [with_java=check])
AC_PATH_PROG([JAVAC], [javac], [/no/javac])
AS_CASE([$with_java], [check|yes], [JDK=$(dirname "$(dirname "$(realpath -m "$JAVAC")")")], [JDK=$with_java])
AS_IF([test -f "$JDK/include/jvmti.h"], [AC_SUBST([JDK])],
      [test "$with_java" = check || test "$with_java" = no], [JDK=],
      [AC_MSG_ERROR([$JDK/include/jvmti.h is missing; install a JDK, and give its directory to --with-java])])
AM_CONDITIONAL([WITH_JAVA], [test -n "$JDK"])

AC_ARG_WITH([linux], [AS_HELP_STRING([--with-linux@<:@=HEADERS@:>@],
				     [build the driver for these kernel headers, or the running kernel's])],
	    [], [with_linux=no])
AS_IF([test "$with_linux" = yes], [with_linux=/lib/modules/$(uname -r)/build])
AS_IF([test "$with_linux" != no], [
	AS_IF([test -f "$with_linux/Module.symvers" && test -f "$with_linux/include/generated/autoconf.h"], [],
	      [AC_MSG_ERROR([$with_linux holds no kernel headers that modules can be built against; install the package linux-headers-RELEASE, and give /usr/src/linux-headers-RELEASE])])
	AC_SUBST([LINUX_HEADERS], ["$(cd "$with_linux" && pwd)"])
	AC_SUBST([LINUX_RELEASE], ["$(cut -d '"' -f 2 "$with_linux/include/generated/utsrelease.h")"])
	AS_CASE(["$(grep -E 'define CONFIG_(X86_64|ARM64) ' "$with_linux/include/generated/autoconf.h")"],
		[*X86_64*], [linux_arch=x86 linux_cpu=x86_64],
		[*ARM64*], [linux_arch=arm64 linux_cpu=aarch64],
		[AC_MSG_ERROR([the driver is for x86-64 and arm64, and $with_linux is for neither; leave out --with-linux])])
	AS_IF([test "$linux_cpu" != "$(uname -m)"],
	      [AC_SUBST([LINUX_CROSS], ["ARCH=$linux_arch CROSS_COMPILE=${CROSS_COMPILE:-$linux_cpu-linux-gnu-}"])])
])
AM_CONDITIONAL([WITH_LINUX], [test "$with_linux" != no])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
