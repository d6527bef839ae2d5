import csv
import io

from pytest import approx

from helpers.stations import write_config


def test_export_keeps_names_as_text(tmp_path, leafstation):
    config = write_config(tmp_path, regions=[{"name": '=1,"x"', "polygon": [[0, 0], [639, 0], [639, 479], [0, 479]]}])
    assert "nothing is stored yet" in leafstation.error("export", "--config", config)
    leafstation.ok("run", "--config", config, "--once")
    (row,) = csv.DictReader(io.StringIO(leafstation.ok("export", "--config", config)))
    assert (row["region"], row["simulated"], row["ig"]) == ('\'=1,"x"', "true", "")
    assert float(row["cwsi"]) == approx(0.35, abs=0.08)
    (day,) = csv.DictReader(io.StringIO(leafstation.ok("export", "--config", config, "--daily")))
    assert day["cwsi"] == row["cwsi"]
