// Compares the sandbox with other projects' recordings of AWS. See docs/reference/sandbox-evidence.md.
import { parseArgs } from "node:util";
import { compareWithLocalstack } from "./localstack.ts";
import { compareWithPlacebo } from "./placebo.ts";

const { localstack, custodian } = parseArgs({
  options: { localstack: { type: "string" }, custodian: { type: "string" } },
}).values;
if (!localstack && !custodian) {
  console.error("Usage: npx jiti test/recordings/main.ts [--localstack CHECKOUT] [--custodian CHECKOUT]");
  process.exit(2);
}

const outcomes = [
  ...(localstack ? compareWithLocalstack(localstack) : []),
  ...(custodian ? compareWithPlacebo(custodian) : []),
];
for (const { name, differences = [] } of outcomes) {
  if (differences.length > 0) console.log([name, ...differences].join("\n  "));
}
for (const source of new Set(outcomes.map((outcome) => outcome.source))) {
  const all = outcomes.filter((outcome) => outcome.source === source);
  const replayed = all.filter(({ differences }) => differences !== undefined);
  const agreeing = replayed.filter(({ differences }) => differences?.length === 0);
  console.log(
    `${source}: ${agreeing.length} of ${replayed.length} agree; ${all.length - replayed.length} not replayed`,
  );
}
