"""Names in C for the raw columns and their categories."""

from voronet.core.inputs import InputStage
from voronet.export.c.listing import commented, string
from voronet.support.text import as_identifier, distinct_names

_LONGEST_NAME = 22  # two of them and the prefix are within the 63 characters that C99 tells apart


def enums(prefix: str, stage: InputStage) -> str:
    """An enum for the places in a row, and one for each column of text."""
    names = _identifiers(stage.column_names)
    cells = (
        f"Each value of a row is a number, a category, {prefix}_UNKNOWN for any other text, or NAN "
        "for a missing cell."
    )
    found = [f"{commented(cells)}\n#define {prefix}_UNKNOWN (-1)"]
    found.append(_enum("The places in a row.", f"{prefix}_COLUMN", names, stage.column_names))
    taken: list[str] = []
    for column, categories in stage.vocabularies.items():
        wanted = [f"{names[column]}_{name}" for name in _identifiers(categories)]
        members = distinct_names(wanted, taken)
        taken += members
        title = f"The categories of {prefix}_COLUMN_{names[column]}."
        found.append(_enum(title, f"{prefix}_CATEGORY", members, categories))
    return "\n\n".join(found)


def _identifiers(texts: tuple[str, ...]) -> tuple[str, ...]:
    names = (as_identifier(text)[:_LONGEST_NAME].rstrip("_") for text in texts)
    return distinct_names([name or str(place) for place, name in enumerate(names)])


def _enum(title: str, start: str, names: tuple[str, ...], texts: tuple[str, ...]) -> str:
    # Without a star, no text can end a comment or begin one.
    shown = (string(text.replace("\0", " ")).replace("*", r"\052") for text in texts)
    lines = (f"    {start}_{name}, /* {text} */" for name, text in zip(names, shown, strict=True))
    return "\n".join([f"/* {title} */", "enum {", *lines, "};"])
