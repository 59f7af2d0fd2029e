"""Prints a made-up access log. The same seed gives the same log."""

import random
import sys

dice = random.Random(sys.argv[1] if len(sys.argv) > 1 else "1")
for minute in range(1440):
    path = dice.choice(["/", "/cart", "/login", f"/item/{dice.randrange(500)}"])
    status = dice.choices([200, 302, 404, 500], weights=[80, 10, 8, 2])[0]
    print(f'192.0.2.{dice.randrange(255)} [{minute // 60:02}:{minute % 60:02}] "GET {path}" {status}')
    if minute % 500 == 0:
        print("-- log rotated --")
