# shellcheck shell=bash
# A ClickHouse cluster of two shards on loopback, in the directory $cluster.

# ./setup unpacks Debian's package there, since to install it would start a service.
find_clickhouse() {
	PATH=$PATH:/usr/sbin:${srcdir:?}/build-tools/clickhouse/usr/sbin command -v clickhouse-server
}

# free_ports COUNT: below the range from which connections take theirs, so that a stopped shard
# finds its own free again.
free_ports() {
	/usr/bin/python3 - "$1" <<-'END'
		import random, socket, sys
		held = []
		while len(held) < int(sys.argv[1]):
		    probe = socket.socket()
		    try:
		        probe.bind(("127.0.0.1", random.randrange(10000, 32000)))
		        held.append(probe)
		    except OSError:
		        pass
		print(*(each.getsockname()[1] for each in held))
	END
}

# configure_shard NUMBER HTTP_PORT TCP_PORT FIRST_TCP_PORT SECOND_TCP_PORT
configure_shard() {
	local dir=${cluster:?}/$1
	mkdir -p "$dir"
	echo "http://127.0.0.1:$2" >"$dir/url"
	cat >"$dir/config.xml" <<-END
		<yandex>
		<logger><level>warning</level><console>1</console></logger>
		<listen_host>127.0.0.1</listen_host><http_port>$2</http_port><tcp_port>$3</tcp_port>
		<path>$dir/data/</path><tmp_path>$dir/tmp/</tmp_path><users_config>users.xml</users_config>
		<mark_cache_size>5368709120</mark_cache_size><timezone>Asia/Kolkata</timezone>
		<remote_servers><oprofile>
		<shard><replica><host>127.0.0.1</host><port>$4</port></replica></shard>
		<shard><replica><host>127.0.0.1</host><port>$5</port></replica></shard>
		</oprofile></remote_servers>
		</yandex>
	END
	local rest='<networks><ip>127.0.0.1</ip></networks><quota>default</quota>'
	cat >"$dir/users.xml" <<-END
		<yandex>
		<profiles>
		<default><connect_timeout_with_failover_ms>30000</connect_timeout_with_failover_ms></default>
		<reader><profile>default</profile><readonly>1</readonly></reader>
		</profiles>
		<quotas><default/></quotas>
		<users>
		<default><password/><profile>default</profile>$rest</default>
		<sender><password>p@ss: word</password><profile>default</profile>$rest</sender>
		<reader><password/><profile>reader</profile>$rest</reader>
		</users>
		</yandex>
	END
}

url_of_shard() {
	cat "$cluster/$1/url"
}

# sql STATEMENT [SHARD]
sql() {
	curl -sS --noproxy '*' --fail-with-body --data-binary @- "$(url_of_shard "${2:-1}")" <<<"$1"
}

launch_shard() {
	(cd "$cluster/$1" && flock 1 && exec "$(find_clickhouse)" --config-file="$PWD/config.xml") >>"$cluster/$1/log" 2>&1 </dev/null &
	echo $! >"$cluster/$1/pid"
	disown
}

shard_answers() {
	sql 'SELECT 1' "$1" >/dev/null 2>&1
}

# A process that has ended may have left its id to a stranger.
shard_has_ended() {
	[ "$(readlink "/proc/$(cat "$cluster/$1/pid" 2>/dev/null)/cwd")" != "$cluster/$1" ]
}

start_shard() {
	launch_shard "$1"
	eventually shard_answers "$1"
}

# Its ports are free only when the last of its threads has gone.
kill_shard() {
	shard_has_ended "$1" && return
	kill -KILL "$(cat "$cluster/$1/pid")"
	eventually flock -n "$cluster/$1/log" true
}

# Starts the shards that are not running.
start_cluster() {
	local ports shard
	if [ ! -e "$cluster/1" ]; then
		read -ra ports < <(free_ports 4)
		configure_shard 1 "${ports[0]}" "${ports[2]}" "${ports[@]:2}"
		configure_shard 2 "${ports[1]}" "${ports[3]}" "${ports[@]:2}"
	fi
	for shard in 1 2; do
		if shard_has_ended $shard; then launch_shard $shard; fi
	done
	eventually shard_answers 1
	eventually shard_answers 2
}

remove_cluster() {
	kill_shard 1
	kill_shard 2
	rm -rf "$cluster"
}
