"""A methods section for the stored results. Each sentence is included only if the results have what it describes."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from simatlas_dashboard.formatting import TASK_LABELS, format_count, format_language, format_list
from simatlas_dashboard.methods_document import Citation, Paragraph, Segment
from simatlas_dashboard.results_reader import ResultsReader, Row
from simatlas_db.public import REDACTED_VALUE
from simatlas_db.queries import analyses
from simatlas_db.queries.datasets import get_environments, get_exclusions, get_problems, get_rater_groups
from simatlas_db.queries.methods import get_estimated_covariates, get_interval_sources

_METRIC_NAMES = {"spearman": "Spearman’s ρ", "pearson": "Pearson’s r", "accuracy": "accuracy"}
_REPORTED_SETTINGS = ("checkpoint", "revision", "templates", "units", "pooling", "layer", "layers", "shots", "prompt")
_REPORTED_LIBRARIES = ("simatlas", "python", "numpy", "scipy", "torch", "transformers")
_COVARIATE_DESCRIPTIONS = {
    "frequency": ("log word frequency", "Speer (2022)"),
    "length": ("word length", ""),
    "concreteness": ("concreteness", "Brysbaert, Warriner & Kuperman (2014)"),
    "senses": ("the log number of senses", "Fellbaum (1998)"),
}
_WORDNET_CITATIONS = {"en": "Fellbaum (1998)", "ro": "Tufiș, Barbu Mititelu, Ștefănescu & Ion (2013)"}


def build_methods(reader: ResultsReader) -> list[Paragraph]:
    """Return one paragraph each on the data, the models, the statistics and the software."""
    builders = (_describe_datasets, _describe_models, _describe_statistics, _describe_software)
    return [paragraph for build_paragraph in builders if (paragraph := list(build_paragraph(reader)))]


def _join_names(names: Iterable[str]) -> str:
    names = list(dict.fromkeys(names))
    return format_list(names, len(names))


def _describe_datasets(reader: ResultsReader) -> Iterator[Segment]:
    for name, dataset in reader.datasets.items():
        groups = {row["raters"]: row["description"] for row in reader.fetch_rows(get_rater_groups(name))}
        yield f" We used {dataset['title']}"
        yield Citation(dataset["citation"], dataset["bibtex"])
        yield f": {format_count(dataset['n_items'], 'item')} of {format_language(dataset['language'])} "
        yield TASK_LABELS[dataset["task"]]
        exclusions, raters = reader.fetch_rows(get_exclusions(name)), dataset["raters"]
        for row in exclusions.filter_rows(lambda row: row["n_raters"]):
            raters = raters.removesuffix(f"-{row['name']}")  # the group before the exclusion
        if description := groups.get(raters):
            yield f" (judgments: {description.rstrip('.')})"
        yield "."
        if dataset["question"]:
            yield f" Participants were asked, in short: “{dataset['question']}”"
        for row in exclusions:
            counts = [format_count(row[f"n_{noun}s"], noun) for noun in ("item", "rater") if row[f"n_{noun}s"]]
            if counts:
                yield f" We excluded {_join_names(counts)} ({row['reason'].rstrip('.')})"
                yield f", which left those {dataset['n_items']:,} items." if row["n_items"] else "."
        if groups or dataset["response_type"] == "choice":
            within = f", averaged over the categories of {dataset['within_grouping']}"
            yield f" Models were ranked by {_METRIC_NAMES[dataset['metric']]}"
            yield within * bool(dataset["within_grouping"]) + "."


def _describe_models(reader: ResultsReader) -> Iterator[Segment]:
    if not reader.models:
        return
    environments = [(row["models"], json.loads(row["environment"])) for row in reader.fetch_rows(get_environments())]
    groups: dict[tuple[Citation, str], list[str]] = defaultdict(list)
    for name, model in reader.models.items():
        own_environments = [environment for names, environment in environments if name in names]
        groups[Citation(model["citation"], model["bibtex"]), _describe_settings(model, own_environments)].append(name)
    yield f"We evaluated {format_count(len(reader.models), 'model')}: "
    for index, ((citation, settings), names) in enumerate(groups.items()):
        yield from ("; " * bool(index) + _join_names(names), citation, f" ({settings})" * bool(settings))
    yield ". An item that a model could not score was omitted from that model’s results."
    if problems := reader.fetch_column(get_problems(), "name"):
        yield f" The results for {_join_names(problems)} are incomplete."


def _describe_settings(model: Row, environments: list[dict[str, Any]]) -> str:
    """A recorded prompt or template is the one that the model received, so it replaces the setting."""
    provenance = json.loads(model["provenance"])
    settings = {key: provenance.get(key) for key in _REPORTED_SETTINGS}
    for key, recorded_key in {"prompt": "prompt", "templates": "template", "precision": "precision"}.items():
        settings[key] = [one[recorded_key] for one in environments if recorded_key in one] or settings.get(key)
    parts = ["scores imported from their authors"] * model["published"] + ["control"] * (model["kind"] == "control")
    parts += [model["caveat"]] * bool(model["caveat"] and not model["trained_on"])
    parts += [f"trained on {model['trained_on']}"] * bool(model["trained_on"])
    if isinstance(nested := provenance.get("input"), dict):
        settings["input"] = [nested.get(key) for key in ("checkpoint", "revision")]
    for key, setting in settings.items():
        values = [one for one in (setting if isinstance(setting, list) else [setting]) if one is not None]
        texts = [f"“{one}”" if key in ("prompt", "templates") else str(one) for one in values if one != REDACTED_VALUE]
        if texts:
            parts.append(f"{key} {_join_names(texts)}")
    return ", ".join(parts)


def _describe_statistics(reader: ResultsReader) -> Iterator[Segment]:
    if not (sources := reader.fetch_rows(get_interval_sources())):
        return
    yield "The 95% confidence intervals come from a jackknife that allows for items that share a stimulus."
    if any(reader.datasets[name]["metric"] == "accuracy" for row in sources for name in row["datasets"]):
        yield " That of an accuracy is Wilson’s score interval, at the jackknife’s effective sample size."
    for row in sources:
        titles = _join_names(reader.datasets[name]["title"] for name in row["datasets"])
        yield f" On {titles} they cover the sampling of {row['interval_covers']}."
    layered_datasets = {name for model in reader.models.values() if model["layered"] for name in model["datasets"]}
    if layered_datasets:
        seeds = sorted(str(json.loads(reader.datasets[name]["analysis"])["seed"]) for name in layered_datasets)
        yield f" A model’s layer was chosen in bootstrap resamples of the stimuli (seed {_join_names(seeds)}), and "
        yield "evaluated on the items that each resample left out."
    yield " Models were compared on the items that both scored. Adjusted p values use Holm’s method"
    yield from (Citation("Holm (1979)"), ".")
    yield from _describe_planned_comparisons(reader)
    if any(reader.fetch_column(analyses.get_explained_variance(), "value")):
        yield " A model’s share of the explainable variance is its squared correlation divided by the reliability of "
        yield "the mean rating."
    partitions = reader.fetch_rows(analyses.get_variance_partition()).filter_rows(lambda row: not row["missing"])
    if partitions:
        yield " Commonality analysis split the explained variance into unique and shared parts."
    if reader.fetch_rows(analyses.get_corrected_language_effects()):
        yield " Language effects were also corrected for attenuation, with each rater group’s reliability."
    yield from _describe_covariates(reader)


def _describe_planned_comparisons(reader: ResultsReader) -> Iterator[Segment]:
    if not (rows := reader.fetch_rows(analyses.get_planned_comparisons())):
        return
    comparisons = (
        f"{row['model_a']} with {row['model_b']} on {reader.datasets[row['dataset']]['title']}"
        + (f" (equivalence margin ±{row['margin']:g})" if row["margin"] else "")
        for row in rows
    )
    yield f" The planned comparisons, corrected among themselves, were of {_join_names(comparisons)}."
    if any(rows.get_column("margin")):
        yield from (" Equivalence was tested by two one-sided tests", Citation("Schuirmann (1987)"), ".")


def _describe_covariates(reader: ResultsReader) -> Iterator[Segment]:
    citations: dict[str, list[str]] = defaultdict(list)
    for row in reader.fetch_rows(get_estimated_covariates()):
        name = row["covariate"]
        description, citation = _COVARIATE_DESCRIPTIONS[name] if row["is_built_in"] else (name, "")
        if row["is_built_in"] and name == "senses":
            citation = _WORDNET_CITATIONS.get(row["language"], "Bond & Foster (2013)")
        citations[description].append(citation)
    if citations:
        yield " Each model’s error on an item was regressed on these standardised covariates, one at a time: "
        for index, (description, texts) in enumerate(citations.items()):
            yield from (", " * bool(index) + description, Citation("".join(texts)))
        yield "."


def _describe_software(reader: ResultsReader) -> Iterator[Segment]:
    environments = list(map(json.loads, reader.fetch_column(get_environments(), "environment")))
    versions = [
        f"{library} {'/'.join(sorted(found))}"
        for library in _REPORTED_LIBRARIES
        if (found := {environment[library] for environment in environments if library in environment})
    ]
    if versions:
        yield f"The scores were computed in an environment with {_join_names(versions)}."
