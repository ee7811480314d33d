import { loadSamples } from "./samples.ts";
import { describeSamples } from "./suite.ts";

describeSamples(
  (await loadSamples()).filter(({ quick }) => quick),
  [],
);
