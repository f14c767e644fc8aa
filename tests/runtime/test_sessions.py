"""Every success in a random session equals what one plain Python process gives."""

import pytest
from support.oracle import RIGHT, Trial, install_laboratory

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize(("seed", "grant"), [(1, "--read"), (2, "--write")])
async def test_every_success_equals_the_plain_process(workspace, tmp_path, seed, grant):
    install_laboratory(workspace.store)
    async with workspace.stdio(grant, workspace.data, name="laboratory") as client:
        trial = Trial(client, workspace.data, tmp_path / "twin", seed, trouble=0.06)
        await trial.run(600)
    assert trial.faults == []
    assert trial.outcomes[RIGHT] > 400
    assert trial.outcomes["StateLost"]
    assert {"cancel", "crash", "kill"} <= trial.troubles.keys()
