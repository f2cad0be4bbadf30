// Makes docs/report.png.

import { join } from "node:path";
import { launch, ROOT, wavelens } from "./browser.js";

const browser = await launch();
const page = await browser.newPage({ viewport: { width: 1400, height: 720 } });
await page.setContent(wavelens(["report", "examples/buggy/break.cl", "-o", "-"]).toString());
await page.locator("#findings button").first().click();
await page.screenshot({ path: join(ROOT, "docs/report.png") });
await browser.close();
