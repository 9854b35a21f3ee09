# shellcheck shell=bash
# Drives a program in a tmux of the test's own. A screen may be read while it is half drawn, so
# every check polls.

unset TMUX LINES COLUMNS ESCDELAY
launches=0

terminal() {
	tmux -u -f /dev/null -S "${work:?}/tmux" "$@"
}

after_each_test() {
	terminal kill-server 2>/dev/null || true
}

# launch COMMAND...: at 80 by 24. The files pid, status and stty-* tell of it.
launch() {
	cat >launcher <<-'END'
		export TERM=screen
		ulimit -c 0
		trap : INT
		stty -g >stty-before
		bash -c 'echo $$ >pid; exec env --default-signal LC_ALL=C.UTF-8 "$@"' - "$@"
		status=$?
		stty -g >stty-after
		echo "ended with $status"
		echo $status >status
		read -r
	END
	rm -f status pid
	# Each has a session of its own, since the server would end with its last one.
	session=s$((++launches))
	terminal new-session -d -s "$session" -x 80 -y 24 -c "$PWD" bash launcher "$@"
}

press() {
	terminal send-keys -t "$session" "$@"
}

# answer TEXT: in place of what the prompt holds.
answer() {
	press C-u
	press -l -- "$1"
	press Enter
}

resize() {
	terminal resize-window -t "$session" -x "$1" -y "$2"
}

# on_screen COMMAND...: polls for up to a minute, with the screen in the file of that name.
on_screen() {
	local deadline=$((SECONDS + 60))
	while ((SECONDS < deadline)); do
		terminal capture-pane -t "$session" -p >screen
		if "$@"; then return; fi
		sleep 0.02
	done
	fail "never true: $*: $(cat screen)"
}

# All of these patterns at once; one that starts with ! must not match.
screen_matches() {
	local pattern
	for pattern; do
		case $pattern in
		!*) ! grep -Eq -- "${pattern#!}" screen ;;
		*) grep -Eq -- "$pattern" screen ;;
		esac || return 1
	done
}

shows() {
	on_screen screen_matches "$@"
}

row_matches() {
	grep -Eq -- "$2" <<<"$(sed -n "$1p" screen)"
}

screen_starts_with() {
	[ "$(tail -n "+$1" screen | head -n "$(wc -l <<<"$2")")" = "$2" ]
}

# shows_rows FIRST <<END
shows_rows() {
	on_screen screen_starts_with "$1" "$(cat)"
}

has_usual_modes() {
	[ "$(terminal display -t "$session" -p '#{alternate_on}#{cursor_flag}#{keypad_cursor_flag}')" = 010 ]
}

# ends_with STATUS: and the terminal is as it was.
ends_with() {
	on_screen test -s status
	[ "$(cat status)" = "$1" ] || fail "the status is $(cat status), not $1: $(cat screen)"
	same "$(cat stty-after)" "$(cat stty-before)"
	shows "ended with $1"
	on_screen has_usual_modes
}
