"""Perovskites: which tin-lead absorber has the highest efficiency limit?

The paper mines the literature, simulates devices and makes one in a laboratory. In their place stand generated notes,
whose band gaps follow known curves with noise, and the Shockley-Queisser limit, which no real cell reaches. Ionic
radii come with SMACT, and the solar spectrum with sqlimit. The ranking follows from the generated gaps, so it is no
finding about materials, and says nothing of stability.
"""

import itertools
import math
import random
import re
from collections import defaultdict
from typing import Any

import charts
from study import Kit, Study, main, table

# For (A, X): the gap in eV with lead alone, with tin alone, and the bowing between them.
CURVES = {("Cs", "I"): (1.73, 1.30, 0.60), ("Rb", "I"): (1.95, 1.55, 0.50), ("Cs", "Br"): (2.35, 1.80, 0.40)}
SENTENCES = (
    "A film of {formula} had a band gap of {gap:.2f} eV.",
    "For {formula}, annealed at 100 C for 10 min, the absorption edge lay at {gap:.2f} eV.",
    "The next sample was {formula} ({gap:.2f} eV).",
)
MENTION = re.compile(r"\b((?:[A-Z][a-z]?[\d.]*){2,}3)\b.*?(\d\.\d+) eV")
A_IONS, HALIDES = {"Na": 1, "K": 1, "Rb": 1, "Cs": 1, "Ba": 2}, ("I", "Br")
TOLERATED = (0.85, 1.0)

Family = tuple[str, str]


def true_gap(family: Family, tin: float) -> float:
    with_lead, with_tin, bowing = CURVES[family]
    return with_lead * (1 - tin) + with_tin * tin - bowing * tin * (1 - tin)


def formula_of(family: Family, tin: float) -> str:
    metals = {0: "Pb", 1: "Sn"}.get(tin, f"Sn{tin:g}Pb{1 - tin:g}")
    return f"{family[0]}{metals}{family[1]}3"


def write_notes(study: Study) -> str:
    chance, lines = random.Random(1), ["Generated notes. Nothing here was measured."]
    for family, tin in itertools.product(CURVES, (0, 0.25, 0.5, 0.75, 1)):
        gap = true_gap(family, tin) + chance.gauss(0, 0.01)
        lines.append(chance.choice(SENTENCES).format(formula=formula_of(family, tin), gap=gap))
    (study.folder / "notes.txt").write_text(text := "\n".join(lines) + "\n")
    return text


def read_notes(study: Study, smact: Kit, notes: str) -> dict[Family, list[tuple[float, float]]]:
    reported = defaultdict(list)
    for formula, gap in MENTION.findall(notes):
        amounts = smact.value("smact.utils.composition.parse_formula", formula=formula)
        (cation,), (halide,) = (amounts.keys() & set(ions) for ions in (A_IONS, HALIDES))
        reported[cation, halide].append((amounts.get("Sn", 0), float(gap)))
    study.section(
        "Which compositions does the text report?",
        f"A pattern finds {sum(map(len, reported.values()))} formulas with a band gap, and SMACT parses them. "
        f"They fall into {len(reported)} families.",
        charts.scatter(
            "The gaps in the generated notes.",
            "share of tin",
            "band gap, eV",
            {f"{a}(Sn,Pb){x}3": points for (a, x), points in reported.items()},
            lines=True,
        ),
    )
    return reported


def ionic_radii(smact: Kit) -> dict[str, float]:
    """Shannon's table has no tin(II), so that one is from SMACT's machine-learnt extension."""
    sites = {a: (charge, 12) for a, charge in A_IONS.items()} | dict.fromkeys(HALIDES, (-1, 6))
    radii = {}
    for symbol, (charge, neighbours) in (sites | {"Pb": (2, 6), "Sn": (2, 6)}).items():
        source = "extended" if symbol == "Sn" else "shannon"
        ion = smact.handle(
            "smact.Species", symbol=symbol, oxidation=charge, coordination=neighbours, radii_source=source
        )
        radii[symbol] = smact.read(ion, "ionic_radius")
    return radii


def screen(study: Study, smact: Kit) -> list[tuple[Family, float, float]]:
    """Returns the family, the share of tin and the tolerance factor of each candidate that passes."""
    radii, candidates = ionic_radii(smact), list(itertools.product(A_IONS, HALIDES, range(1, 10)))
    neutral, passed = [], []
    for a, x, tenths in candidates:
        amounts = [[10], [tenths], [10 - tenths], [30]]
        # SMACT takes only ratios in their lowest terms.
        amounts = [[n // math.gcd(10, tenths)] for (n,) in amounts]
        if smact.value("smact.neutral_ratios", oxidations=[A_IONS[a], 2, 2, -1], stoichs=amounts):
            neutral.append(((a, x), tenths / 10))
    for (a, x), tin in neutral:
        metal = tin * radii["Sn"] + (1 - tin) * radii["Pb"]
        tolerance = (radii[a] + radii[x]) / (math.sqrt(2) * (metal + radii[x]))
        if TOLERATED[0] <= tolerance <= TOLERATED[1]:
            passed.append(((a, x), tin, tolerance))
    counts = {"generated": len(candidates), "charge-neutral": len(neutral), "tolerated": len(passed)}
    study.section(
        "Which candidates are plausible?",
        f"With A from {', '.join(A_IONS)}, X from {', '.join(HALIDES)} and 10% to 90% tin there are {len(candidates)} "
        f"candidates. SMACT finds {len(neutral)} charge-neutral. Of those, {len(passed)} have a Goldschmidt tolerance "
        f"factor from {TOLERATED[0]} to {TOLERATED[1]}, which this script computes from SMACT's radii.",
        charts.bars("The candidates left after each filter.", "candidates", counts),
    )
    return passed


def work(study: Study) -> dict[str, Any]:
    smact, solar = study.toolkit("pypi:smact==4.0.2"), study.toolkit("pypi:sqlimit==0.0.1.post1")
    reported, passed = read_notes(study, smact, write_notes(study)), screen(study, smact)
    fits = {}
    for family, points in reported.items():
        tins, gaps = zip(*points, strict=True)
        fits[family] = smact.handle("numpy.polyfit", x=tins, y=gaps, deg=2)
    cell, ranked = solar.handle("sqlimit.SQlim"), []
    for family, tin, tolerance in (each for each in passed if each[0] in fits):
        gap = smact.value("numpy.polyval", p=fits[family], x=tin)
        limit = solar.value("sqlimit.SQlim.get_paras", self=cell, Eg=gap, toPrint=False)["PCE"]
        estimates = {"tolerance": tolerance, "gap": gap, "true_gap": true_gap(family, tin), "limit": limit}
        ranked.append({"formula": formula_of(family, tin)} | estimates)
    ranked.sort(key=lambda each: -each["limit"])
    best, error = ranked[0], max(abs(each["gap"] - each["true_gap"]) for each in ranked)
    close = sum(best["limit"] - each["limit"] < 0.5 for each in ranked[1:])
    study.section(
        "Which has the highest limit?",
        f"A parabola through each family's gaps gives estimates for {len(ranked)} candidates, at most {error:.3f} eV "
        f"from the generating curves. The other {len(passed) - len(ranked)} have no family in the notes, and are not "
        f"ranked. {best['formula']} comes first, with {best['gap']:.2f} eV and a limit of {best['limit']:.1f}%. "
        f"{close} more are within half a point of it.",
        table(
            ["Candidate", "Tolerance factor", "Gap, eV", "Generating gap, eV", "Limit, %"],
            [list(each.values()) for each in ranked[:8]],
        ),
        charts.scatter(
            "The Shockley-Queisser limit of each ranked candidate.",
            "estimated band gap, eV",
            "efficiency limit, %",
            {"others": [(x["gap"], x["limit"]) for x in ranked[1:]], best["formula"]: [(best["gap"], best["limit"])]},
        ),
    )
    return {"passed": len(passed), "ranking": ranked}


if __name__ == "__main__":
    main("perovskites", __doc__, work, ["notes.txt"])
