"""Runs Cruller's AVX-512 code in Bochs, so that a processor without AVX-512 can test it.

    pip install bochscpu-python==0.4.0
    export CRULLER_EMULATOR=$PWD/crates/back/x86/tests/emulate.py
    cargo test -p cruller-machine-code

Anything else that is built with `-p cruller-x86 --features emulator` then uses AVX-512 too:

    cargo run --release -p cruller-generated -p cruller-x86 --features emulator -- cpu --count 1000

The program under test starts this script, with a socket as standard input and its own memory as standard output. A
request is six words: the address and length of the code, and four arguments. The answer is one byte. Pages are copied
in when the code first touches them, and what it changed is copied back.
"""

import ctypes
import os
import struct
import sys
from pathlib import Path
from typing import NoReturn

import bochscpu
import bochscpu.cpu
import bochscpu.memory

SOCKET, PARENT_MEMORY = 0, 1
PAGE, FRAME = 1 << 12, 1 << 30
PRESENT_WRITABLE, LARGE = 3, 0x80
INVALID_OPCODE = 6

# The first frame of physical memory is the emulator's own, and appears at an address that Linux leaves alone.
OWN = 1 << 46
ROOT_TABLE, STUBS, CODE, STACK, END = (megabytes << 20 for megabytes in (0, 2, 4, 36, 64))
FINISH, FLUSH = STUBS, STUBS + 64


class Emulator:
    def __init__(self) -> None:
        self.own = aligned_memory(END)
        for address in range(0, END, PAGE):
            bochscpu.memory.page_insert(address, self.own + address)
        self.write(FINISH, b"\x0f\x0b")
        # `invd` makes Bochs forget the code that it has decoded; then `jmp rbx`.
        self.write(FLUSH, bytes.fromhex("0f08 ffe3"))
        self.code = b""
        # The virtual address of each physical frame.
        self.frames: list[int] = []
        self.map_frame(OWN)
        # For each borrowed page: where its copy is, and what it held.
        self.borrowed: dict[int, tuple[int, bytes]] = {}
        self.spare: list[int] = []
        self.session = bochscpu.Session()
        self.session.missing_page_handler = self.borrow
        self.hook = bochscpu.Hook()
        self.hook.exception = self.stop
        self.stopped_at = (0, 0)

    def write(self, address: int, data: bytes) -> None:
        ctypes.memmove(self.own + address, data, len(data))

    def map_frame(self, virtual: int) -> None:
        if virtual not in self.frames:
            outer, inner = divmod(virtual // FRAME, 512)
            table = ROOT_TABLE + (1 + outer) * PAGE
            self.write(ROOT_TABLE + 8 * outer, struct.pack("<Q", table | PRESENT_WRITABLE))
            self.write(table + 8 * inner, struct.pack("<Q", len(self.frames) * FRAME | PRESENT_WRITABLE | LARGE))
            self.frames.append(virtual)

    def map_parent(self) -> None:
        for line in Path(f"/proc/{os.getppid()}/maps").read_text().splitlines():
            start, end = (int(bound, 16) for bound in line.split()[0].split("-"))
            for virtual in range(start - start % FRAME, min(end, 2 * OWN), FRAME):
                self.map_frame(virtual)

    def virtual(self, physical: int) -> int:
        return self.frames[physical // FRAME] + physical % FRAME

    def borrow(self, physical: int) -> None:
        page = physical - physical % PAGE
        try:
            contents = os.pread(PARENT_MEMORY, PAGE, self.virtual(page))
        except OSError:
            finish(f"the code touched {self.virtual(physical):#x}, which is not mapped")
        copy = self.spare.pop() if self.spare else aligned_memory(PAGE)
        ctypes.memmove(copy, contents, PAGE)
        bochscpu.memory.page_insert(page, copy)
        self.borrowed[page] = (copy, contents)

    def give_back(self) -> None:
        while self.borrowed:
            page, (copy, before) = self.borrowed.popitem()
            after = ctypes.string_at(copy, PAGE)
            if after != before:
                changes = int.from_bytes(before, "little") ^ int.from_bytes(after, "little")
                first, last = ((bits.bit_length() - 1) // 8 for bits in (changes & -changes, changes))
                os.pwrite(PARENT_MEMORY, after[first : last + 1], self.virtual(page) + first)
            bochscpu.memory.page_remove(page)
            self.spare.append(copy)

    def stop(self, session: bochscpu.Session, _cpu: int, vector: int, _error: int) -> None:
        self.stopped_at = (session.cpu.rip - OWN, vector)
        session.stop()

    def run(self, code: bytes, arguments: list[int]) -> None:
        self.map_parent()
        self.write(CODE, code)
        self.write(STACK, struct.pack("<Q", OWN + FINISH))
        state = kernel_mode()
        state.rdi, state.rsi, state.rdx, state.rcx = arguments
        state.rbx, state.rsp, state.r8 = OWN + CODE, OWN + STACK, OWN + END
        state.rip = OWN + (CODE if code == self.code else FLUSH)
        self.code = code
        self.session.cpu.state = state
        self.session.run([self.hook])
        address, vector = self.stopped_at
        if vector != INVALID_OPCODE or not FINISH <= address < FLUSH:
            offset = address - CODE
            finish(f"exception {vector} between {code[offset - 12 : offset].hex()} and {code[offset:][:12].hex()}")
        self.give_back()


def aligned_memory(size: int) -> int:
    allocate = ctypes.CDLL(None).valloc
    allocate.restype = ctypes.c_void_p
    address = int(allocate(size))
    ctypes.memset(address, 0, size)
    return address


def kernel_mode() -> bochscpu.State:
    state = bochscpu.State()
    bochscpu.cpu.set_long_mode(state)
    state.cr3 = ROOT_TABLE
    # The operating system's consent to SSE, to XSAVE, and to all of AVX-512's registers.
    state.cr4 |= 1 << 9 | 1 << 10 | 1 << 18
    state.xcr0 = 0xE7
    state.mxcsr, state.mxcsr_mask = 0x1F80, 0xFFFF
    state.cs = segment(0x10, 0x229B)
    state.ds = state.es = state.ss = state.fs = state.gs = segment(0x18, 0xC93)
    return state


def segment(selector: int, attributes: int) -> bochscpu.Segment:
    flat = bochscpu.Segment()
    flat.present, flat.selector, flat.attr, flat.base, flat.limit = True, selector, attributes, 0, 0xFFFF_FFFF
    return flat


def finish(complaint: str = "") -> NoReturn:
    """Ends at once, since the library would try to free the pages that it was lent."""
    if complaint:
        print(f"emulator: {complaint}", file=sys.stderr, flush=True)
    os._exit(bool(complaint))


def main() -> None:
    emulator = Emulator()
    while request := os.read(SOCKET, 48):
        address, length, *arguments = struct.unpack("<6Q", request)
        emulator.run(os.pread(PARENT_MEMORY, length, address), arguments)
        os.write(SOCKET, b"\0")
    finish()


if __name__ == "__main__":
    main()
