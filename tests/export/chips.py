"""Builds headers for a Cortex-M0 and an ATmega328P, and runs them in simulators."""

import re
import shutil
import subprocess

import numpy as np
import pytest

from tests.export.c_build import WARNINGS, call

CORTEX = ["arm-none-eabi-gcc", "-std=c99", "-mcpu=cortex-m0", "-mthumb", "-Os", *WARNINGS]
LINK = ["-ffunction-sections", "-fdata-sections", "-nostdlib", "-Wl,--gc-sections"]
AVR = ["-mmcu=atmega328p", "-Os", *WARNINGS]


def needs(*programs):
    missing = [name for name in programs if not shutil.which(name)]
    return pytest.mark.skipif(bool(missing), reason=f"not installed: {', '.join(missing)}")


def linked_bytes(folder, header, libraries=()):
    """The flash that `model_predict` takes. It can call only what is in `libraries`."""
    source = f"{header}\nint32_t entry(const model_input *x) {{ return model_predict(x); }}\n"
    program = folder / "entry.elf"
    options = ["-Wl,-e,entry", "-x", "c", "-", *libraries, "-o", program]
    call(*CORTEX, *LINK, *options, input=source.encode())
    text, data = call("arm-none-eabi-size", program).splitlines()[1].split()[:2]
    return int(text) + int(data)


def _program(cases, start):
    """C that sends the class index of each row. Case i is a header with prefix mi, and rows."""
    parts = [header for header, _ in cases] + [start]
    steps = []
    for i, (_, rows) in enumerate(cases):
        parts.append(f"static const uint8_t rows{i}[] m{i}_FLASH = {{")
        parts.append(",".join(map(str, rows.tobytes())) + "};")
        steps.append(_CASE.replace("@", str(i)))
    return "\n".join([*parts, "int main(void) { begin();", *steps, "end(); return 0; }\n"])


def _split(printed, cases):
    codes = [int(digits, 16) - 2 for digits in re.findall(r"<([0-9a-f]{4})>", printed)]
    return np.split(np.array(codes), np.cumsum([len(rows) for _, rows in cases])[:-1])


def on_host(folder, cases, compiler):
    """The class indices for each case, from this computer."""
    (folder / "main.c").write_text(_program(cases, _HOST_START + _SEND))
    call(*compiler, "main.c", "-o", "main", cwd=folder)
    return _split(call(folder / "main").decode(), cases)


def on_cortex(folder, cases, libraries=()):
    """The class indices for each case, from QEMU's micro:bit."""
    (folder / "main.c").write_text(_program(cases, _CORTEX_START + _SEND))
    (folder / "chip.ld").write_text("SECTIONS { .text 0 : { KEEP(*(.vectors)) *(.text*) } }")
    call(*CORTEX, *LINK, "-T", "chip.ld", "main.c", *libraries, "-o", "main.elf", cwd=folder)
    machine = "qemu-system-arm -M microbit -nodefaults -display none -semihosting -kernel main.elf"
    return _split(_printed(machine.split(), folder), cases)


def on_avr(folder, cases, compiler):
    """The class indices for each case from simavr, and the program's bytes of static RAM."""
    (folder / "main.c").write_text(_program(cases, _AVR_START + _SEND))
    call(*compiler, *AVR, "main.c", "-o", "main.elf", cwd=folder)
    data, bss = call("avr-size", "main.elf", cwd=folder).splitlines()[1].split()[1:3]
    printed = _printed(["simavr", "-m", "atmega328p", "-f", "16000000", "main.elf"], folder)
    return _split(printed, cases), int(data) + int(bss)


def _printed(command, folder):
    done = subprocess.run(
        command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=120
    )
    return (done.stdout + done.stderr).decode(errors="replace")


_CASE = """
for (unsigned at = 0; at < sizeof rows@;) {
    m@_input x[m@_FEATURES];
    volatile uint8_t *bytes = (uint8_t *)x; /* or the copy becomes a call of memcpy */
    for (unsigned j = 0; j < sizeof x; j++, at++) bytes[j] = m@_READ8(rows@, at);
    send((uint16_t)(m@_predict(x) + 2));
}
"""

_SEND = """
static void send(uint16_t number)
{
    put('<');
    for (int place = 12; place >= 0; place -= 4) {
        int digit = number >> place & 15;
        put((char)(digit + (digit < 10 ? '0' : 'a' - 10)));
    }
    put('>');
    put(10);
}
"""

_HOST_START = """
#include <stdio.h>
static void begin(void) {}
static void put(char letter) { putchar(letter); }
static void end(void) {}
"""

_CORTEX_START = """
int main(void);
__attribute__((section(".vectors"), used))
static const struct { uint32_t stack; int (*reset)(void); } vectors = {0x20004000, main};
static void host(int request, const void *argument)
{
    __asm__ volatile("mov r0, %0; mov r1, %1; bkpt 0xab"
                     : : "r"(request), "r"(argument) : "r0", "r1", "memory");
}
static void begin(void) {}
static void put(char letter) { host(3, &letter); }
static void end(void) { host(0x18, (void *)0x20026); }
"""

_AVR_START = """
#include <avr/io.h>
static void begin(void) { UCSR0B = 1 << TXEN0; }
static void put(char letter)
{
    while (!(UCSR0A & 1 << UDRE0)) {}
    UDR0 = (uint8_t)letter;
}
static void end(void) { __asm__ volatile("cli\\nsleep"); }
"""
