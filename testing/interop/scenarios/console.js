// The web console, driven in Chromium. Its tests share one server and one browser.

import "./console/access.js";
import "./console/answering.js";
import "./console/composing.js";
import "./console/finding.js";
import "./console/phone.js";
import "./console/reading.js";
import "./console/revising.js";
import "./console/safety.js";
