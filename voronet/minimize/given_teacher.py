"""A user's classifier or function as the teacher, in place of the model's own answers."""

from typing import Any

import numpy as np

from voronet.core import frames
from voronet.core.inputs import InputStage
from voronet.core.labels import find_classes
from voronet.core.precision import NO_CLASS
from voronet.core.synthetic import NumberFeature, number_features, range_snap
from voronet.core.teachers import GivenTeacher, ask
from voronet.minimize.options import MinimizeOptions
from voronet.minimize.teacher import Teacher, as_labelled_rows


def given_teacher(
    own: Teacher, stage: InputStage | None, X: Any, y: Any, options: MinimizeOptions
) -> Teacher:
    """`options.teacher` as a function of the features that `own` takes.

    `X` and the validation rows are raw. Nothing that answers as the model does is kept, so its
    exact network cannot stand in for a student.
    """
    if stage is not None and stage.normalisations:
        raise ValueError(
            "this model normalises its rows, so synthetic ones cannot be taken back to raw columns "
            "for a teacher; use voronet.fit(X, y, teacher=...)"
        )
    rows = as_labelled_rows(X if stage is None else stage.transform(X), y, own, own.embedding).rows
    given = GivenTeacher(options.teacher, X, own.classes)
    codes = find_classes(given.classes, own.classes)
    if strangers := given.classes[codes == NO_CLASS].tolist():
        raise ValueError(f"the teacher's class {strangers[0]!r} is not one of the model's classes")
    oracle = given.oracle(rows, np.arange(len(rows)), _numbers(own, stage, X))
    within_range = range_snap(rows)
    answers = None
    if options.validation is not None:
        held, labels = options.validation
        features = held if stage is None else stage.transform(held)
        count = len(as_labelled_rows(features, labels, own).rows)
        answers = codes[given.classify(held, np.arange(count))]
    return Teacher(
        lambda rows: codes[ask(oracle, rows, given.classes).argmax(axis=1)],
        own.classes,
        own.n_features,
        own.feature_names,
        own.dtype,
        own.embedding,
        snap=lambda synthetic, real: own.snap(within_range(synthetic, real), real),
        is_given=True,
        validation_answers=answers,
    )


def _numbers(own: Teacher, stage: InputStage | None, X: Any) -> dict[int, NumberFeature]:
    """The features that are numbers, by their columns' places in `X`."""
    if stage is None:
        names = own.feature_names
        numbers = {column: NumberFeature(column) for column in range(own.n_features)}
    else:
        names = stage.names
        numbers = number_features(stage)
    present = frames.column_names(X)
    if names is None or present is None:
        return numbers
    return {present.index(names[column]): number for column, number in numbers.items()}
