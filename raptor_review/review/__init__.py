"""The clinician's pages: the queue and the review screen."""
