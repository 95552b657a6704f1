"""Rules and ensembles: from what models propose to final spans. Imports no torch."""

from postprocess.applying import apply_rules
from postprocess.ensembles import COMBINATIONS, average, default_combination, merge, unite, vote
from postprocess.gazetteer import gazetteer_distribution, out_of_fold_distributions
from postprocess.knowledge import Knowledge, learn
from postprocess.prediction import Prediction, check_min_score
from postprocess.rule import ModelKind, Rule, RuleSpec
from postprocess.rule_list import (
    check_rules,
    divide_rules,
    needs_gazetteer,
    needs_tuning,
    parse_rules,
)
from postprocess.tuning import tune_t, tune_threshold

__all__ = [
    "COMBINATIONS",
    "Knowledge",
    "ModelKind",
    "Prediction",
    "Rule",
    "RuleSpec",
    "apply_rules",
    "average",
    "check_min_score",
    "check_rules",
    "default_combination",
    "divide_rules",
    "gazetteer_distribution",
    "learn",
    "merge",
    "needs_gazetteer",
    "needs_tuning",
    "out_of_fold_distributions",
    "parse_rules",
    "tune_t",
    "tune_threshold",
    "unite",
    "vote",
]
