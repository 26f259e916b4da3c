"""A result for each kind of page, made hard to lay out. Each module's `PAGES` makes some."""

from functools import cache

from tests.report.gallery import amounts, classes, monitoring, verbs

PAGES = classes.PAGES | amounts.PAGES | monitoring.PAGES | verbs.PAGES


@cache
def result_of(name):
    return PAGES[name]()
