import { describeSuite } from "../describe-suite.ts";
import { PLANTS } from "./plants.ts";
import regressions from "./regressions.json" with { type: "json" };
import type { Scenario } from "./scenario.ts";
import suite from "./suite.ts";

describeSuite("operator", suite, {
  seeds: 20,
  regressions: regressions as Record<string, Scenario>,
  plants: PLANTS,
  page: "explanation/simulation/operator.md",
});
