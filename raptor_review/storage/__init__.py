"""Where documents, page images, exports and trained models are kept: on disk, or in an S3 bucket.

Both overwrite: names are hashes or ids, so one that is taken holds an earlier try at the same file.
Both raise FileNotFoundError for a file that is not there, and another OSError when they cannot be used.
"""
