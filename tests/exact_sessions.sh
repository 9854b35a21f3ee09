# shellcheck shell=bash
# Sessions with exact counts, for the tests of reports.
# shellcheck source=tests/lib.sh
. "${srcdir:?}/tests/lib.sh"

# shellcheck disable=SC2034
readonly NO_SEPARATION=0 BY_APPLICATION=3

# One function to a line, so that each one's line number is plain to see.
build_programs() {
	printf 'void %s(void) {}\n' leaf a b main >app.c
	printf 'void %s(void) {}\n' work _ZN2ns3runEi >lib.c
	gcc -g -shared -nostdlib app.c -o app
	gcc -g -shared -nostdlib lib.c -o lib.so
	gcc -shared -nostdlib app.c -o tool
}

# address_of FILE SYMBOL: in hex.
address_of() {
	nm "$1" | awk -v name="$2" '$3 == name { print $1 }'
}

# session SEPARATION [DIR [SETTING=NUMBER]...] <<END, with lines of: COUNT EVENT TASK CPU CUT APPLICATION FILE:SYMBOL[+N]...
session() {
	local words word file address
	while read -ra words; do
		printf '%s ' "${words[@]:0:5}" "$PWD/${words[5]}"
		for word in "${words[@]:6}"; do
			[[ $word = *+* ]] || word+=+1
			file=${word%%:*} word=${word#*:}
			address=$(address_of "$file" "${word%+*}")
			printf '%s ' "$PWD/$file:$((0x${address:-fffff} + ${word##*+}))"
		done
		echo
	done | make_session "${2:-oprofile_data}" "$1" "${@:3}"
}

usual_session() {
	build_programs
	session $BY_APPLICATION <<-'END'
		500 0 1 0 0 app app:leaf app:a app:main
		250 0 2 1 0 app app:leaf app:b app:b app:main
		50 0 1 0 0 app app:b app:main
		200 0 1 1 0 app lib.so:work app:main
	END
}

# add_waits [SETTING=NUMBER]...: 3 s in leaf and 1 ms in work, beside the samples.
# shellcheck disable=SC2120 # The settings are optional.
add_waits() {
	session $BY_APPLICATION oprofile_data waits=1 "$@" <<-'END'
		3000000 0 1 0 0 app app:leaf app:main
		1000 0 1 0 3 app lib.so:work
	END
}

two_applications() {
	build_programs
	session "$1" <<-'END'
		30 0 1 0 0 app app:leaf app:main
		20 0 1 0 0 app lib.so:work app:main
		40 0 2 0 0 tool lib.so:work tool:main
		10 0 2 0 3 tool lib.so:nameless
	END
}

total() {
	fold "$@"
	samples
}

# expect_table COMMAND... <<END: its output from the column headings on.
expect_table() {
	run 0 "$@" </dev/null
	diff -u - <(sed -En '/^(samples|vma) |\|$/,$p' out) || fail "$* printed something else"
}
