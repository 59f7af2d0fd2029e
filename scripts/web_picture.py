"""Takes docs/web.png: the Review page after a real `demo --web` run. It needs `chromium` on the PATH."""

import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

command = [sys.executable, "-u", "-m", "forge_supervisor", "demo", "--web"]
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo, sync_playwright() as playwright:
    try:
        address = next(found[1] for line in demo.stdout if (found := re.match(r"Now open (\S+)", line)))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 1140}, device_scale_factor=1.25)
        page.goto(address)
        page.get_by_role("link", name="Review", exact=True).click()
        page.get_by_role("link", name="4.1.2").click()
        page.wait_for_load_state()
        page.mouse.move(0, 0)
        page.screenshot(path=Path(__file__).parents[1] / "docs/web.png")
    finally:
        demo.send_signal(signal.SIGINT)
        demo.communicate()
