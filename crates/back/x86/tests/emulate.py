"""Runs compiled code in Bochs, so that a processor without AVX-512 can test it.

    pip install bochscpu-python==0.4.0
    CRULLER_EMULATOR=$PWD/crates/back/x86/tests/emulate.py cargo test -p cruller-x86

A request on standard input is two lengths of 32 bits, the code, and the memory whose address is its first argument.
The answer is that memory afterwards.
"""

import ctypes
import os
import struct
import sys

import bochscpu
import bochscpu.cpu
import bochscpu.memory

PAGE = 4096
AREA = 2 << 20
# One large page each, mapped to itself. The first holds the page tables and a breakpoint to return to.
TABLES, CODE, NEW_CODE, MEMORY, STACK, END = range(AREA, 7 * AREA, AREA)
BREAKPOINT = TABLES + 3 * PAGE
START = BREAKPOINT + 64
INVALID_OPCODE = 6


class Emulator:
    def __init__(self) -> None:
        self.storage = ctypes.create_string_buffer(END + PAGE)
        self.base = -(-ctypes.addressof(self.storage) // PAGE) * PAGE
        for address in range(0, END, PAGE):
            bochscpu.memory.page_insert(address, self.base + address)
        present_writable_user, large = 7, 0x80
        for level in (TABLES, TABLES + PAGE):
            self.write(level, struct.pack("<Q", level + PAGE | present_writable_user))
        entries = [area | present_writable_user | large for area in range(0, END, AREA)]
        self.write(TABLES + 2 * PAGE, struct.pack(f"<{len(entries)}Q", *entries))
        self.write(BREAKPOINT, b"\x0f\x0b")
        # Bochs forgets the code that it has decoded only if the guest overwrites it: rep movsb; mov rdi, rdx; jmp rbx.
        self.write(START, bytes.fromhex("f3a4 4889d7 ffe3"))
        self.session = bochscpu.Session()
        self.hook = bochscpu.Hook()
        self.hook.exception = self.stop
        self.stopped_at = (0, 0)

    def write(self, address: int, data: bytes) -> None:
        ctypes.memmove(self.base + address, data, len(data))

    def stop(self, session: bochscpu.Session, _cpu: int, vector: int, _error: int) -> None:
        self.stopped_at = (session.cpu.rip, vector)
        session.stop()

    def run(self, code: bytes, memory: bytes) -> bytes:
        self.write(NEW_CODE, code)
        self.write(MEMORY, memory)
        self.write(STACK, struct.pack("<Q", BREAKPOINT))
        state = bochscpu.State()
        bochscpu.cpu.set_long_mode(state)
        state.cr3 = TABLES
        # The operating system's consent to SSE, to XSAVE, and to all of AVX-512's registers.
        state.cr4 |= 1 << 9 | 1 << 10 | 1 << 18
        state.xcr0 = 0xE7
        state.mxcsr, state.mxcsr_mask = 0x1F80, 0xFFFF
        state.cs = segment(0x33, 0x22FB)
        state.ds = state.es = state.ss = state.fs = state.gs = segment(0x2B, 0xCF3)
        state.rsi, state.rdi, state.rcx = NEW_CODE, CODE, len(code)
        state.rip, state.rbx, state.rsp, state.rdx, state.r8 = START, CODE, STACK, MEMORY, END
        self.session.cpu.state = state
        self.session.run([self.hook])
        address, vector = self.stopped_at
        if vector != INVALID_OPCODE or not BREAKPOINT <= address < START:
            sys.exit(f"exception {vector} after {ctypes.string_at(self.base + address - 12, 12).hex()}")
        return ctypes.string_at(self.base + MEMORY, len(memory))


def segment(selector: int, attributes: int) -> bochscpu.Segment:
    flat = bochscpu.Segment()
    flat.present, flat.selector, flat.attr, flat.base, flat.limit = True, selector, attributes, 0, 0xFFFF_FFFF
    return flat


def main() -> None:
    emulator = Emulator()
    while header := sys.stdin.buffer.read(8):
        code, memory = (sys.stdin.buffer.read(length) for length in struct.unpack("<II", header))
        sys.stdout.buffer.write(emulator.run(code, memory))
        sys.stdout.buffer.flush()
    # The library would try to free the pages that it was lent.
    os._exit(0)


if __name__ == "__main__":
    main()
