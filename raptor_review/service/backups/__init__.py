"""A backup is a folder: the database at one moment, the files that it names, the keys and the checkpoints."""
