import type { Address } from "../model/address.ts";
import type { Kind } from "../model/kind.ts";
import { checkOutput, type DescribesOutputs } from "../model/outputs.ts";
import type { ResourceRecord } from "../model/record.ts";
import { type Resource, unknownInputs } from "../model/resource.ts";
import { Locator } from "./graph/locator.ts";
import { Values } from "./graph/values.ts";
import type { Runtime } from "./runtime.ts";

const kindOf = (runtime: Runtime, { kind }: Resource): Kind & Partial<DescribesOutputs> => runtime.kinds.require(kind);

/** An error for each input that has no value, and that its source's schema rules out. The kinds must be prepared. */
export function outputErrors(runtime: Runtime, resources: readonly Resource[]): string[] {
  const byAddress = new Map(resources.map((resource) => [resource.address, resource]));
  const inputs = resources.filter(({ policies }) => !policies.paused).flatMap(unknownInputs);
  const errors = inputs.flatMap(({ from, path, formatError }) => {
    const source = byAddress.get(from);
    const shape = source && kindOf(runtime, source).outputsOf?.(source.spec);
    const message = shape && checkOutput(shape, from, path);
    return message ? formatError(message) : [];
  });
  return [...new Set(errors)];
}

/** The same, by the stored values alone. It loads the schemas that it needs, and reads no resource. */
export async function storedOutputErrors(
  runtime: Runtime,
  resources: readonly Resource[],
  readRecords: () => Promise<ReadonlyMap<Address, ResourceRecord>>,
): Promise<string[]> {
  const wanted = new Set(resources.flatMap(({ inputs }) => inputs.map(({ from }) => from)));
  await runtime.clock.hold(runtime.kinds.load(resources.map(({ kind }) => kind)));
  const sources = resources.filter((resource) => wanted.has(resource.address) && kindOf(runtime, resource).outputsOf);
  if (sources.length === 0) return [];
  const records = await readRecords();
  const locator = new Locator(runtime);
  // One that is paused, or waiting after a failure, causes no call.
  const isResting = ({ address, policies }: Resource): boolean =>
    policies.paused || (records.get(address)?.failures.observe?.notBefore ?? 0) > runtime.clock.now();
  for (const source of sources) if (!isResting(source)) await locator.locateAndPrepare(source);
  const values = new Values(records);
  return outputErrors(
    runtime,
    resources.map((resource) => values.withInputs(resource)),
  );
}
