import type { Address } from "../model/address.ts";
import type { Kind } from "../model/kind.ts";
import { checkOutput, type DescribesOutputs } from "../model/outputs.ts";
import type { ResourceRecord } from "../model/record.ts";
import type { Resource } from "../model/resource.ts";
import { unknownInputs, Values } from "./graph/values.ts";
import { kindNamed, prepareAll } from "./preparation.ts";
import type { Runtime } from "./runtime.ts";

const kindOf = (runtime: Runtime, { kind }: Resource): Kind & Partial<DescribesOutputs> => kindNamed(runtime, kind);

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
  await prepareAll(runtime, sources, records);
  const values = new Values(records);
  return outputErrors(
    runtime,
    resources.map((resource) => values.withInputs(resource)),
  );
}
