import * as z from "zod";
import { parsedJson } from "./json-text.ts";
import { isAcceptedUnseen, isCreating, type Lifecycle, wasSeen } from "./lifecycle.ts";
import type { ExternalResource, ResourceRecord } from "./record.ts";
import { fenceSchema } from "./transfer.ts";

// Version 1 of a stored record. Its member names are fixed, so they are translated here, on every read and write.

const texts = z.array(z.string());
const routes = z.array(z.array(z.union([z.string(), texts])));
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
  fence: fenceSchema.optional(),
  sensitive: z
    .object({ salt: z.string(), fields: z.array(z.object({ changes: routes, outputs: routes, privateState: routes })) })
    .optional(),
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

type Stored = Readonly<Record<string, unknown>>;

interface LifecycleFlags {
  readonly stage: "intended" | "accepted" | "seen";
  readonly creating?: boolean;
  readonly doubted?: boolean;
  readonly halfBuilt?: boolean;
  readonly createdFrom?: string;
}

function flagsOf(lifecycle: Lifecycle): LifecycleFlags {
  return {
    stage: wasSeen(lifecycle) ? "seen" : isAcceptedUnseen(lifecycle) ? "accepted" : "intended",
    creating: isCreating(lifecycle) || undefined,
    doubted: lifecycle.phase === "createUnknown" || undefined,
    halfBuilt: lifecycle.tainted,
    createdFrom: lifecycle.createdFrom,
  };
}

function lifecycleOf({ stage, creating, doubted, halfBuilt: tainted, createdFrom }: LifecycleFlags): Lifecycle {
  const common = { ...(tainted && { tainted }), ...(createdFrom !== undefined && { createdFrom }) };
  if (stage === "seen")
    return creating || createdFrom
      ? { phase: "initializing", ...common }
      : { phase: "managed", ...(tainted && { tainted }) };
  if (doubted) return { phase: "createUnknown", wasAccepted: stage === "accepted", ...common };
  return { phase: stage === "accepted" ? "createAccepted" : creating ? "createPending" : "absent", ...common };
}

export function encodeExternal({ lifecycle, location, privateState, tagged, ...rest }: ExternalResource): Stored {
  return { ...rest, ...flagsOf(lifecycle), place: location, memo: privateState, marked: tagged };
}

export function decodeExternal(stored: Stored): ExternalResource {
  const { stage, creating, doubted, halfBuilt, createdFrom, place, memo, marked, ...rest } = stored;
  const lifecycle = lifecycleOf({ stage, creating, doubted, halfBuilt, createdFrom } as LifecycleFlags);
  return {
    ...rest,
    lifecycle,
    location: place,
    tagged: marked,
    ...(memo !== undefined && { privateState: memo }),
  } as ExternalResource;
}

function withClassRenamed<Failure extends { readonly class: string }>(
  failures: Readonly<Record<string, Failure>>,
  from: string,
  to: string,
): Record<string, Failure> {
  const renamed = (failure: Failure): Failure => (failure.class === from ? { ...failure, class: to } : failure);
  return Object.fromEntries(Object.entries(failures).map(([id, failure]) => [id, renamed(failure)]));
}

export function encodeRecord({ retryPolicy, external, failures, ...rest }: ResourceRecord): Stored {
  const holding = external && encodeExternal(external);
  return { ...rest, pace: retryPolicy, holding, failures: withClassRenamed(failures, "transient", "passing") };
}

export const serializeRecord = (record: ResourceRecord): string => JSON.stringify(encodeRecord(record));

/** Members that this version does not know are kept. */
export function decodeRecord(value: unknown, address: string): ResourceRecord {
  const { data, error } = record.safeParse(value);
  const path = error?.issues[0]?.path.join(".");
  if (!data) throw new MalformedRecord(address, path ? `${path} is missing or wrong` : "it is not an object");
  if (data.address !== address) throw new MalformedRecord(address, "it names another address");
  const { pace, holding, failures, ...rest } = value as z.infer<typeof record>;
  return {
    ...rest,
    retryPolicy: pace,
    ...(holding && { external: decodeExternal(holding) }),
    failures: withClassRenamed(failures, "passing", "transient"),
  } as unknown as ResourceRecord;
}

export function parseRecord(text: string, address: string): ResourceRecord {
  const value = parsedJson(text);
  if (value === undefined) throw new MalformedRecord(address, "it is not JSON");
  return decodeRecord(value, address);
}
