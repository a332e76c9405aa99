"""Builds C that defines `int32_t classify(const int16_t *x)` for this computer and two chips."""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

PROGRAMS = ("gcc", "arm-none-eabi-gcc", "avr-gcc", "simavr")
AVR = "atmega1284p"  # an Uno's core, with 128 kB of flash and 16 kB of RAM
_SMALL = "-Os -ffunction-sections -fdata-sections -Wl,--gc-sections"
_PRELUDE = """
#include <stdint.h>
#ifdef __AVR__
#include <avr/pgmspace.h>
#define TABLE static const __flash
#else
#define TABLE static const
#endif
"""


def table(name: str, values: np.ndarray) -> str:
    """A C array of integers, which stays in flash."""
    return f"TABLE {values.dtype}_t {name}[] = {{{','.join(map(str, values.ravel()))}}};\n"


def linked_bytes(source: str) -> int:
    """The flash of a Cortex-M0 that `classify` takes, with all that it calls."""
    command = f"arm-none-eabi-gcc -mcpu=cortex-m0 -mthumb {_SMALL} --specs=nano.specs"
    with TemporaryDirectory() as folder:
        program = _build(f"{command} -nostartfiles -Wl,-e,classify", source, folder)
        sizes = subprocess.check_output(["arm-none-eabi-size", program])
    text, data = sizes.splitlines()[1].split()[:2]
    return int(text) + int(data)


def on_host(source: str, rows: np.ndarray) -> np.ndarray:
    """The class index of each row."""
    with TemporaryDirectory() as folder:
        program = _build(f"gcc -DWIDTH={rows.shape[1]}", source + _HOST, folder)
        printed = subprocess.check_output([program], input=rows.astype(np.int16).tobytes())
    return np.array(printed.split(), int)


def on_avr(source: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The class index and the cycles of each row in simavr, or None if the chip is too small."""
    source += table("bench_rows", rows.astype(np.int16)) + _AVR
    with TemporaryDirectory() as folder:
        try:
            program = _build(
                f"avr-gcc -mmcu={AVR} {_SMALL} -DWIDTH={rows.shape[1]}", source, folder
            )
        except ValueError as error:
            if re.search("not within region|will not fit|too large", str(error)):
                return None
            raise
        command = ["simavr", "-m", AVR, "-f", "16000000", program]
        printed = subprocess.check_output(command, stderr=subprocess.STDOUT, timeout=600)
    numbers = np.array([int(digits, 16) for digits in re.findall(rb"<(\w{8})>", printed)])
    return numbers[::2], numbers[1::2]


def _build(command: str, source: str, folder: str) -> Path:
    program = Path(folder, "program.elf")
    words = [*command.split(), "-x", "c", "-", "-lm", "-o", str(program)]
    done = subprocess.run(words, input=_PRELUDE + source, capture_output=True, text=True)
    if done.returncode:
        raise ValueError(f"{words[0]} failed: {done.stderr[-2000:]}")
    return program


_HOST = """
#include <stdio.h>
int main(void)
{
    int16_t x[WIDTH];
    while (fread(x, sizeof x, 1, stdin)) printf("%d\\n", (int)classify(x));
}
"""

_AVR = """
#include <avr/interrupt.h>
static volatile uint16_t laps;
ISR(TIMER1_OVF_vect) { laps++; }

static uint32_t now(void)
{
    cli();
    uint16_t low = TCNT1, high = laps;
    if (TIFR1 & 1 << TOV1 && low < 0x8000) high++; /* a lap that is not counted yet */
    sei();
    return (uint32_t)high << 16 | low;
}

static void put(char letter)
{
    while (!(UCSR0A & 1 << UDRE0)) {}
    UDR0 = letter;
}

static void send(uint32_t number)
{
    put('<');
    for (int place = 28; place >= 0; place -= 4) put("0123456789abcdef"[number >> place & 15]);
    put('>');
    put(10);
}

int main(void)
{
    int32_t (*volatile call)(const int16_t *) = classify; /* so that it stays between the clocks */
    UCSR0B = 1 << TXEN0;
    TIMSK1 = 1 << TOIE1;
    TCCR1B = 1 << CS10;
    for (unsigned at = 0; at < sizeof bench_rows / 2;) {
        int16_t x[WIDTH];
        for (unsigned j = 0; j < WIDTH; j++) x[j] = bench_rows[at++];
        uint32_t start = now();
        int32_t answer = call(x);
        uint32_t cycles = now() - start;
        send(answer);
        send(cycles);
    }
    __asm__ volatile("cli\\nsleep");
}
"""
