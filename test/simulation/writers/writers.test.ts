import { describeSuite } from "../describe-suite.ts";
import { PLANTS } from "./plants.ts";
import regressions from "./regressions.json" with { type: "json" };
import suite from "./suite.ts";

describeSuite("writers", suite, { seeds: 25, regressions, plants: PLANTS, page: "explanation/simulation/writers.md" });
