"""The real programs that tests/bench/software profiles, each made ready in a directory."""
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from measuring import COMPILER, PROGRAMS, TOP, output_of

NOBODY = 65534
POSTGRESQL = TOP / "build-tools" / "postgresql"
SQL = """create table t as with recursive n(i) as (select 1 union all select i + 1 from n
    where i < 900000) select i, hex(i * i % 9973) as word, i * 7919 % 1000 as size from n;
    create index by_word on t(word);
    select word, sum(size), rank() over (order by sum(size)) from t group by word;
    select count(*) from t a join t b on a.size = b.i where a.word like '%33%';"""
PERL = "Pod::Man->new->parse_from_file($_, '/dev/null') for glob qq($Config{privlib}/{,*/}*.pm)"


@dataclass
class Work:
    command: list[str]
    server: int = 0  # If it has one, that is profiled, and the command is its load.
    is_native: bool = True
    keeps_frame_pointers: bool = False
    # What each profiler needs to name generated code.
    our_flags: list[str] = field(default_factory=list)
    perf_flags: list[str] = field(default_factory=list)


Program = Callable[[Path, Path], contextlib.AbstractContextManager[Work]]


def run_in(place: Path, *command: str | Path) -> str:
    return output_of([str(word) for word in command], str(place))


def plain(*command: str) -> Program:
    return lambda _place, _tools: contextlib.nullcontext(Work(list(command)))


@contextlib.contextmanager
def serving(command: list[str], probe: list[str], place: Path) -> Iterator[int]:
    with open(place / "server.log", "w") as log, subprocess.Popen(
            command, cwd=place, stdout=log, stderr=log) as server:
        try:
            while subprocess.run(probe, capture_output=True).returncode:
                if server.poll() is not None:
                    sys.exit(f"{command[0]} failed:\n{(place / 'server.log').read_text()}")
                time.sleep(0.1)
            yield server.pid
        finally:
            server.send_signal(signal.SIGINT)


@contextlib.contextmanager
def redis(place: Path, _tools: Path) -> Iterator[Work]:
    # Debian's package of the server is only this link, and a service.
    server, socket = place / "redis-server", str(place / "socket")
    server.symlink_to("/usr/bin/redis-check-rdb")
    with serving([str(server), "--port", "0", "--unixsocket", socket, "--save", ""],
                 ["redis-cli", "-s", socket, "ping"], place) as pid:
        yield Work(["redis-benchmark", "-s", socket, "-q", "-n", "150000", "-r", "50000", "-P", "8",
                    "-t", "set,get,incr,lpush,sadd,hset,zadd,lrange_100,mset"], server=pid)


@contextlib.contextmanager
def postgresql(place: Path, _tools: Path) -> Iterator[Work]:
    # It will not run as root, and another user may not be able to reach our tree.
    is_root = os.geteuid() == 0
    as_user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"] * is_root
    if not POSTGRESQL.exists():
        sys.exit(f"{POSTGRESQL} is missing; ./setup bench --software unpacks it")
    tools = next(Path(shutil.copytree(POSTGRESQL, place / "tree", symlinks=True)).rglob(
        "initdb")).parent
    data = place / "data"
    data.mkdir(mode=0o700)
    place.chmod(0o755)
    os.chown(data, NOBODY if is_root else -1, -1)
    run_in(place, *as_user, tools / "initdb", "--no-sync", "--locale=C", "-U", "postgres", data)
    address = ["-h", str(data), "-U", "postgres", "postgres"]
    server = [*as_user, str(tools / "postgres"), "-D", str(data), "-k", str(data), "-h", "", "-F"]
    with serving(server, [str(tools / "psql"), *address, "-c", "select 1"], place) as pid:
        run_in(place, tools / "pgbench", *address, "--initialize", "--scale=4")
        yield Work([str(tools / "pgbench"), *address, "--client=4", "--time=5"], server=pid)


@contextlib.contextmanager
def rust(place: Path, _tools: Path) -> Iterator[Work]:
    run_in(place, "/usr/bin/rustc", "--edition=2021", "-O", "-g", PROGRAMS / "words.rs")
    yield Work([str(place / "words")])


@contextlib.contextmanager
def go(place: Path, _tools: Path) -> Iterator[Work]:
    root = Path(run_in(place, "go", "env", "GOROOT").strip())
    # Debian's own build is stripped, and perf could name none of it.
    run_in(place, "go", "build", "cmd/gofmt")
    sources = [f"{root}/src/{part}/" for part in ("net", "crypto", "syscall", "encoding", "math")]
    yield Work([str(place / "gofmt"), "-s", *sources], keeps_frame_pointers=True)


@contextlib.contextmanager
def java(_place: Path, tools: Path) -> Iterator[Work]:
    yield Work(["java", "-XX:+PreserveFramePointer", "-m", "jdk.jdeps/com.sun.tools.jdeps.Main",
                "-v", "-m", "java.desktop"], is_native=False, keeps_frame_pointers=True,
               our_flags=[f"-agentpath:{tools.parent}/agents/libjvmti_oprofile.so"],
               perf_flags=["-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"])


@contextlib.contextmanager
def node(_place: Path, _tools: Path) -> Iterator[Work]:
    yield Work(["node", "--perf-basic-prof", "--interpreted-frames-native-stack",
                str(PROGRAMS / "words.js")], is_native=False, keeps_frame_pointers=True)


SOFTWARE: dict[str, Program] = {
    "g++": plain(*COMPILER),
    "python3": plain("/usr/bin/python3", str(PROGRAMS / "interpreter.py"), "25"),
    "perl": plain("/usr/bin/perl", "-MConfig", "-MPod::Man", "-e", PERL),
    "sqlite3": plain("/usr/bin/sqlite3", ":memory:", SQL),
    "xz": plain("/usr/bin/xz", "-T2", "--block-size=2MiB", "-c", "-f",
                os.path.realpath("/usr/bin/python3"), "/usr/bin/perl"),
    "openssl": plain("/usr/bin/openssl", "speed", "-seconds", "1", "-bytes", "16384", "-evp",
                     "aes-256-gcm", "sha512", "rsa2048", "ecdhp256", "ecdhx25519"),
    "redis": redis,
    "postgresql": postgresql,
    "rust": rust,
    "go": go,
    "java": java,
    "node": node,
}
