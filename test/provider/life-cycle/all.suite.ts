// `npm run test:provider` runs this. Add `-- -t iam.Role` to choose kinds.

import { loadSamples } from "./samples.ts";
import { describeSamples } from "./suite.ts";

const samples = await loadSamples();

describeSamples(
  samples,
  samples.filter(({ kills }) => kills),
);
