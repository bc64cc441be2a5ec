"""`ravqbot predict`"""

import csv
import sys
from pathlib import Path

import numpy as np

from ravqbot.cli.dispatch import Result
from ravqbot.data.export import as_text
from ravqbot.learner import load_model
from ravqbot.offline.lessons import TableChoice, table_readings
from ravqbot.offline.train import predict
from ravqbot.progress import progress


def run(path: Path, source: Path, table: TableChoice, as_json: bool) -> Result | None:
    model = load_model(path)
    model.imitator(path)
    meaning, readings = model.info.outputs, table_readings(model.info, source, table)
    with progress("Predicting", len(readings)) as advance:
        values = meaning.decode(predict(model, readings, advance))
    if as_json:
        return Result({"predictions": np.array(meaning.names)[values] if meaning.kind == "labels" else values})
    if meaning.kind == "labels":
        rows = [[as_text(name)] for name in meaning.names]
        csv.writer(sys.stdout, lineterminator="\n").writerows(rows[index] for index in values.tolist())
    else:
        np.savetxt(sys.stdout, values, fmt="%.8g" if meaning.fitted else "%.6g", delimiter=",")
    return None
