import sys

from raptor_review.cli import main

sys.exit(main())
