# SPDX-License-Identifier: MIT
"""The manual's links, and the paths that it names."""
import re

from mesa_sched.base import paths

PAGES = [*paths.ROOT.glob('*.md'), *paths.ROOT.glob('docs/*.md')]


def anchors(page):
    return {re.sub(r'[^\w -]', '', title).lower().replace(' ', '-')
            for title in re.findall(r'^#+ (.*)', page.read_text(), re.M)}


def test_every_link_leads_to_a_page_and_a_heading():
    links = [(page, page.parent / name if name else page, anchor) for page in PAGES
             for name, anchor in re.findall(r'\]\((?!https?:)([^)#]*)#?([^)]*)\)', page.read_text())]
    assert len(links) > 50
    assert [(page.name, target.name, anchor) for page, target, anchor in links
            if not target.exists() or (anchor and anchor not in anchors(target))] == []


def test_every_path_in_the_command_or_the_tools_exists():
    named = {name for page in PAGES for name in re.findall(r'`((?:bin|src/tools)/[\w/.-]+)`', page.read_text())}
    assert named and [name for name in named if not (paths.ROOT / name).exists()] == []
