import sys

from eigencurve.cli import main

sys.exit(main())
