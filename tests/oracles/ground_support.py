"""Grids on the ground, and heights to put on them."""

import numpy as np
from oracle_support import write

UTM = "EPSG:32632"
WGS84 = "EPSG:4326"
NORTH_UP = (500000, 10, 0, 5200000, 0, -10)


def write_dem(path, heights, transform=NORTH_UP, crs=UTM, **more):
    """NaN stands for a void."""
    return write(path, heights, crs=crs, transform=transform, **more)


def offsets(shape, transform=NORTH_UP):
    """Each cell's distances east and north of the middle cell, in the grid's unit."""
    rows, columns = np.indices(shape) - np.array(shape)[:, None, None] // 2
    _, east_across, east_down, _, north_across, north_down = transform
    return columns * east_across + rows * east_down, columns * north_across + rows * north_down


def hills():
    """Rough enough to hold every landform. The peers' stored values are of these heights."""
    y, x = np.mgrid[:90, :120]
    relief = 500 + 30 * np.sin(x / 9) * np.cos(y / 7) + 12 * np.sin((x + 2 * y) / 5)
    return (relief + (3 * x * x + 7 * y + x * y) % 11 / 8).astype(np.float32)


def with_voids(heights):
    """Two lone cells, a block, and a notch in the edge."""
    holed = heights.copy()
    holed[5, 7] = holed[-3, -3] = holed[9:13, 20:27] = holed[:2, 12:16] = np.nan
    return holed


def cell_metres(transform, rows, radius=6378137, flattening=1 / 298.257223563):
    """The width and height of each row's cells on a grid in degrees, by default on WGS 84."""
    latitude = np.radians(transform[3] + (np.arange(rows) + 0.5) * transform[5])
    eccentricity_squared = flattening * (2 - flattening)
    shrink = 1 - eccentricity_squared * np.sin(latitude) ** 2
    parallel = radius * np.cos(latitude) / np.sqrt(shrink)
    meridian = radius * (1 - eccentricity_squared) / shrink**1.5
    return parallel * np.radians(transform[1]), meridian * np.radians(abs(transform[5]))


def slope_of(east, north):
    """In degrees, of a surface with these rises to the east and the north."""
    return np.degrees(np.arctan(np.hypot(east, north)))


def aspect_of(east, north):
    return np.degrees(np.arctan2(-east, -north)) % 360


def turn_between(first, second):
    """The smaller angle between two bearings."""
    return np.abs((first - second + 180) % 360 - 180)
