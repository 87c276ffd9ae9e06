"""The ways in. The upload page, the API, the watched folder and the mailbox all call `intake.take_in`."""
