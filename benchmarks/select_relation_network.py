"""`python -m benchmarks.select_relation_network`: relation-best's instruction-tuned network against its base model.

To halve the time, the development task is restricted to every second relation of each type.
"""

import numpy as np
import pandas as pd

from benchmarks.select_task import DevelopmentTask, load_development_norms
from simatlas import catalogue
from simatlas.core.runtime import Runtime
from simatlas.inference.loading import load_network
from simatlas.models.relations.prompted import PromptedEncoder, extract_prompted_states
from simatlas.models.relations.ridge import RelationRidge
from simatlas.models.relations.semeval import read_norms


def compare_networks() -> pd.DataFrame:
    """Return the development scores of each network's states, and of both concatenated."""
    norms, entry = load_development_norms(), catalogue.create_model_entry("relation-best")
    norms = norms.drop_relations(list(norms.relations.relation[norms.relations.groupby("type").cumcount() % 2 == 1]))
    base_checkpoint = catalogue.create_model_entry("smollm2-1.7b-zero-shot").get_checkpoint()
    states = {
        "instruction-tuned": PromptedEncoder(entry, Runtime(), read_norms()).state_cache.get_states(norms.pairs).values,
        "base": extract_prompted_states(entry, load_network(base_checkpoint, Runtime(), head=True), norms.pairs).values,
    }
    states["both"] = np.concatenate(list(states.values()), axis=1)
    task, scores = DevelopmentTask(norms), {}
    for name, values in states.items():
        ridge = RelationRidge(norms, values, entry.training, entry.folds)
        scores[name] = task.evaluate_vectors(ridge.compute_vectors(ridge.fit_parameters(), norms.pairs, values))
    print(f"{len(norms.pairs)} examples of {len(norms.relations)} relations")
    return pd.DataFrame(scores).T


if __name__ == "__main__":
    print(compare_networks().round(3).to_string())
