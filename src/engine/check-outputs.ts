import { checkOutput } from "../model/outputs.ts";
import type { Resource } from "../model/resource.ts";
import type { StoreReader } from "../model/store.ts";
import { isResting, Locator } from "./graph/locator.ts";
import { Values } from "./graph/values.ts";
import type { Runtime } from "./runtime.ts";

/** An error for each input that has no value, and that its source's schema rules out. The kinds must be prepared. */
export function outputErrors(runtime: Runtime, resources: readonly Resource[]): string[] {
  const byAddress = new Map(resources.map((resource) => [resource.address, resource]));
  const active = resources.filter(({ policies }) => !policies.paused);
  const inputs = active
    .flatMap((resource) => resource.inputs)
    .filter(({ value, isOptional }) => value === undefined && !isOptional);
  const errors = inputs.flatMap(({ from, path, formatError }) => {
    const source = byAddress.get(from);
    const shape = source && runtime.kinds.require(source.kind).outputsOf?.(source.spec);
    const message = shape && checkOutput(shape, from, path);
    return message ? formatError(message) : [];
  });
  return [...new Set(errors)];
}

/** The same, by the stored values alone. It loads the schemas that it needs, and reads no resource. */
export async function storedOutputErrors(
  runtime: Runtime,
  resources: readonly Resource[],
  store: StoreReader,
): Promise<string[]> {
  const wanted = new Set(resources.flatMap(({ inputs }) => inputs.map(({ from }) => from)));
  await runtime.clock.hold(runtime.kinds.load(resources.map(({ kind }) => kind)));
  const sources = resources.filter(
    (resource) => wanted.has(resource.address) && runtime.kinds.require(resource.kind).outputsOf,
  );
  if (sources.length === 0) return [];
  const records = new Map((await store.list()).map(({ record }) => [record.address, record]));
  const locator = new Locator(runtime);
  for (const source of sources)
    if (!isResting(source, records.get(source.address), runtime.clock.now())) await locator.locateAndPrepare(source);
  const values = new Values(records);
  const bound = resources.map((resource) => values.bind(resource));
  return outputErrors(runtime, bound);
}
