"""From an empty data folder to a verdict, in Chromium, by touch and in Spanish. Each screen is left as a picture."""

import re
from itertools import count

from playwright.sync_api import expect

from helpers.editor_phone import box, draw, ready
from helpers.pages import PHONE, expect_said, tabs
from helpers.processes import page_url, running, wait_for, wait_for_port
from leafstation.simulation.rig import PLATE_POLYGON

SPANISH_PHONE = PHONE | {"locale": "es-ES", "timezone_id": "Europe/Madrid"}
SUBMIT_TWICE = (
    "[1, 2].map(() => document.forms[0].dispatchEvent(new Event('submit', {bubbles: true, cancelable: true})))"
)
BUTTONS_WITH_A_BROKEN_WORD = """[...document.querySelectorAll('button, .button')].filter((button) => {
    const label = new Range();
    label.selectNodeContents(button);
    const lines = new Set([...label.getClientRects()].map((part) => part.top));
    return lines.size > button.innerText.split(' ').length;
}).map((button) => button.innerText)"""
ENGLISH_WORDS = re.compile(r"\b(the|and|is|not|with|of|canopy|tree|check)\b", re.IGNORECASE)


def test_a_station_is_set_up_and_kept_with_a_phone_alone(browser, webhook, tmp_path):
    numbers = count(1)

    def look(name):
        tab.screenshot(path=tmp_path / f"{next(numbers):02}-{name}.png", full_page=True)
        assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
        assert not tab.evaluate(BUTTONS_WITH_A_BROKEN_WORD)
        assert not ENGLISH_WORDS.findall(tab.inner_text("body"))

    def expect_step(number):
        expect(tab.get_by_text(f"Paso {number} de 8")).to_be_visible()

    with running("leafstation", "demo", "--empty") as demo, tabs(browser, SPANISH_PHONE) as open_tab:
        link = page_url(demo)
        wait_for_port(link)
        tab = open_tab(link)
        expect_step(1)
        tab.fill("[name=name]", "huerta ñ")
        tab.fill("[name=position]", "37,99 121,13")
        expect(tab.locator("#timezone")).to_have_value("Europe/Madrid")
        tab.select_option("#timezone", "America/Los_Angeles")
        tab.select_option("[name=crop]", label="Almendro")
        tab.tap("#save")
        expect(tab.get_by_role("alert")).to_contain_text("Al oeste de Greenwich")
        look("place")
        tab.fill("[name=position]", "37,99 -121,13")
        tab.tap("#save")

        expect_step(2)
        look("equipment")
        tab.tap("#save")
        expect(tab.locator("#fresh")).to_be_visible()
        look("aim")

        tab.close()
        tab = open_tab(link)
        look("unfinished")
        tab.get_by_role("link", name="Seguir con la puesta en marcha").tap()
        expect_step(3)
        tab.tap("#next")
        tab.tap("#by-scene")
        expect(tab.locator("#fresh")).to_be_visible()
        look("aligned")
        tab.tap("#next")

        expect_step(5)
        tab.tap("#open")
        draw(ready(tab), "oeste", box(10, 20, 195, 310))
        draw(tab, "este", box(435, 20, 195, 310))
        draw(tab, "plate", PLATE_POLYGON)
        expect(tab.locator("#shapes .reads").last).to_contain_text("termómetro")
        tab.tap("#save")
        expect_said(tab, "Guardado.")
        look("drawing")
        tab.tap("#way-out")
        look("drawn")
        tab.tap("#next")

        tab.tap("#add")
        expect(tab.get_by_role("button", name="Quitar")).to_be_visible()
        look("days")
        tab.tap("#next")
        expect_step(7)
        tab.fill("[name=address]", webhook.address)
        tab.tap("#add")
        tab.tap("[name=try]")
        wait_for(lambda: webhook.received)
        expect(tab.get_by_text("El servicio aceptó el mensaje")).to_be_visible()
        look("told")
        tab.get_by_role("button", name="Quitar").tap()
        expect(tab.locator(".list")).to_have_count(0)
        tab.tap("#next")
        expect(tab.locator(".findings li").last).to_contain_text(re.compile("Diagnóstico: (el primero|la estación ya)"))
        expect(tab.locator(".FAIL")).to_have_count(0)
        look("check")
        tab.tap("#next")

        expect(tab.locator(".row")).to_have_count(2)
        wait_for(lambda: tab.reload() and "Con estrés" in tab.locator(".row").first.inner_text())
        expect(tab.locator(".row .name").first).to_have_text("este")
        expect(tab.get_by_text("Seguir con la puesta en marcha")).to_have_count(0)
        look("verdict")

        tab.locator(".row .name").first.tap()
        tab.get_by_role("link", name="Regado").tap()
        tab.fill("[name=hours]", "2,5")
        look("watering")
        sent = tab.evaluate(SUBMIT_TWICE)
        assert sent == [True, False]
        tab.reload()
        tab.fill("[name=hours]", "2,5")
        tab.tap("#save")
        expect(tab.get_by_role("status")).to_contain_text(re.compile(r"Regado: este\. .*\(2,5 h\)"))
        look("watered")
        trees = open_tab(link)
        expect(trees.locator(".row", has_text="2,5 h")).to_have_count(1)
        tab.get_by_role("button", name="Deshacer").tap()
        wait_for(lambda: trees.reload() and "2,5 h" not in trees.inner_text("body"))

        tab.get_by_role("link", name="Ajustes").tap()
        look("settings")
        with tab.expect_download() as download:
            tab.get_by_text("Descargar una copia").tap()
        assert download.value.suggested_filename.startswith("huerta ñ-")
        tab.get_by_text("Niveles de alerta").tap()
        tab.fill("[name=on_above]", "1,3")
        tab.fill("[name=off_below]", "1,2")
        tab.tap("#save")
        look("levels")
        wait_for(lambda: trees.reload() and "sobre 1,30" in trees.inner_text("body").replace("por encima de", "sobre"))
