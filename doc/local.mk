dist_man1_MANS = %D%/ocount.1 %D%/opannotate.1 %D%/oparchive.1 %D%/opcontrol.1 %D%/operf.1 %D%/opfleet.1 %D%/opgprof.1 %D%/ophelp.1 %D%/opimport.1 %D%/opreport.1 %D%/oprof_start.1 %D%/oprofiled.1
EXTRA_DIST += %D%/page.png
dist_doc_DATA = \
	%D%/architecture.md \
	%D%/boot.md \
	%D%/call-graphs.md \
	%D%/comparing.md \
	%D%/contributing.md \
	%D%/driver.md \
	%D%/driver-interface.md \
	%D%/events.md \
	%D%/exports.md \
	%D%/faults.md \
	%D%/flame-graphs.md \
	%D%/fleet.md \
	%D%/formats.md \
	%D%/history.md \
	%D%/jit.md \
	%D%/kernel.md \
	%D%/limits.md \
	%D%/migrating.md \
	%D%/original-sessions.md \
	%D%/page.md \
	%D%/packages.md \
	%D%/performance.md \
	%D%/sampling.md \
	%D%/seconds.md \
	%D%/security.md \
	%D%/session-format.md \
	%D%/sessions.md \
	%D%/stacks.md \
	%D%/symbols.md \
	%D%/testing.md \
	%D%/troubleshooting.md \
	%D%/tutorial.md \
	%D%/waiting.md
