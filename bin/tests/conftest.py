# SPDX-License-Identifier: MIT
"""Fixtures that several files share."""
import os
import shutil

import pytest

from mesa_sched.system import packages


@pytest.fixture(scope='module')
def browser():
    packages.require('browser')
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which('chromium')
    for flag in ('headless', 'disable-gpu', 'disable-quic', 'no-first-run', 'disable-background-networking',
                 'disable-component-update', 'disable-sync', 'disable-dev-shm-usage', 'window-size=1300,900',
                 *['no-sandbox'] * (os.geteuid() == 0)):
        options.add_argument(f'--{flag}')
    options.set_capability('goog:loggingPrefs', {'browser': 'ALL'})
    with webdriver.Chrome(service=Service(shutil.which('chromedriver')), options=options) as driver:
        yield driver


def resize(browser, width, height):
    """The page learns of a new size a little after the driver has answered."""
    from selenium.webdriver.support.wait import WebDriverWait

    browser.set_window_size(width, height)
    WebDriverWait(browser, 60).until(lambda _: browser.execute_script('return innerWidth') == width)
