"""Runs optab as on a machine whose locale knows only ASCII."""

import os
import subprocess
import sys


def in_an_ascii_locale(*arguments, output):
    """`output` is the encoding of the standard streams."""
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": output}
    # Without `site`, which in this locale cannot read an editable install's path if that has an accent.
    command = [sys.executable, "-S", "-m", "optab", *arguments]
    environment = os.environ | locale | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.run(command, env=environment, capture_output=True)
