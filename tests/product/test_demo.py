import re


def test_the_demo(downloads, run, tmp_path):
    said = run("demo", "--out", tmp_path).stdout
    rank1, named, misnamed, strangers_named = map(float, re.findall(r"([\d.]+)%", said))
    assert rank1 > 95
    assert named > 80
    assert misnamed + strangers_named < 4
    assert (tmp_path / "selected.png").read_bytes().startswith(b"\x89PNG")
    assert "Where identity lies" in (tmp_path / "report.html").read_text(encoding="utf-8")

    model = tmp_path / "orl.sieve"
    *lines, stranger = run("identify", model, tmp_path / "try", "--json").lines
    assert stranger["status"] == "unknown"
    assert [line["closest"] for line in lines] == ["s1", "s2", "s3", "s4"]
    assert sum(line["person"] is not None for line in lines) >= 3
    run("rename", model, "s1", "mine")
    assert "would be lost" in run("demo", "--out", tmp_path, status=2).stderr
