from functools import cache

import pytest
from playwright.sync_api import sync_playwright

from tests.report.browsers import Tab
from tests.report.gallery import result_of


@pytest.fixture(scope="package")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="package", params=["chromium", "firefox"])
def tab(request, playwright):
    opened = Tab(playwright, request.param)
    yield opened
    opened.page.close()


@pytest.fixture(scope="package")
def page_of(tmp_path_factory):
    """The file of one of the gallery's pages."""
    folder = tmp_path_factory.mktemp("pages")

    @cache
    def saved(name):
        result_of(name).save(path := folder / f"{name}.html")
        return path

    return saved
