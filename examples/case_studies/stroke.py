"""Stroke: structure, prediction and causes.

The paper analyses clinical records. In their place stands a generated cohort of 5,000 people, whose risk follows a
logistic model with known effects. So this shows whether the tools recover those effects, and nothing about stroke.
Marriage goes with age but has no effect of its own, and living in a town has neither.
"""

import csv
import math
import random
from pathlib import Path
from statistics import fmean
from typing import Any

import charts
from study import Kit, Study, main, table

PEOPLE, MAPPED = 5000, 600
# The change in the log odds of a stroke for each unit.
EFFECTS = {
    "age": 0.05, "glucose": 0.01, "bmi": 0.02, "male": 0.3, "hypertension": 0.9, "heart_disease": 0.8, "smoker": 0.6,
    "married": 0.0, "urban": 0.0,
}  # fmt: skip
EXPOSURES = ("hypertension", "heart_disease", "smoker", "married", "urban")
FEATURES = list(EFFECTS)


def logistic(x: float) -> float:
    return 1 / (1 + math.exp(-x))


def risk(person: dict[str, float]) -> float:
    return logistic(-7.3 + sum(effect * person[name] for name, effect in EFFECTS.items()))


def generate_person(chance: random.Random) -> dict[str, float]:
    age, male = chance.randint(30, 85), int(chance.random() < 0.5)
    odds = {"hypertension": -3.5 + 0.04 * age, "heart_disease": -4 + 0.035 * age, "married": -2.5 + 0.05 * age}
    odds |= {"smoker": -1.5 + 0.6 * male, "urban": 0}
    person = {"age": age, "male": male, "glucose": round(chance.gauss(85 + 0.4 * age, 20))}
    person |= {"bmi": round(chance.gauss(27, 4), 1)} | {x: int(chance.random() < logistic(odds[x])) for x in odds}
    return person | {"stroke": int(chance.random() < risk(person))}


def write_cohort(path: Path) -> list[dict[str, float]]:
    """The file lacks one BMI in 25, as real records would."""
    chance = random.Random(1)
    people = [generate_person(chance) for _ in range(PEOPLE)]
    with path.open("w", newline="") as file:
        rows = csv.DictWriter(file, [*FEATURES, "stroke"])
        rows.writeheader()
        rows.writerows(person | {"bmi": ""} if chance.random() < 0.04 else person for person in people)
    return people


def column(names: str | list[str]) -> dict[str, Any]:
    return {"$kind": "array", "value": "cohort.csv", "column": names}


def explore(study: Study, learn: Kit, filled: str, strokes: list[float]) -> dict[str, Any]:
    scaled = learn.handle("sklearn.preprocessing.scale", X=filled)
    pca = learn.handle("sklearn.decomposition.PCA", n_components=2)
    components = learn.read(learn.handle("sklearn.decomposition.PCA.fit_transform", self=pca, X=scaled), f"[:{MAPPED}]")
    explained = sum(learn.read(pca, "explained_variance_ratio_"))
    some, labels = learn.part(scaled, f"[:{MAPPED}]"), strokes[:MAPPED]
    embedded = learn.handle("sklearn.manifold.TSNE.fit_transform", self={"random_state": 0}, X=some)
    silhouette = learn.value("sklearn.metrics.silhouette_score", X=embedded, labels=labels)

    def by_outcome(points: list[list[float]]) -> dict[str, list[list[float]]]:
        pairs = list(zip(points, labels, strict=True))
        return {name: [point for point, had in pairs if had == n] for n, name in enumerate(("no stroke", "stroke"))}

    study.section(
        "What structure do the records have?",
        f"{sum(strokes)} of {PEOPLE} people had a stroke. Missing values were filled with the median, and all columns "
        f"scaled. Two principal components hold {explained:.0%} of the variance. In the t-SNE map the two outcomes "
        f"have a silhouette of {silhouette:.2f}, where 1 means separate clusters and 0 none.",
        charts.scatter(f"PCA, the first {MAPPED} people.", "component 1", "component 2", by_outcome(components)),
        charts.scatter("t-SNE of the same people.", "dimension 1", "dimension 2", by_outcome(learn.read(embedded))),
    )
    return {"explained_variance": explained, "silhouette": silhouette}


def predict(study: Study, learn: Kit, people: list[dict[str, float]]) -> dict[str, Any]:
    arrays = [column(FEATURES), column("stroke")]
    split = learn.handle("sklearn.model_selection.train_test_split", arrays=arrays, test_size=0.3, shuffle=False)
    train_x, test_x, train_y, test_y = (learn.part(split, f"[{n}]") for n in range(4))
    models = {
        "logistic regression": learn.handle("sklearn.linear_model.LogisticRegression"),
        "random forest": learn.handle("sklearn.ensemble.RandomForestClassifier", min_samples_leaf=20, random_state=0),
    }
    scores = {}
    for name, model in models.items():
        # In a pipeline, the median and the scale come from the training rows alone.
        imputer = learn.handle("sklearn.impute.SimpleImputer", strategy="median")
        steps = [imputer, learn.handle("sklearn.preprocessing.StandardScaler"), model]
        models[name] = pipeline = learn.handle("sklearn.pipeline.make_pipeline", steps=steps)
        learn.value("sklearn.pipeline.Pipeline.fit", self=pipeline, X=train_x, y=train_y)
        chances = learn.part(learn.handle("sklearn.pipeline.Pipeline.predict_proba", self=pipeline, X=test_x), "[:, 1]")
        scores[name] = learn.value("sklearn.metrics.roc_auc_score", y_true=test_y, y_score=chances)
    true_risks = [risk(person) for person in people[-len(learn.read(test_y)) :]]
    ceiling = learn.value("sklearn.metrics.roc_auc_score", y_true=test_y, y_score=true_risks)
    best = max(scores, key=scores.__getitem__)
    terms = {"X": test_x, "y": test_y, "scoring": "roc_auc", "n_repeats": 10, "random_state": 0}
    shuffled = learn.handle("sklearn.inspection.permutation_importance", estimator=models[best], **terms)
    pairs = zip(FEATURES, learn.read(shuffled, "['importances_mean']"), strict=True)
    importance = dict(sorted(pairs, key=lambda pair: -pair[1]))
    study.section(
        "How well can a stroke be predicted, and from what?",
        f"On the 30% that were held out, {best} does best. It leans most on {', '.join(list(importance)[:3])}.",
        table(["Model", "Area under the ROC curve"], [*scores.items(), ("the true risks", ceiling)]),
        charts.bars(f"Permutation importance for {best}.", "loss of area when the column is shuffled", importance),
    )
    return {"auc": scores, "auc_of_true_risks": ceiling, "importance": importance}


def explain(study: Study, causal: Kit, filled: list[list[float]], people: list[dict[str, float]]) -> dict[str, Any]:
    effects = {}
    for name in EXPOSURES:
        at = FEATURES.index(name)
        others = {"$kind": "array", "value": [row[:at] + row[at + 1 :] for row in filled]}
        model = causal.handle("causalinference.CausalModel", Y=column("stroke"), D=column(name), X=others)
        causal.value("causalinference.CausalModel.est_via_ols", self=model)
        estimate, error = (causal.read(model, f"estimates['ols']['{key}']") for key in ("ate", "ate_se"))
        effects[name] = {
            "raw": causal.read(model, "summary_stats['rdiff']"),
            "estimate": estimate,
            "low": estimate - 1.96 * error,
            "high": estimate + 1.96 * error,
            "true": fmean(risk(person | {name: 1}) - risk(person | {name: 0}) for person in people),
        }
    covered = sum(each["low"] <= each["true"] <= each["high"] for each in effects.values())
    clear = [name for name, each in effects.items() if not each["low"] <= 0 <= each["high"]]
    study.section(
        "Which factors cause it?",
        "Each effect is the average change in the probability of a stroke, adjusted by regression for all other "
        f"columns. The 95% interval excludes zero for {', '.join(clear) or 'none'}. It holds the true effect for "
        f"{covered} of {len(effects)} factors.",
        table(
            ["Factor", "Raw difference", "Adjusted", "Low", "High", "True"],
            [(name, *each.values()) for name, each in effects.items()],
        ),
        charts.intervals(
            "95% intervals. The dots are the true effects.",
            "change in probability",
            {name: (each["low"], each["high"], each["true"]) for name, each in effects.items()},
        ),
    )
    return {"effects": effects}


def work(study: Study) -> dict[str, Any]:
    learn, causal = study.toolkit("pypi:scikit-learn==1.9.1"), study.toolkit("pypi:causalinference==0.1.3.post1")
    people = write_cohort(study.folder / "cohort.csv")
    imputer = learn.handle("sklearn.impute.SimpleImputer", strategy="median")
    filled = learn.handle("sklearn.impute.SimpleImputer.fit_transform", self=imputer, X=column(FEATURES))
    findings = explore(study, learn, filled, [person["stroke"] for person in people])
    return findings | predict(study, learn, people) | explain(study, causal, learn.read(filled), people)


if __name__ == "__main__":
    main("stroke", __doc__, work, ["cohort.csv"])
