import { describeSuite } from "../describe-suite.ts";
import { PLANTS } from "./plants.ts";
import regressions from "./regressions.json" with { type: "json" };
import suite from "./suite.ts";

describeSuite("compositions", suite, {
  seeds: 20,
  regressions,
  plants: PLANTS,
  page: "explanation/simulation/compositions.md",
});
