"""Select the penalty and the shares of relation-best on the development task.

python -m benchmarks.select_ridge
"""

import itertools

import pandas as pd

from benchmarks.select_task import DevelopmentTask, load_development_norms
from simatlas import catalogue
from simatlas.core.runtime import Runtime
from simatlas.models.relations.entries import RidgeSettings
from simatlas.models.relations.prompted import PromptedEncoder
from simatlas.models.relations.ridge import RelationRidge
from simatlas.models.relations.semeval import read_norms

PENALTIES = (0.5, 2, 8)
SHARES = ((0.7, 0.3, 0.001), (0.65, 0, 0.35), (0.45, 0.2, 0.35), (0.2, 0.1, 0.7), (0, 0, 1))


def search_settings() -> pd.DataFrame:
    """Evaluate each setting on known and on new relations, since a dataset may use relations outside SemEval.

    For new relations, it is trained on every second relation of each type and scored on the others.
    """
    norms, entry = load_development_norms(), catalogue.create_model_entry("relation-best")
    encoder = PromptedEncoder(entry, Runtime(), read_norms())
    alternate_relations = norms.relations.relation[norms.relations.groupby("type").cumcount() % 2 == 0]
    is_held_out = norms.examples.relation.isin(alternate_relations)
    splits = {"known": (norms, norms), "new": (norms.select_examples(~is_held_out), norms.select_examples(is_held_out))}
    rows = []
    for split_name, (training_norms, test_norms) in splits.items():
        task = DevelopmentTask(test_norms)
        training_states, test_states = (
            encoder.state_cache.get_states(split.pairs).values for split in (training_norms, test_norms)
        )
        for penalty, shares in itertools.product(PENALTIES, SHARES):
            ridge = RelationRidge(
                training_norms, training_states, RidgeSettings(penalty=penalty, shares=shares), entry.folds
            )
            scores = task.evaluate_vectors(ridge.compute_vectors(ridge.fit_parameters(), test_norms.pairs, test_states))
            rows.append({"relations": split_name, "penalty": penalty, "shares": shares, **scores})
    return pd.DataFrame(rows).pivot(index=["penalty", "shares"], columns="relations")


if __name__ == "__main__":
    table = search_settings()
    table["mean", ""] = table.mean(axis=1)
    print(table.sort_values(("mean", ""), ascending=False).round(3).to_string())
