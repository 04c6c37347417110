import stat
from datetime import datetime, timedelta, timezone

import pytest
from PIL import Image

from facesieve import FacesieveError
from facesieve.store import snapshots


def keep(folder, age, visit=1, person=None):
    time = datetime.now(timezone(timedelta(hours=-7))) - age
    status = "member" if person else "stranger"
    path = snapshots.path_for(folder, time, visit)
    snapshot = snapshots.Snapshot(path, time, "front door", status, person)
    snapshots.save(snapshot, Image.new("RGB", (8, 8)))
    return snapshot


def test_snapshots_are_private_and_listed_newest_first(tmp_path):
    folder = tmp_path / "visits"
    assert snapshots.recent(folder) == []
    snapshots.prepare(folder)
    old, new, older = (keep(folder, timedelta(hours=n), person="Zoë\n") for n in (2, 1, 3))
    assert snapshots.recent(folder) == [new, old, older]
    assert snapshots.recent(folder, limit=1) == [new]
    assert [stat.S_IMODE(path.stat().st_mode) for path in (folder, new.path)] == [0o700, 0o600]


def test_only_a_whole_snapshot_in_the_folder_is_found(tmp_path):
    snapshots.prepare(folder := tmp_path / "visits")
    good, damaged = (keep(folder, timedelta(0), visit) for visit in (1, 2))
    outside = keep(tmp_path, timedelta(0))
    damaged.path.write_text("damaged")
    assert snapshots.recent(folder) == [snapshots.find(folder, good.path.name)] == [good]
    assert snapshots.find(folder, f"../{outside.path.name}") is None


def test_old_and_surplus_snapshots_go_and_other_files_stay(tmp_path, monkeypatch):
    (own := tmp_path / "20010101.jpg").touch()
    kept = [keep(tmp_path, timedelta(days=days)).path for days in (0, 1, 29, 31)]
    snapshots.prune(tmp_path)
    assert set(tmp_path.iterdir()) == {own, *kept[:3]}
    monkeypatch.setattr(snapshots, "MAX_COUNT", 2)
    snapshots.prune(tmp_path)
    assert set(tmp_path.iterdir()) == {own, *kept[:2]}


def test_a_file_is_no_folder_for_snapshots(tmp_path):
    (path := tmp_path / "visits").touch()
    with pytest.raises(FacesieveError, match="Cannot keep snapshots"):
        snapshots.prepare(path)
