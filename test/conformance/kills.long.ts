import { SAMPLES } from "./samples.ts";
import { conform } from "./suite.ts";

for (const sample of SAMPLES.filter(({ isLong }) => isLong)) conform(sample, true);
