import queue
from contextlib import ExitStack
from dataclasses import replace

import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import edgepinn
from edgepinn.errors import BoardError
from edgepinn.viewer.feeds import Live
from edgepinn.viewer.frames import Frames
from edgepinn.viewer.viewing import Viewer
from tests.recordings import spot, write

BRIGHTEST = """
const canvas = document.querySelectorAll("figure canvas")[arguments[0]];
const green = canvas.getContext("2d").getImageData(0, 0, 32, 24).data.filter((_, index) => index % 4 == 1);
const index = green.indexOf(Math.max(...green));
return [index % 32, Math.floor(index / 32)];
"""


class Page:
    def __init__(self, browser, viewer):
        self.browser = browser
        browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
        browser.get(viewer.url)
        self.until(lambda: self.text("#time"))

    def all(self, selector):
        return self.browser.find_elements(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return "|".join(element.text for element in self.all(selector))

    def until(self, condition):
        WebDriverWait(self.browser, 60, 0.05).until(lambda _: condition())

    def seconds(self):
        return float(self.text("#time").split()[0])


@pytest.fixture
def show(browser):
    """The test fails if anything reaches the console."""
    with ExitStack() as viewers:
        yield lambda viewer: Page(browser, viewers.enter_context(viewer))
        browser.get("about:blank")
        assert browser.get_log("browser") == []


def test_a_recording_shows_images_rates_skew_and_faults(show, recording):
    page = show(edgepinn.view(recording))
    assert page.text("h1") == f"{recording.name} Simulated data"
    assert page.all("img") == []
    assert [page.browser.execute_script(BRIGHTEST, n) for n in (0, 1, 4)] == [[13, 11], [15, 11], [21, 11]]
    assert page.text(".rate").replace(" images/s", "") == "4.0|4.0|4.0|0.0|4.0"
    assert page.text(".faults") == "no faults|no faults|no faults|nack \u00d72|no faults"
    assert "did not answer" in page.text(".absent")
    assert page.text("#total, #skew, #lost") == "16.0|2.80 ms|0"
    assert page.text("#imu dd").startswith("100.0 Hz")

    page.browser.execute_script("document.getElementById('scrub').value = 5")
    page.until(lambda: page.seconds() == 5)
    assert float(page.text("#hottest").split()[0]) == pytest.approx(spot(4.85).max() - 273.15, abs=0.5)
    assert page.text("#lost") == "2"
    page.all("#play")[0].click()
    page.until(lambda: page.seconds() == 6 and page.text("#play") == "Play")


def test_four_clicks_give_the_corners_for_calibrate(show, recording):
    page = show(edgepinn.view(recording))
    corners, picture = [(3, 4), (28, 3.5), (27.5, 20), (4, 21)], page.all("figure svg")[1]
    scale = picture.size["width"] / 32

    def click(column, row):
        offset = round((column - 16) * scale), round((row - 12) * scale)
        ActionChains(page.browser, 0).move_to_element_with_offset(picture, *offset).click().perform()

    for corner in corners:
        assert page.text("#corners") == ""
        click(*corner)
    flag, _, places = page.text("#corners").partition("=")
    assert flag == "--corners 1"
    for place, corner in zip(places.split(":"), corners, strict=True):
        assert [float(number) for number in place.split(",")] == pytest.approx(corner, abs=0.21)
    click(15.5, 11.5)
    assert page.text("#corners") == ""
    assert page.all(".reading")[1].text.endswith("°C at 15, 11")


def test_no_temperature_is_shown_without_an_emissivity(show, captured, tmp_path):
    page = show(edgepinn.view(write(tmp_path / "r.mcap", replace(captured[0], emissivity=None), captured[1])))
    assert "--emissivity" in page.text("#warnings")
    assert "°C" not in page.text("body")
    assert page.browser.execute_script(BRIGHTEST, 0) == [13, 11]


def test_a_live_page_follows_its_board_and_says_when_that_fails(show, captured):
    batches = queue.Queue()

    def board():
        while items := batches.get(timeout=120):
            yield from items
        raise BoardError("the <b>overlay</b> stopped")

    viewer = Viewer(Live("Board", Frames(captured[0], None, None)), 0, ExitStack(), board())
    page = show(viewer)
    assert page.text(".rate").count("0.0") == 5
    batches.put(captured[1])
    page.until(lambda: page.seconds() == 6)
    assert page.text("#total, #skew, #lost") == "16.0|2.80 ms|2"
    batches.put(None)
    page.until(lambda: page.text("#failure") == "the <b>overlay</b> stopped")
    with pytest.raises(BoardError):
        viewer.wait()


def test_the_simulated_board_is_shown_live(show):
    page = show(edgepinn.view(board="sim", emissivity=0.95))
    page.until(lambda: page.seconds() > 1)
    assert page.text("h1") == "Board sim Live Simulated data"
    assert page.text(".faults") == "|".join(["no faults"] * 5)
    assert float(page.text("#total")) == pytest.approx(80, rel=0.03)
    assert page.text(".reading").count("°C") == 10
