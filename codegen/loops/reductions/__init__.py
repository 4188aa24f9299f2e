"""`sum`, `max` and `softmax`, each in one loop nest with the elementwise operations before and after it."""
