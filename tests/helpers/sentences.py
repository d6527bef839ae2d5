"""The English in the source that a page can show, by the catalogue that has to translate it."""

import ast
import re
from pathlib import Path

from babel.messages.extract import extract_from_dir

import leafstation
from leafstation.records.reasons import Reason

SOURCE = Path(leafstation.__file__).parent
SLEEP_HELPER = Path(__file__).parents[2] / "deploy/sleep-helper.sh"
SPEAKING_OF_FAULTS = """
    aligning/*.py cameras/*.py doctor/damaged_files.py doctor/examination.py doctor/power.py equipment/sleep_helper.py
    measuring/shape_checks.py measuring/surface_looks.py pages/editor/*.py pages/station.py publishing/probe.py
    settings/calibration.py settings/changing.py settings/config_file.py settings/site_files.py
    station/health/*.py station/power/*.py station/remote/duplicate_id.py publishing/unserved_topics.py
    station/remote/valves.py storage/disk_space.py storage/shared_store.py storage/store.py verdicts/readiness.py
    weather/**/*.py
""".split()  # noqa: SIM905
NO_SENTENCE = (" ", "import ", "SELECT", "INSERT", "\\b", "^", "enero")
"""How code, queries and patterns begin."""
NOT_FOR_READERS = {
    "say",
    "translatable",
    "info",
    "warning",
    "error",
    "exception",
    "execute",
    "echo",
    "notify",
    "compile",
}


def of_pages():
    sources = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
    found = extract_from_dir(SOURCE, sources, keywords={"say": None, "translatable": None})
    of_reasons = {text for reason in Reason for text in (reason.words, reason.advice, reason.part) if text}
    return {message for _, _, message, _, _ in found} | of_reasons


def of_scripts():
    return {text for path in SOURCE.rglob("*.js") for text in re.findall(r'translate\("([^"]+)"', path.read_text())}


def of_faults():
    """Every run of three words or more, in the modules whose messages reach a page."""
    paths = [path for pattern in SPEAKING_OF_FAULTS for path in SOURCE.glob(pattern)]
    texts = {text for text in _patterns_in(paths) if not text.startswith(NO_SENTENCE)}
    return {text for text in texts if re.search(r"[a-z]{2,}[,;]? [a-z{}]+[,;]? [a-z{]", text)}


def anywhere():
    of_the_sleep_helper = re.findall(r'answer "(?:wait: )?([^"]+)"', SLEEP_HELPER.read_text())
    return _patterns_in(SOURCE.rglob("*.py")) | set(of_the_sleep_helper)


def _patterns_in(paths):
    return {text for path in paths for text in _patterns_under(ast.parse(path.read_text()))}


def _patterns_under(node):
    """Each string, with {} for what an f-string fills in. Docstrings, logs and translated texts are left out."""
    if isinstance(node, ast.JoinedStr):
        yield "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value
    elif not _is_for_programmers(node):
        for child in ast.iter_child_nodes(node):
            yield from _patterns_under(child)


def _is_for_programmers(node):
    if isinstance(node, ast.Call):
        return getattr(node.func, "attr", getattr(node.func, "id", "")) in NOT_FOR_READERS
    return isinstance(node, ast.Assert) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
