"""The binary seeds that no tool of ours writes, in the directories of their targets."""
from pathlib import Path
from struct import pack
from zlib import compress, crc32

KERNEL = 0xffffffff81000000
SECOND = 10**9
PID = 77


def words(*values):
    return pack(f"<{len(values)}Q", *values)


def padded(text):
    return text + bytes(8 - len(text) % 8)


def driver_stream():
    """See kernel/stream.h."""
    def stacks(flags, tid, *kernel):
        user = words(*[0x1010] * 17, 0x1020, 0x1030, 0x1010, 0x1020) if flags & 48 else b""
        return pack("<3I2H3Q2HI", PID, tid, 0, 0, flags, 1000, kernel[0] if kernel else 0x1010, 0,
                    len(kernel), 2 if user else 0, 16 if user else 0) + words(*kernel) + user

    def task(tid, pid=PID):
        return pack("<4IQ2I16s", pid, tid, 1, 1, SECOND, 0, 0, b"app")

    def mapping(start, name, pid=PID):
        return pack("<2I5Q2I3Q", pid, pid, start, start + 4096, 0, 0, 5, 8, 1, 9, 9, 9) + name

    progress = words(1700000000 * SECOND, 1, 1, 1, 1, 0, 10, 5, 100) + bytes(23 * 24)
    thread = pack("<4I", PID, PID, 0, 0)
    records = [
        (1, words(1700000000 * SECOND, 1)), (5, task(PID)), (6, task(PID)), (5, task(PID + 1)),
        (4, mapping(0x1000, padded(b"/app"))), (4, mapping(0x3000, padded(b"//anon"))),
        (11, pack("<2Q2IQ2I24s64sQ2I", KERNEL + 0x20000, KERNEL + 0x30000, 256, 256, 0, 1, 20,
                  b"id", b"module", KERNEL + 0x20010, 8, 0) + padded(b"hot")),
        (12, words(KERNEL + 0x40000, 64) + padded(b"bpf_prog")),
        (3, stacks(16, PID)), (3, stacks(33, PID + 1, KERNEL + 0x20010, KERNEL + 1)),
        (3, stacks(3, PID, KERNEL + 0x40001, KERNEL + 0x101, KERNEL + 1)),
        (9, stacks(16 | 512 | 1, PID, KERNEL + 0x501, KERNEL + 0x701, KERNEL + 0x801)),
        (14, thread), (15, thread), (9, stacks(2048, PID)), (15, thread), (16, words(2)),
        (7, task(PID)), (13, words(KERNEL + 0x40000, 64)), (10, words(1)), (8, task(PID)),
        (6, task(1, 1)), (4, mapping(0x1000, padded(b"/init"), 1)), (2, progress)]
    return b"".join(pack("<2IQ", kind, 16 + len(body), SECOND + i * SECOND // 20) + body
                    for i, (kind, body) in enumerate(records))


def perf_record(kind, misc, body):
    return pack("<I2H", kind, misc, 8 + len(body)) + body


def perf_parts(has_all_fields):
    """Attributes with their ids, features and records; see perf_event_open(2)."""
    def text(value):
        return pack("<I", len(padded(value))) + padded(value)

    def other(kind, misc, body):
        return perf_record(kind, misc, body + pack("<2I3Q", PID, PID, SECOND, 0, 1))

    def sample(number):
        chain = words(5, 2**64 - 128, KERNEL, 2**64 - 512, 0x1010, 0x1020)
        body = pack("<2Q2I3Q", 1, 0x1010, PID, PID, SECOND * number, 0, 1000)
        if not has_all_fields:
            return perf_record(9, number, body + chain)
        return perf_record(9, number, body + words(2, 9, 9, number, 1, number, 2) + chain +
                           words(4, 1, 7, 7, 7, 2, 0x7000, 0x7000, 0x1010, 16, 1, 2, 16, 2, 7))

    fields = 0x101a7 | (0x43c10 if has_all_fields else 0)
    attrs = [(pack("<2I5Q2I4Q2IQ", 1, 128, config, 1000, fields, 15, 1 << 18, 0, 0, 0, 0, 0,
                   0x1c0, 16, 0, 1 << 30).ljust(128, b"\0"), words(config + 1))
             for config in range(2)]
    features = {2: perf_record(0, 2, pack("<I24s", 0, b"id") + padded(b"/app")), 3: text(b"host"),
                6: text(b"aarch64" if has_all_fields else b"x86_64"), 7: pack("<2I", 2, 2),
                12: pack("<3I", 1, 0, 0) + text(b"cpu-clock:u"), 29: words(1, 17 * 10**17, 1)}
    place = pack("<2I3Q", PID, PID, 0x1000, 0x1000, 0)
    records = [
        other(1, 1, pack("<2I3Q", 0, 0, KERNEL, 4096, KERNEL) + padded(b"[kernel.kallsyms]_text")),
        other(1, 1, pack("<2I3Q", 0, 0, KERNEL + 4096, 4096, 0) + padded(b"/lib/a-b.ko")),
        other(7, 0, pack("<4IQ", PID, 1, PID, 1, SECOND)),
        other(3, 1 << 13, pack("<2I", PID, PID) + padded(b"app")),
        other(10, 2, place + words(8, 5, 1, 5) + padded(b"/app")),
        other(17, 0, pack("<QI2H", KERNEL + 8192, 64, 1, 0) + padded(b"bpf_prog")),
        sample(1), perf_record(68, 0, b""), other(2, 0, words(1, 3)), other(13, 0, words(2)),
        other(5, 0, words(SECOND, 1, 1)), sample(2),
        other(4, 0, pack("<4IQ", PID, 1, PID, 1, SECOND))]
    return attrs, features, b"".join(records)


def perf_file(attrs, features, records):
    ids_at = 104 + 144 * len(attrs)
    data_at = ids_at + 8 * len(attrs)
    out = b"PERFILE2" + words(104, 144, 104, ids_at - 104, data_at, len(records), 0, 0,
                              sum(1 << bit for bit in features), 0, 0, 0)
    out += b"".join(attr + words(ids_at + 8 * i, 8) for i, (attr, _) in enumerate(attrs))
    out += b"".join(ids for _, ids in attrs) + records
    at = len(out) + 16 * len(features)
    for feature in features.values():
        out += words(at, len(feature))
        at += len(feature)
    return out + b"".join(features.values())


def perf_pipe(attrs, features, records):
    return b"".join([b"PERFILE2", words(16), *(perf_record(64, 0, a + ids) for a, ids in attrs),
                     *(perf_record(80, 0, words(bit) + body) for bit, body in features.items()),
                     records])


def compressed(records):
    """A zstd frame of one raw block, in which a mutation is one of the records."""
    frame = b"\x28\xb5\x2f\xfd\0\x20" + pack("<I", len(records) << 3)[:3] + records
    first, rest = frame[:200], frame[200:]
    return perf_record(81, 0, first) + perf_record(83, 0, words(len(rest)) + rest)


def dump_record(kind, body):
    return pack("<2IQ", kind, 16 + len(body), SECOND) + body


def jitdump():
    lines = pack("<Q2I", 0x1040, 3, 1) + b"a.js\0" + pack("<Q2I", 0x1044, 4, 1) + b"\xff\0"
    return (pack("<6I2Q", 0x4a695444, 1, 40, 62, 0, PID, SECOND, 0) +
            dump_record(2, words(0x1000, 2) + lines) +
            dump_record(0, words(0, 0x1000, 0x1000, 8, 1) + b"JS:*f /a.js:2:15\0" + bytes(8)) +
            dump_record(1, words(0, 0, 0x1000, 0x2000, 8, 1)))


def agent_dump():
    return (pack("<5I", 0x4f74496a, 1, 40, 0, 0) + b"elf64-x86-64".ljust(20, b"\0") +
            dump_record(0, words(0x1000, 0x1000, 8) + b"La;f()V\0" + bytes(8)) +
            dump_record(3, words(0x1000, 1) + pack("<QI", 0x1000, 3) + b"a.java\0") +
            dump_record(1, words(0x1000)))


def jit_log():
    """Lines, a load, a move, an unload and a fault; see doc/session-format.md."""
    bodies = [bytes([kind, 1, 0, 64, 0, 4, 62]) + b"f\0\4\2\3a\0" for kind in (3, 0, 2, 1, 6)]
    records = b"".join(bytes([len(body)]) + body for body in bodies)
    packed = compress(records)
    header = b"\x89OPC" + pack("<3I3QI", 64, len(packed), len(records), 0, 0, 0, crc32(packed))
    return b"OPROFSEG\1\0\0\0" + header + pack("<I", crc32(header)) + packed


def snapshot(size):
    """The tail that tests/fuzz/unwind.c reads: frame records, with callers all over the file."""
    stack = [(0x10010 + 16 * i, 0x8010 if i % 8 == 2 else size * (8 + i % 16) // 48)
             for i in range(32)]
    return (words(*[0x10010] * 16, 0x8010, *[0x10010] * 13, stack[0][1], 0, 0x8010) +
            words(*(caller for _, caller in stack[:8])) + b"".join(words(*pair) for pair in stack))


def main():
    attrs, features, records = perf_parts(False)
    seeds = {
        "driver/all": driver_stream(),
        "perf_data/file": perf_file(attrs, features, records),
        "perf_data/all-fields": perf_pipe(*perf_parts(True)),
        "perf_data/compressed": perf_pipe(attrs, features, compressed(records)),
        "jit/jitdump": jitdump(),
        "jit/log": jit_log(),
        "jit/agent": agent_dump(),
        "jit/map": b"1000 20 first\r\n0x1010 8 second one\n\n1000 20 third",
    }
    for path in Path("unwind").iterdir():
        seeds[path] = path.read_bytes() + snapshot(path.stat().st_size)
    for path, content in seeds.items():
        Path(path).write_bytes(content)


main()
