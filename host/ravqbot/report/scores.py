"""What `replay` leaves beside its model, for the report."""

from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, model_validator

from ravqbot.learner.model import Outputs
from ravqbot.offline.lessons import Lesson

SCORES = "scores.json"
MAX_POINTS, LEAST_ROWS_IN_POINT = 30, 20
MAX_PAIRS = 2000


class Scores(BaseModel):
    title: str
    kind: Literal["command", "labels", "numbers"]
    inputs: list[str]
    outputs: list[str] = Field(min_length=1)
    rows: int
    curve: list[FiniteFloat] = []  # the score on each stretch of the lesson, each row before it was taught
    scored_on: str = ""
    score: FiniteFloat | None = None
    confusion: list[list[NonNegativeInt]] = []  # a row for each true label, and a column for each answer
    pairs: list[list[tuple[FiniteFloat, FiniteFloat]]] = []  # for each output, some targets with their answers

    @model_validator(mode="after")
    def _agree(self) -> Self:
        sizes = {len(self.confusion), len(self.pairs)} - {0} | set(map(len, self.confusion))
        if sizes - {len(self.outputs)} or not all(self.pairs):
            raise ValueError("its tables do not fit its outputs")
        return self

    @classmethod
    def of(cls, title: str, lesson: Lesson, outputs: np.ndarray | None) -> Self:
        """`outputs` are from before each row was taught. A board gives none."""
        meaning, rows = lesson.info.outputs, len(lesson.targets)
        points = 0 if outputs is None else min(MAX_POINTS, rows // LEAST_ROWS_IN_POINT)
        curve = []
        if outputs is not None and points > 1:
            pieces = zip(np.array_split(lesson.targets, points), np.array_split(outputs, points), strict=True)
            curve = [meaning.score(*piece) for piece in pieces]
        return cls(
            title=title, kind=meaning.kind, inputs=lesson.info.sensors, outputs=meaning.names, rows=rows, curve=curve
        )

    def add_test(self, meaning: Outputs, targets: np.ndarray, outputs: np.ndarray, scored_on: str) -> None:
        truth, guesses = meaning.decode(targets), meaning.decode(outputs)
        self.scored_on, self.score = scored_on, meaning.score(targets, outputs)
        if meaning.kind == "labels":
            counts = np.zeros((len(meaning.names),) * 2, int)
            np.add.at(counts, (truth, guesses), 1)
            self.confusion = counts.tolist()
        else:
            kept = slice(None, None, 1 + len(truth) // MAX_PAIRS)
            columns = zip(truth[kept].T.tolist(), guesses[kept].T.tolist(), strict=True)
            self.pairs = [list(zip(*column, strict=True)) for column in columns]
