"""`python -m grader`, which is the same as the command."""

import sys

from grader.cli import main

sys.exit(main())
