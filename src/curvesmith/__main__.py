"""`python -m curvesmith`."""

import sys

from curvesmith.cli import main

sys.exit(main())
