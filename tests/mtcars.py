"""The one real table that the project ships."""

from pathlib import Path

import pandas as pd

MTCARS = Path(__file__).parents[1] / "configs" / "mtcars.csv"
CARS = pd.read_csv(MTCARS)
