"""bombs.py KIND MEGABYTES: writes a small input that inflates to so much, or claims as much."""
import sys
import zlib
from struct import pack

MB = 1 << 20
ZSTD_BLOCK = 128 << 10


def deflated_zeros(megabytes):
    """With a wrong sum at its end, which only inflating all of it would show."""
    packer = zlib.compressobj(9, wbits=-15)
    piece = packer.compress(bytes(MB)) + packer.flush(zlib.Z_FULL_FLUSH)
    return b"\x78\xda" + piece * megabytes + packer.flush() + bytes(4)


def zstd_block(kind, size, content):
    return pack("<I", size << 3 | kind << 1)[:3] + content


def zstd_frame(blocks):
    return b"\x28\xb5\x2f\xfd\0\x38" + blocks + b"\1\0\0"


def zstd_zeros(megabytes):
    return zstd_frame(zstd_block(1, ZSTD_BLOCK, b"\0") * (megabytes * MB // ZSTD_BLOCK))


def perf_data(megabytes):
    """Compressed records of an unknown type: 64 KB of the byte 0xff, but for the type."""
    def record(kind, body):
        return pack("<I2H", kind, 0, 8 + len(body)) + body

    filler = zstd_block(0, 4, pack("<I", 99)) + zstd_block(1, 65531, b"\xff")
    # A block of one match repeats the record twice. The first sets the codes for the others.
    match = (1 << 32 | 2 << 16 | 65531).to_bytes(5, "little")
    frame = zstd_frame(filler + zstd_block(2, 11, b"\0\1\x54\0\x10\x34" + match) +
                       zstd_block(2, 8, b"\0\1\xfc" + match) * (megabytes * 8))
    return b"PERFILE2" + pack("<Q", 16) + b"".join(
        record(81, frame[at:at + 4096]) for at in range(0, len(frame), 4096))


def chunk(kind, packed, size):
    header = b"\x89OPC" + pack("<3I3QI", kind, len(packed), size, 0, 0, 0, zlib.crc32(packed))
    return header + pack("<I", zlib.crc32(header)) + packed


def chunks(megabytes):
    return chunk(2, deflated_zeros(256), 256 * MB) * (megabytes // 256)


def far_indexes(_):
    """An image, a frame and a node, each with an index of 16 million."""
    far = b"\x80\xc8\xd0\x07\1"
    payloads = {2: far + b"\x0e" + bytes(14) + b"\0\0", 3: far + b"\0\0" + far + b"\1\0"}
    return b"".join(chunk(kind, zlib.compress(raw), len(raw)) for kind, raw in payloads.items())


def gnu_section(megabytes):
    return b"ZLIB" + pack(">Q", megabytes * MB) + deflated_zeros(megabytes)


sys.stdout.buffer.write(globals()[sys.argv[1]](int(sys.argv[2])))
