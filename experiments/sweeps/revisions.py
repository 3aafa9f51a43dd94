"""Keeps the cells of edited code apart from those of the code before, and loses neither."""

import dataclasses
import itertools
import logging
import re
from collections import defaultdict
from pathlib import Path

from experiments.sweeps import fingerprints, records
from experiments.sweeps.cells import Cell

logger = logging.getLogger(__name__)


def of_todays_code(cell: Cell, runs: Path) -> Cell:
    """The cell at the revision that computes what today's code does, which may be a new one."""
    now = fingerprints.of(cell.settings)
    with records.locked(runs):
        seen = _fingerprints_by_revision(cell, runs)
        agreeing = [
            revision
            for revision in sorted(seen)
            if all(fingerprints.agree(now, then) for then in seen[revision])
        ]
        unused = (revision for revision in itertools.count(1) if revision not in seen)
        cell = dataclasses.replace(cell, revision=next(itertools.chain(agreeing, unused)))
        trials = now["trials"]
        for then in seen.get(cell.revision, ()):
            trials = trials | then.get("trials", {})  # the first stay, so small edits add up
        first = seen[cell.revision][-1] if agreeing else now
        path = runs / "fingerprints" / f"{cell.id}.json"
        records.write(path, {"fingerprint": first | {"trials": trials}})
    if seen and not agreeing:
        logger.warning(
            "The code has changed what %s (seed %d) computes, so it trains afresh. "
            "Its earlier training is kept, and counts again if the edit is undone",
            *(cell.label, cell.settings.seed),
        )
    return cell


def _fingerprints_by_revision(cell: Cell, runs: Path) -> dict[int, list[records.Record]]:
    """Records count too, since they may have been copied here alone."""
    seen = defaultdict(list)
    for folder in ("records", "fingerprints"):
        for path in (runs / folder).glob(f"{cell.id}*.json"):
            if fingerprint := records.read(path).get("fingerprint"):
                revision = re.search(r"-r(\d+)", path.name)
                seen[int(revision[1]) if revision else 1].append(fingerprint)
    return dict(seen)
