"""The out-of-order pipeline: front end, dispatch, rename, issue, load and store, retire."""
