#!/usr/bin/env python3
import sys

from raptor_review.cli import main

if __name__ == "__main__":
    sys.exit(main())
