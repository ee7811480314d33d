import { describeSuite } from "../describe-suite.ts";
import { PLANTS } from "./plants.ts";
import regressions from "./regressions.json" with { type: "json" };
import suite from "./suite.ts";

describeSuite("secrets", suite, { seeds: 30, regressions, plants: PLANTS, page: "explanation/simulation/secrets.md" });
