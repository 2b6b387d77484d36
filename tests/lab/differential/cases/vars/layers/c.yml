second: 2
last: c
