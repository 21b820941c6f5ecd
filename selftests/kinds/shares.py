# SPDX-License-Identifier: GPL-2.0-only
def work():
    total = 0
    for i in range(3000):
        total += i


def sixty():
    for _ in range(6):
        work()


def thirty():
    for _ in range(3):
        work()


def ten():
    work()


def driver():
    for _ in range(60):
        sixty()
        thirty()
        ten()


driver()
