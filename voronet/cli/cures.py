"""The library's messages name its parameters. Here they become the command line's options."""

import re

_PHRASES = {
    "keep_classes=False": "--no-keep-classes",
    "condense=False": "--no-condense",
    "compile or convert it": "compile it",
    "name the column in categorical or ignore": "name the column with --categorical or --ignore",
    "name it in include": "name it with --use",
    "outputs=['probabilities'] (--outputs probabilities)": "--outputs probabilities",
    "outputs=['class_distances'] (--outputs class_distances)": "--outputs class_distances",
    "voronet.LVQ": "--prototypes",
}
_PARAMETERS = ("max_bytes", "max_distance", "n_neighbors", "outlier_label", "reject_rate")

# Quoted text is the user's, and stays.
_PATTERN = re.compile(
    rf"""(?<!\w)'[^']*'|({"|".join(map(re.escape, _PHRASES))})|(?<![\w/.-])"""
    rf"""({"|".join(_PARAMETERS)})(?![\w/-]|\.\w)(=?)"""
)


def as_options(message: str) -> str:
    """
    >>> as_options("column 'max_bytes': max_bytes=9 is too small")
    "column 'max_bytes': --max-bytes 9 is too small"
    """

    def replaced(match: re.Match[str]) -> str:
        phrase, parameter, equals = match.groups()
        if parameter:
            return "--" + parameter.replace("_", "-") + (" " if equals else "")
        return _PHRASES[phrase] if phrase else match[0]

    return _PATTERN.sub(replaced, message)
