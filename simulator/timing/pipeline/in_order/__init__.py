"""The in-order pipeline: front end, scoreboard, issue, load and store, retire."""
