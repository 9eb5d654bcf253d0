"""Takes the manual's pictures of QGIS Desktop. Usage: screenshots.py FOLDER"""

import sys
import tempfile
from pathlib import Path

from PIL import Image
from programs import Profile
from qgis_support import ROOT, create

sys.path.append(str(ROOT / "tools"))
from terrain import terrain, with_spikes


def main(folder):
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        create(work / "dem.tif", terrain(1200))
        create(work / "lidar.tif", with_spikes(terrain(1200), 0.02))
        Profile(work / "profile").play(work, "screenshot_scenarios.pose")
        for picture in ("qgis", "panel"):
            image = Image.open(work / f"{picture}.png").convert("RGB")
            image.save(Path(folder, f"{picture}.jpg"), quality=85, subsampling=0)


if __name__ == "__main__":
    main(sys.argv[1])
