"""Species: which orchid is this sequence from?

The paper searches remote databases. In their place stand the 94 ribosomal ITS sequences of slipper orchids, from
GenBank, that Biopython ships for its tutorial. The query is generated: 500 bases of one of them, with 2% of the bases
changed and 0.5% dropped. So the right answer is known, and is in the reference set; a species outside it would still
get a best match.
"""

import random
from typing import Any

import charts
from study import Kit, Study, main, table

SHIPPED = "authors:Doc/examples/ls_orchid.fasta"
WORD = 11


def read_references(bio: Kit) -> list[dict[str, str]]:
    count = bio.value(
        "Bio.SeqIO.convert", in_file=SHIPPED, in_format="fasta", out_file="references.fasta", out_format="fasta"
    )
    records = bio.handle("Bio.SeqIO.parse", handle="references.fasta", format="fasta")
    references = []
    for number in range(count):
        identifier, species, *_ = bio.read(records, f"[{number}].description").split()
        bases = bio.value("operate", op="str", args=[bio.part(records, f"[{number}].seq")])
        references.append({"species": species, "accession": identifier.split("|")[3], "bases": bases})
    return references


def write_query(study: Study, references: list[dict[str, str]]) -> dict[str, str]:
    """Returns the reference that it was made from."""
    chance = random.Random(1)
    origin = chance.choice([each for each in references if len(each["bases"]) >= 600])
    kept = [base for base in origin["bases"][50:550] if chance.random() > 0.005]
    bases = [chance.choice("ACGT".replace(base, "")) if chance.random() < 0.02 else base for base in kept]
    (study.folder / "query.fasta").write_text(f">query generated\n{''.join(bases)}\n")
    return origin


def examine(study: Study, bio: Kit, query: str) -> dict[str, Any]:
    length = bio.value("operate", op="len", args=[query])
    counts = {base: bio.value("Bio.Seq.Seq.count", self=query, sub=base) for base in "ACGT"}
    others, gc = length - sum(counts.values()), bio.value("Bio.SeqUtils.gc_fraction", seq=query)
    study.section(
        "Is the sequence valid, and what is it made of?",
        f"The file holds one FASTA record of {length} letters, of which {others} are not A, C, G or T. "
        f"Its GC content is {gc:.1%}.",
        charts.bars("The query's composition.", "bases", counts),
    )
    return {"length": length, "other_letters": others, "gc": gc}


def compare(bio: Kit, text: Kit, query: str, references: list[dict[str, str]]) -> list[dict[str, Any]]:
    """Both scores are shares of what the query scores against itself. They come from different packages."""
    bases = bio.value("operate", op="str", args=[query])
    aligner = bio.handle("Bio.Align.PairwiseAligner", scoring="blastn", mode="local")
    words = text.handle("textdistance.Overlap", qval=WORD, as_set=True, external=False)
    perfect = bio.value("Bio.Align.PairwiseAligner.score", self=aligner, seqA=bases, seqB=bases)
    matches = []
    for each in references:
        aligned = bio.value("Bio.Align.PairwiseAligner.score", self=aligner, seqA=each["bases"], seqB=bases) / perfect
        shared = text.value("textdistance.Overlap.similarity", self=words, sequences=[each["bases"], bases])
        scores = {"alignment": aligned, "words": shared, "mean": (aligned + shared) / 2}
        matches.append({"species": each["species"], "accession": each["accession"]} | scores)
    return sorted(matches, key=lambda match: -match["mean"])


def rank(study: Study, matches: list[dict[str, Any]], origin: dict[str, str]) -> dict[str, Any]:
    first, second = matches[:2]
    leaders = {line: max(matches, key=lambda match: match[line])["species"] for line in ("alignment", "words")}
    points = {"others": matches[1:], first["species"]: [first]}
    study.section(
        "Which species is it?",
        f"Local alignment puts {leaders['alignment']} first, and shared words of {WORD} bases put {leaders['words']} "
        f"first. By their mean, {first['species']} leads {second['species']} by {first['mean'] - second['mean']:.3f}. "
        f"The query was made from {origin['species']} ({origin['accession']}).",
        table(["Species", "Accession", "Alignment", "Shared words", "Mean"], [list(x.values()) for x in matches[:8]]),
        charts.scatter(
            f"The two lines of evidence for all {len(matches)} references. Both come from the same sequences.",
            "alignment score, as a share of a perfect one",
            "shared words",
            {name: [(x["alignment"], x["words"]) for x in group] for name, group in points.items()},
        ),
    )
    return {"ranking": matches, "leaders": leaders, "made_from": origin["species"]}


def work(study: Study) -> dict[str, Any]:
    bio, text = study.toolkit("pypi:biopython==1.88"), study.toolkit("pypi:textdistance==4.6.3")
    references = read_references(bio)
    origin = write_query(study, references)
    query = bio.part(bio.handle("Bio.SeqIO.read", handle="query.fasta", format="fasta"), "seq")
    return examine(study, bio, query) | rank(study, compare(bio, text, query, references), origin)


if __name__ == "__main__":
    main("species", __doc__, work, ["query.fasta", "references.fasta"])
