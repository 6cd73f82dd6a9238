"""The experiment's results as files and as text."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from cabwatch.evaluation.autoencoder.rates import MEASURES
from cabwatch.files import atomic
from cabwatch.outputs.pages import write_page

FORMAT_VERSION = 1


def save_results(results: dict[str, Any], folder: Path) -> None:
    with atomic(folder / "results.json") as partial:
        partial.write_text(json.dumps({"format_version": FORMAT_VERSION, **results}, indent=2, default=str))
    for name in ("rates", "clahe"):
        with atomic(folder / f"{name}.csv") as partial:
            pl.DataFrame(results[name]).write_csv(partial)
    write_page(
        folder / "report.html", "evaluation/autoencoder/report.html", tables=tables(results), **results
    )


def tables(results: dict[str, Any]) -> dict[str, list[list[str]]]:
    """By title: a row of headings, then the cells."""
    splits = [{**split, "people": len(split["people"])} for split in results["splits"]]
    rates = ["normal_rate", "anomaly_rate", *MEASURES, "normal_clips", "anomalous_clips"]
    clahe = [{**row, "limit": f"{row['limit']:g}" if row["limit"] else "off"} for row in results["clahe"]]
    return {
        "Splits": _table(splits, list(splits[0])),
        "Test clips by confidence rate": _table(results["rates"], rates),
        "CLAHE, at rates 1/2 and 1/2": _table(clahe, ["limit", "grid", "auc"]),
    }


def _table(rows: list[dict[str, Any]], columns: Sequence[str]) -> list[list[str]]:
    def cell(value: object) -> str:
        return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)

    headings = [name.replace("_", " ").capitalize().replace("Auc", "AUC") for name in columns]
    return [headings, *([cell(row[name]) for name in columns] for row in rows)]
