from toolrosella.adapters.scripts.guessing import guess
from toolrosella.evidence.model import Environment, Sample
from toolrosella.evidence.schedule import Plan
from toolrosella.toolkit.hints import Hints
from toolrosella.toolkit.model import Origin, Step

LIBRARY = """
    def read_counts(path):
        return [line.split(",") for line in open(path)]

    def richness(counts):
        return len(counts)

    def smooth(signal, window, passes=1):
        return signal.reshape(-1, window).mean(axis=1)

    def report(out_file):
        open(out_file, "w").write("done")

    def delete_all(path):
        open(path, "w")

    def apply(callback):
        return callback(1)

    class Plot:
        def __init__(self, side):
            self.side = side

        def area(self):
            return self.side**2

    def _usage():
        counts = read_counts(name)
        signal = richness(signal)
        smooth(signal, 4)
"""


def guesses(found, samples=()):
    plan = Plan(found.report, Environment(workers={}), found.survey, Hints(), [], 1)
    made = guess(found.context, plan, list(samples))
    assert all(each.origin.kind == "rule" and each.expected is None for each in made)
    return {each.target: each.steps for each in reversed(made)}


def test_inputs_come_from_data_files_call_sites_and_other_functions(study):
    first = guesses(study({"eco.py": LIBRARY, "data/counts.csv": "a,1", "requirements.txt": ""}))
    assert first["eco.read_counts"] == [Step(tool="eco.read_counts", args={"path": "data/counts.csv"})]
    maker, user = first["eco.richness"]
    assert (maker.tool, user.args) == ("eco.read_counts", {"counts": {"$step": maker.name}})
    assert len(first["eco.smooth"]) == 1
    assert set(first["eco.smooth"][0].args) == {"signal", "window"}
    assert first["eco.smooth"][0].args["window"] == 4
    assert first["eco.report"][0].args == {"out_file": "output.txt"}
    assert [step.tool for step in first["eco.Plot.area"]] == ["eco.Plot", "eco.Plot.area"]
    assert not {"eco.delete_all", "eco.apply"} & set(first)


def test_a_body_shows_which_lists_must_become_arrays(study):
    assert study({"eco.py": LIBRARY}).parameters("eco.smooth")["signal"].takes[0] == "array"


def test_what_evidence_calls_is_not_guessed_but_lends_its_inputs(study):
    steps = [Step(tool="eco.Plot", args={"side": 12})]
    first = guesses(
        study({"eco.py": LIBRARY}), [Sample(target="eco.Plot", origin=Origin(kind="test", file=""), steps=steps)]
    )
    assert "eco.Plot" not in first
    assert first["eco.Plot.area"][0].args == {"side": 12}
