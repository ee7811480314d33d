import * as z from "zod";
import type { ResourceRecord } from "./record.ts";

const texts = z.array(z.string());
const changes = z.array(z.object({ path: z.string() }));

const holding = z.object({
  intentId: z.string(),
  stage: z.enum(["intended", "accepted", "seen"]),
  since: z.number(),
  place: z.object({ endpoint: z.enum(["real", "local"]) }),
  identity: z.string().optional(),
  links: z.object({ provides: texts }),
  marked: z.boolean(),
  owned: texts,
  sent: z.object({ id: z.string(), changes: texts, touches: texts, showBy: z.number() }).optional(),
  losses: z.number(),
});

/** The parts that the engine relies on. What belongs to a kind, such as a spec or a memo, is that kind's to judge. */
const record = z.object({
  address: z.string(),
  kind: z.string(),
  manifest: z.object({ apiVersion: z.string(), kind: z.string(), metadata: z.object({ name: z.string() }) }),
  providerConfig: z.string(),
  policies: z.object({
    create: z.boolean(),
    update: z.boolean(),
    delete: z.boolean(),
    observeOnly: z.boolean(),
    paused: z.boolean(),
    protect: z.boolean(),
  }),
  pace: z.object({}),
  dependsOn: texts,
  specDigest: z.string(),
  generation: z.number(),
  holding: holding.optional(),
  failures: z.record(z.string(), z.object({ class: z.string(), message: z.string(), attempts: z.number() })),
  status: z.object({
    conditions: z.array(z.object({ type: z.string(), status: z.string(), reason: z.string() })),
    drift: changes.optional(),
    notes: texts.optional(),
  }),
  history: z.array(z.object({ at: z.number(), call: z.string(), summary: z.string(), changes })),
});

/** Its message names the address, and quotes nothing from the record, which may hold secrets. */
export class MalformedRecord extends Error {
  constructor(address: string, flaw: string) {
    super(`the record of ${address} is malformed (${flaw})`);
  }
}

/** Returns the value itself, with any fields that the check does not know. */
export function checkedRecord(value: unknown, address: string): ResourceRecord {
  const { data, error } = record.safeParse(value);
  const path = error?.issues[0]?.path.join(".");
  if (!data) throw new MalformedRecord(address, path ? `${path} is missing or wrong` : "it is not an object");
  if (data.address !== address) throw new MalformedRecord(address, "it names another address");
  return value as ResourceRecord;
}

export function parseRecord(text: string, address: string): ResourceRecord {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    throw new MalformedRecord(address, "it is not JSON");
  }
  return checkedRecord(value, address);
}
