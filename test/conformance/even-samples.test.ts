import { SAMPLES } from "./samples.ts";
import { conform } from "./suite.ts";

// The samples are split over two files so that two workers share them.
for (const sample of SAMPLES.filter((_, at) => at % 2 === 0)) conform(sample);
