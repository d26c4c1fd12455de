"""A user's estimator that notes each fit and can be held up. Tests put it beside a config."""

import os
import signal
import sys
import time
import zlib
from pathlib import Path

from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC


class Tripwire(LogisticRegression):
    """With a number in the file `hold`, it waits once that many fits have been noted."""

    def __init__(self, folder="."):
        super().__init__()
        self.folder = folder

    def fit(self, X, y):
        fits, hold = Path(self.folder, "fits"), Path(self.folder, "hold")
        with fits.open("a") as file:
            print(os.getpid(), zlib.crc32(X.tobytes()), file=file)
        while len(fits.read_text().splitlines()) >= int(hold.read_text()):
            Path(self.folder, "held").write_text(str(os.getpid()))
            time.sleep(0.02)
        return super().fit(X, y)


class Endless(SVC):
    """It stays in compiled code, where Python does not get to handle signals."""

    def fit(self, X, y):
        Path("held").touch()
        return SVC(kernel="poly", degree=9, gamma=50, C=1e12, tol=1e-300).fit(X[:, :2], y)


class Noisy(LogisticRegression):
    def fit(self, X, y):
        print("chatter from Python")
        os.write(1, b"chatter from C\n")
        return super().fit(X, y)


class Broken(LogisticRegression):
    def fit(self, X, y):
        raise ValueError("cannot fit")


class Shy(LogisticRegression):
    """It cannot predict a row that lies far from those it was trained on."""

    def predict(self, X):
        if abs(X).max() > 20:
            raise ValueError("too far out")
        return super().predict(X)


class Quits(LogisticRegression):
    def fit(self, X, y):
        sys.exit(0)


class Crashes(LogisticRegression):
    def fit(self, X, y):
        os.kill(os.getpid(), signal.SIGSEGV)


class Vanishes(LogisticRegression):
    def fit(self, X, y):
        os._exit(0)
