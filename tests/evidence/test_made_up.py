from support.programs import write

from toolrosella.evidence.made_up.files import InputFiles
from toolrosella.evidence.made_up.values import numbers
from toolrosella.repository.files import RepositoryFiles


def inputs_of(tmp_path, *names):
    return InputFiles(RepositoryFiles(write(tmp_path / "source", dict.fromkeys(names, "1\n"))), tmp_path / "files")


def test_the_repositorys_files_stand_in_before_a_specimen(tmp_path):
    *own, specimen = inputs_of(tmp_path, "a.fasta", "b.fa", "c.csv").stand_ins("reads.fa")
    assert sorted(own) == ["a.fasta", "b.fa"]
    assert (tmp_path / "files" / specimen).read_text().startswith(">seq1 made-up")


def test_code_gets_the_format_that_it_reads_and_one_of_each_family(tmp_path):
    inputs = inputs_of(tmp_path, "notes.txt", "run_1.npy", "run_2.npy", "photo.png", "requirements.txt")
    first, second = inputs.read_by("np.load(path)")
    assert first.startswith("run_") and second == "notes.txt"


def test_a_name_chooses_the_first_number():
    assert [numbers(name, is_whole=False)[0] for name in ("minDepth", "max_depth", "rate")] == [0, 10, 0.5]
    assert numbers("rate", is_whole=True)[0] == 1
