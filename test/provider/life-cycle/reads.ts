// The direct reads that several services' samples are made of.

import { type Context, unlessMissing } from "./samples.ts";

export const ACCOUNT = "123456789012";

type Item = Record<string, unknown>;

/** The field of each item whose `key` holds the sample's name. */
export const named = (items: readonly Item[] | undefined, key: string, name: string, field = key) =>
  (items ?? []).filter((item) => String(item[key]).includes(name)).map((item) => item[field]);

/** Calls the operations of a service that has a JSON protocol. */
export const jsonApi =
  (service: string, prefix: string) =>
  ({ outsider }: Context, operation: string, input?: object) =>
    outsider.json(service, `${prefix}.${operation}`, input);

/** The value at a path in a reply, unless there is no such resource or no such value. */
export async function valueAt(reply: Promise<unknown>, path: string): Promise<unknown[]> {
  const values = (await unlessMissing(reply)).map((found) =>
    path.split(".").reduce((value, key) => (value as Item | undefined)?.[key], found),
  );
  return values.filter((value) => value !== undefined && value !== null && value !== "");
}
