import { describeSuite } from "../describe-suite.ts";
import { PLANTS } from "./plants.ts";
import regressions from "./regressions.json" with { type: "json" };
import suite from "./suite.ts";

describeSuite("plugins", suite, { seeds: 30, regressions, plants: PLANTS, page: "explanation/simulation/plugins.md" });
