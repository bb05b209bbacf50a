"""Writes library/maths/fitted.cl: the constants and minimax polynomials of the maths library.

Run `python fit.py` after changing a row of CONSTANTS or SERIES. It needs mpmath.
"""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from mpmath import mp, mpf  # type: ignore[import-untyped]

mp.prec = 200
PRECISION = {"float": 24, "double": 53}
GRID = 600

Function = Callable[[mpf], mpf]

# Each constant, and how many terms (NAME, NAME_LO, NAME_LOWEST) it is given as the sum of.
CONSTANTS: list[tuple[str, mpf, int]] = [
    ("PI", mp.pi, 2),
    ("HALF_PI", mp.pi / 2, 3),
    ("INVERSE_PI", 1 / mp.pi, 1),
    ("LN2", mp.ln2, 2),
    ("LN10", mp.ln10, 1),
    ("LOG2_E", 1 / mp.ln2, 1),
    ("LOG2_10", mp.ln10 / mp.ln2, 1),
    ("LOG10_E", 1 / mp.ln10, 2),
    ("LOG10_2", mp.log10(2), 2),
    ("SQRT_HALF", mp.sqrt(0.5), 1),
    ("TWO_THIRDS", mpf(2) / 3, 2),
    ("LN_SQRT_TAU", mp.log(2 * mp.pi) / 2, 1),
]


@dataclass
class Series:
    """A polynomial P such that `weight * (P - target)` is least over an interval."""

    name: str
    meaning: str
    degrees: dict[str, int]
    interval: tuple[float, float]
    target: Function
    weight: Function


def remainder(
    name: str, meaning: str, degrees: dict[str, int], interval: tuple[float, float], *parts: Function
) -> Series:
    """The P for which `head + scale * P` has the least error relative to `whole`."""
    whole, head, scale = parts
    return Series(
        name, meaning, degrees, interval, lambda x: (whole(x) - head(x)) / scale(x), lambda x: scale(x) / whole(x)
    )


def relative(name: str, meaning: str, degrees: dict[str, int], interval: tuple[float, float], f: Function) -> Series:
    """The P with the least error relative to f."""
    return Series(name, f"{meaning} = P(x)", degrees, interval, f, lambda x: 1 / f(x))


def odd(name: str, degrees: dict[str, int], limit: float, f: Function) -> Series:
    """An odd function that starts with x."""
    meaning = f"{name.removeprefix('quick_')}(t) = t + t^3 P(x), where x = t^2"
    return remainder(name, meaning, degrees, (0, limit**2), lambda x: f(mp.sqrt(x)), mp.sqrt, lambda x: x**1.5)


def scaled_erfc(x: mpf) -> mpf:
    t = 3 * (1 + x) / (1 - x)
    return mp.erfc(t) * mp.exp(t * t) * (1 + 2 * t)


def stirling(x: mpf) -> mpf:
    t = 1 / mp.sqrt(x)
    return t * (mp.loggamma(t) - (t - 0.5) * mp.log(t) + t - mp.log(2 * mp.pi) / 2)


SERIES = [
    remainder(
        "expm1", "exp(x) = 1 + x + x^2 P(x)", {"float": 4, "double": 10}, (-0.347, 0.347),
        mp.expm1, lambda x: x, lambda x: x * x,
    ),
    remainder(
        "quick_exp2", "2^x = 1 + x P(x)", {"float": 4}, (0, 1),
        lambda x: 2**x, lambda _: 1, lambda x: x,
    ),
    remainder(
        "log1p", "log(1 + x) = x + x^2 P(x)", {"float": 7}, (-0.293, 0.4143),
        mp.log1p, lambda x: x, lambda x: x * x,
    ),
    relative("quick_log2", "log2(1 + x) / x", {"float": 6}, (-0.293, 0.4143), lambda x: mp.log(1 + x, 2) / x),
    relative("cbrt", "cbrt(x)", {"float": 4, "double": 4}, (0.35, 2.83), mp.cbrt),
    remainder(
        "atanh", "2 atanh(t) = 2 t + t^3 P(x), where x = t^2", {"float": 3, "double": 6}, (0, 0.02944),
        lambda x: 2 * mp.atanh(mp.sqrt(x)), lambda x: 2 * mp.sqrt(x), lambda x: x**1.5,
    ),
    remainder(
        "long_atanh", "2 atanh(t) = 2 t + 2/3 t^3 + t^5 P(x), where x = t^2", {"double": 6}, (0, 0.02944),
        lambda x: 2 * mp.atanh(mp.sqrt(x)), lambda x: 2 * mp.sqrt(x) + 2 * x**1.5 / 3, lambda x: x**2.5,
    ),
    odd("sin", {"float": 2, "double": 5}, 0.795, mp.sin),
    remainder(
        "cos", "cos(t) = 1 + x P(x), where x = t^2", {"float": 3, "double": 6}, (0, 0.795**2),
        lambda x: mp.cos(mp.sqrt(x)), lambda _: 1, lambda x: x,
    ),
    odd("quick_sin", {"float": 3}, 1.571, mp.sin),
    odd("asin", {"float": 4, "double": 11}, 0.5, mp.asin),
    odd("atan", {"float": 7, "double": 19}, 1, mp.atan),
    odd("sinh", {"float": 2, "double": 6}, 1, mp.sinh),
    relative(
        "erf", "with x = t^2, erf(t) / t", {"float": 5, "double": 11}, (0, 1),
        lambda x: mp.erf(mp.sqrt(x)) / mp.sqrt(x),
    ),
    Series(
        "erf_tail", "1 - erf(x) = 2^P(x)", {"float": 6}, (1, 4),
        lambda x: mp.log(mp.erfc(x), 2), lambda x: mp.erfc(x) * mp.ln2 / mp.erf(x) + 1e-3,
    ),
    relative(
        "erfc", "with x = (t - 3) / (t + 3), (1 + 2 t) exp(t^2) erfc(t)", {"float": 9, "double": 22}, (-1, 0.81),
        scaled_erfc,
    ),
    relative(
        "srgb", "the curved part of the sRGB transfer function", {"float": 7}, (0.04045, 1),
        lambda x: ((x + 0.055) / 1.055) ** 2.4,
    ),
    relative("lgamma", "lgamma(2 + x) / x", {"double": 18}, (-0.5, 0.5), lambda x: mp.loggamma(2 + x) / x),
    relative("stirling", "with x = 1 / t^2, t times the error of Stirling's formula", {"double": 4}, (0, 0.0065), stirling),
]  # fmt: skip


def remez(series: Series, degree: int) -> tuple[list[mpf], mpf]:
    """Returns the coefficients, highest first, and the error, by Remez's exchange on a Chebyshev grid."""
    low, high = series.interval
    grid = [low + (high - low) * (1 - mp.cospi((i + 0.5) / mpf(GRID))) / 2 for i in range(GRID)]
    points = [(x, series.target(x), abs(series.weight(x))) for x in grid]
    reference = [points[(2 * i + 1) * GRID // (2 * degree + 5)] for i in range(degree + 2)]
    for _ in range(30):
        rows = [[x**k for k in range(degree, -1, -1)] + [(-1) ** i / w] for i, (x, _, w) in enumerate(reference)]
        *coefficients, level = mp.lu_solve(mp.matrix(rows), [y for _, y, _ in reference])
        errors = [(w * (horner(coefficients, x) - y), (x, y, w)) for x, y, w in points]
        peaks = [max(run, key=lambda e: abs(e[0])) for _, run in groupby(errors, key=lambda e: e[0] > 0)]
        while len(peaks) > degree + 2:
            peaks.pop(0 if abs(peaks[0][0]) < abs(peaks[-1][0]) else -1)
        worst = max(abs(error) for error, _ in errors)
        if worst < 1.001 * abs(level):
            return coefficients, worst
        reference = [point for _, point in peaks]
    raise ArithmeticError(f"{series.name} does not converge")


def horner(coefficients: list[mpf], x: mpf) -> mpf:
    total = mpf(0)
    for coefficient in coefficients:
        total = total * x + coefficient
    return total


def rounded(value: mpf, kind: str) -> mpf:
    with mp.workprec(PRECISION[kind]):
        return +value


def literal(value: mpf, kind: str) -> str:
    digits, exponent = float(rounded(value, kind)).hex().split("p")
    return f"{digits.rstrip('0')}p{exponent}{'f' if kind == 'float' else ''}"


def constants() -> str:
    rows = [["T", *PRECISION]]
    for name, value, terms in CONSTANTS:
        rest = dict.fromkeys(PRECISION, +value)
        for suffix in ["", "_LO", "_LOWEST"][:terms]:
            cells = [literal(part, kind) for kind, part in rest.items()]
            rows.append([name + suffix, *(f"({cell})" if cell.startswith("-") else cell for cell in cells)])
            rest = {kind: part - rounded(part, kind) for kind, part in rest.items()}
    return "@columns\n" + "".join(f"    {name:14} | {single:18} | {double}\n" for name, single, double in rows)


def wrapped(text: str) -> str:
    return textwrap.fill(text, 120, initial_indent="    ", subsequent_indent="        ", break_on_hyphens=False)


def polynomials(series: Series) -> str:
    text = f"// On [{series.interval[0]:.4g}, {series.interval[1]:.4g}], {series.meaning}.\n"
    for kind, degree in series.degrees.items():
        coefficients, error = remez(series, degree)
        first, *rest = (literal(coefficient, kind) for coefficient in coefficients)
        body = wrapped(f"return {'mad(x, ' * degree}{first}{''.join(f', {c})' for c in rest)};")
        text += f"{kind} __{series.name}_series({kind} x) {{ // Relative error {float(error):.1e}.\n{body}\n}}\n"
    return text


def two_over_pi() -> str:
    with mp.workprec(1400):
        digits = [int(mp.ldexp(2 / mp.pi, 48 * (i + 1))) % 2**48 for i in range(27)]
    table = wrapped(f"constant double digits[] = {{{', '.join(f'0x{digit:012x}p0' for digit in digits)}}};")
    return f"// A digit of 2/pi in base 2^48.\ndouble __two_over_pi(int place) {{\n{table}\n    return digits[place];\n}}\n"


def main() -> None:
    parts = ["// Written by fit.py: change that, not this.\n", constants(), *map(polynomials, SERIES), two_over_pi()]
    (Path(__file__).parent / "library/maths/fitted.cl").write_text("\n".join(parts))


if __name__ == "__main__":
    main()
