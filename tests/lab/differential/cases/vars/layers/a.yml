first: 1
last: a
