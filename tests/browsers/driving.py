"""Firefox and WebKit through Selenium. Playwright drives only its own patched builds of them."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from selenium.webdriver.webkitgtk.service import Service as WebKitService

from tests.clients.isolate import is_isolated
from tests.support.waiting import PATIENCE

WATCH = """
window.faults = [];
addEventListener("error", (event) => faults.push(event.message));
addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
addEventListener("securitypolicyviolation", (event) => faults.push(`${event.violatedDirective} ${event.blockedURI}`));
"""


def start(name, home):
    """A driver is named by its path, so Selenium Manager, which downloads drivers, never runs."""
    assert is_isolated(), "Run these with scripts/dev.py browsers."
    kept = {name: os.environ[name] for name in ("PATH", "DISPLAY", "XAUTHORITY")}
    env = kept | {"HOME": str(home), "LANG": "C.UTF-8", "WEBKIT_DISABLE_COMPOSITING_MODE": "1"}
    if name == "firefox":
        options = webdriver.FirefoxOptions()
        options.binary_location = shutil.which("firefox-esr")
        options.add_argument("-headless")
        service = webdriver.FirefoxService(os.environ["ASKD_TEST_GECKODRIVER"], env=env)
        return webdriver.Firefox(options, service)
    return webdriver.WebKitGTK(service=WebKitService(shutil.which("WebKitWebDriver"), env=env))


class Page:
    def __init__(self, driver, name):
        self.driver, self.name = driver, name

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)
        self.script(WATCH)
        return self

    def script(self, source, *arguments):
        return self.driver.execute_script(source, *arguments)

    def until(self, condition, what):
        wait = WebDriverWait(self.driver, PATIENCE, 0.05, [StaleElementReferenceException])
        return wait.until(lambda _: condition(), f"Gave up waiting for {what}")

    def find(self, selector, text=""):
        """The first such element that is shown, once there is one."""

        def shown():
            found = self.driver.find_elements(By.CSS_SELECTOR, selector)
            return [each for each in found if each.is_displayed() and text in each.get_property("textContent")]

        return self.until(shown, f"{selector} {text}")[0]

    def armed(self):
        self.find("[data-armed] main:not([aria-busy]) .form")
        return self

    def click(self, selector, text=""):
        """As a person does, who has had time to read what the button decides."""
        element = self.find(f":is({selector}):not([aria-disabled=true], :disabled)", text)
        self.script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def actions(self):
        return webdriver.ActionChains(self.driver, duration=0)

    def type(self, *keys):
        self.actions().send_keys(*keys).perform()

    def paste(self, text):
        """WebKit's driver takes minutes to type a long text."""
        assert self.script("return document.execCommand('insertText', false, arguments[0])", text)

    def hidden_pixels(self, box):
        return self.script("return arguments[0].scrollHeight - arguments[0].clientHeight", box)

    def screenshot(self, title):
        folder = Path(os.environ["ASKD_TEST_SCREENSHOTS"])
        folder.mkdir(parents=True, exist_ok=True)
        # WebKit takes it at the next repaint, which on a page at rest is a minute away.
        self.script("window.repaint = document.body.animate({opacity: [1, 0.999]}, {duration: 500, iterations: 999})")
        assert self.driver.save_screenshot(folder / f"{title}-{self.name}.png")
        self.script("repaint.cancel()")
        assert self.script("return document.documentElement.scrollWidth - innerWidth") <= 0, "It scrolls sideways"
