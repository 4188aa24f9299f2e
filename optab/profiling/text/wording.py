"""Figures as a sentence gives them."""


def counted(number: float, noun: str) -> str:
    """Such as "1 cycle", "2.5 cycles" or "1,200 cycles"."""
    text = rounded(number)
    return f"{text} {noun}{'s' * (text != '1')}"


def rounded(number: float) -> str:
    if number >= 100:
        return f"{number:,.0f}"
    return f"{number:.1f}".removesuffix(".0") if number >= 1 else f"{number:.2g}"


def percent(part: float, whole: float) -> str:
    return f"{part / whole:.0%}" if part >= whole / 100 or not part else "under 1%"
