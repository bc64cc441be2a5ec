"""`ravqbot report`"""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ravqbot.cli.dispatch import Result
from ravqbot.data.log import Log
from ravqbot.errors import RavqbotError, UsageError
from ravqbot.files import Destination, whole_file, write_whole
from ravqbot.progress import progress
from ravqbot.report.animation import write_gif
from ravqbot.report.comparison import SUMMARY, Summary, comparison_page
from ravqbot.report.page import run_page
from ravqbot.report.scores import SCORES, Scores
from ravqbot.report.sitting import load_chains, scene_of
from ravqbot.report.table import table_page
from ravqbot.report.verdict import judge

PAGE, ANIMATION = "report.html", "run.gif"
Saved = TypeVar("Saved", bound=BaseModel)


def run(source: Path, gif: bool, to: Destination) -> Result:
    summary, scores = (source if source.name == name else source / name for name in (SUMMARY, SCORES))
    has_logs = any(source.glob("*.rvlog"))
    if summary.exists():
        html = comparison_page(_load(Summary, summary, "a comparison's summary", "compare"))
    elif scores.exists() and not has_logs:
        html = table_page(_load(Scores, scores, "a replay's scores", "replay"))
    elif (source / "model.rvq").exists() and not has_logs:
        raise RavqbotError(f"{source} holds a model, but no log and no {SCORES}. Run `ravqbot replay` again.")
    else:
        return _report_logs(source, gif, to)
    if gif:
        raise UsageError(f"{source} has no one run to animate. Leave out --gif.")
    write_whole(page := to.folder("report", [PAGE]) / PAGE, html)
    return Result({"page": page}, [f"Wrote {page}."])


def _load(kind: type[Saved], path: Path, what: str, command: str) -> Saved:
    try:
        return kind.model_validate_json(path.read_bytes())
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "its text"
        raise RavqbotError(
            f"{path} is not {what} ({place}: {problem['msg']}). Run `ravqbot {command}` again."
        ) from None


def _report_logs(source: Path, gif: bool, to: Destination) -> Result:
    chains = load_chains(source)
    files = [*(f"report-{number}.html" for number in range(1, len(chains))), PAGE]
    names = [PAGE, *[ANIMATION] * gif]
    folder = to.folder("report", files + names)
    with progress("Rebuilding the model", sum(len(log) for chain in chains for log in chain)) as advance:
        scenes = [scene_of(chain, advance) for chain in chains]
    titles = [source.resolve().name + f": {_span(chain)}" * (len(chains) > 1) for chain in chains]
    pages = list(zip(files, titles, map(judge, scenes), strict=True))
    for scene, (file, title, verdict) in zip(scenes, pages, strict=True):
        write_whole(folder / file, run_page(scene, verdict, title, pages if len(pages) > 1 else ()))
    if gif:
        with whole_file(folder / ANIMATION) as stream:
            write_gif(scenes[-1], stream)

    reasons = [finding.text for finding in verdict.findings] + verdict.advice + verdict.unknowns
    lines = [f"{verdict.headline}.", *(f"  {line}" for line in reasons)]
    lines.append(f"Wrote {' and '.join(str(folder / name) for name in names)}.")
    lines += [f"An earlier model, in {folder / file}: {other.headline.lower()}." for file, _, other in pages[:-1]]
    values = {"page": folder / PAGE, "gif": folder / ANIMATION if gif else None, "verdict": verdict}
    return Result(values | {"earlier": [folder / file for file in files[:-1]]}, lines)


def _span(chain: list[Log]) -> str:
    return " to ".join(dict.fromkeys([chain[0].path.name, chain[-1].path.name]))
