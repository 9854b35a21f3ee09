"""Run by gdb: stops its program at seeded addresses of the file `points`, and compares each
backtrace with what unwind_probe makes of the same registers and memory."""
import os
import random
import subprocess

import gdb

REGISTERS = {
    8: "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip".split(),
    4: "eax ecx edx ebx esp ebp esi edi eip".split(),
}
WHOLE = 0


def gdb_stack():
    frame, addresses = gdb.newest_frame(), []
    while frame:
        if frame.type() not in (gdb.INLINE_FRAME, gdb.TAILCALL_FRAME):
            addresses.append(frame.pc())
        frame = frame.older()
    return addresses


def our_stack(probe):
    size = gdb.lookup_type("void").pointer().sizeof
    values = [int(gdb.newest_frame().read_register(name)) % 2**64 for name in REGISTERS[size]]
    print(gdb.selected_inferior().pid, size, *values, file=probe.stdin, flush=True)
    cut, *addresses = (int(word, 0) for word in probe.stdout.readline().split())
    return cut, addresses


def compare(probe, count):
    with open("points") as file:
        points = sorted(set(file.read().split()))
    chosen = random.Random(1).sample(points, min(count, len(points)))
    gdb.execute("run", to_string=True)
    for address in chosen:
        gdb.Breakpoint("*" + address, internal=True, temporary=True)
    stops = whole = differing = 0
    while gdb.selected_inferior().pid:
        (cut, ours), theirs = our_stack(probe), gdb_stack()
        stops += 1
        whole += cut == WHOLE
        if ours != (theirs if cut == WHOLE else theirs[:len(ours)]):
            differing += 1
            print("DIFFERENT at", gdb.execute("x/i $pc", to_string=True).strip())
            print("  ours:", *map(hex, ours), "\n  gdb's:", *map(hex, theirs))
        gdb.execute("continue", to_string=True)
    print("stops", stops, "whole", whole, "different", differing)


for setting in ("backtrace past-main on", "backtrace past-entry on", "startup-with-shell off",
                "breakpoint always-inserted on", "suppress-cli-notifications on",
                "debug-file-directory", "displaced-stepping off"):
    gdb.execute("set " + setting)
with subprocess.Popen(["unwind_probe", "--serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                      text=True) as server:
    compare(server, int(os.environ["STOPS"]))
