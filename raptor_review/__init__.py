"""The web application. Importing this package starts nothing, so that commands without a database stay quick."""
