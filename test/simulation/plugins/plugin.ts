// A plugin as a user would write one, with only the public API.
import { ApiError } from "../../../src/program/api-error.ts";
import { defineKind } from "../../../src/program/define-kind.ts";
import type { FaultyApi } from "./faulty-api.ts";
import type { KindName, Slot, Traits } from "./scenario.ts";
import { DEFAULT_SIZE, type Fields, Refusal, type Thing } from "./service.ts";

export const GROUP = "events.example.com";
/** In seconds: the default, and what a plugin whose API lags longer declares. */
export const showsWithin = ({ lagsLong }: Traits) => (lagsLong ? 90 : 10);

/** Empties a value and all that is in it. */
function spoil(value: unknown) {
  if (typeof value !== "object" || value === null || value instanceof AbortSignal) return;
  for (const [key, member] of Object.entries(value)) {
    spoil(member);
    Reflect.deleteProperty(value, key);
  }
}

function classified(error: unknown): never {
  if (!(error instanceof Refusal)) throw error;
  throw ApiError.fromResponse({ status: error.status, statusText: "", headers: new Headers() });
}

export function pluginOf(kind: KindName, traits: Traits, api: FaultyApi) {
  const { choosesIds, storesOwner, losesData, lagsLong, mutates } = traits;
  const { service } = api;
  let returned: unknown;
  const method =
    <Request, Result>(work: (request: Request) => Promise<Result>) =>
    async (request: Request) => {
      try {
        return await work(request).catch(classified);
      } finally {
        if (mutates) spoil(request);
      }
    };
  const read = async (signal: AbortSignal, isWanted: (thing: Thing) => boolean) => {
    const thing = await api.read(traits, isWanted, signal);
    if (!thing) return undefined;
    const { password: _password, ...fields } = structuredClone(thing.fields);
    const id = (choosesIds ? Number(thing.id) : thing.id) as string;
    const found = { id, fields, owner: storesOwner ? thing.owner : undefined, busy: thing.busyUntil > api.now() };
    returned = found;
    return found;
  };
  const write = <Request, Result>(work: (request: Request) => Promise<Result>) =>
    method((request: Request) => {
      if (mutates) spoil(returned);
      return work(request);
    });

  return defineKind<Fields>({
    group: GROUP,
    kind,
    fields: {
      slot: { type: "string" },
      size: { type: "integer", default: DEFAULT_SIZE },
      zone: { type: "string", immutable: true },
      rules: { type: "array", items: { type: "string" }, default: [] },
      password: { type: "string", writeOnly: true },
      target: { type: "string" },
      note: { type: "string" },
    },
    storesOwner,
    loses: losesData ? "its messages" : undefined,
    showsWithin: lagsLong ? `${showsWithin(traits)}s` : undefined,
    read: method(({ id, signal }) => read(signal, (thing) => thing.id === id)),
    findCreated: choosesIds ? method(({ token, signal }) => read(signal, (thing) => thing.token === token)) : undefined,
    create: write(({ name, fields, token, owner, signal }) => {
      const slot = name as Slot;
      return api.write({ action: "create", slot, fields, token }, signal, () => ({
        id: service.create(slot, fields, { owner, token }).id,
      }));
    }),
    update: write(({ id, changes, owner, signal }) =>
      api.write({ action: "update", id, fields: changes, owner }, signal, () => service.update(id, changes, owner)),
    ),
    delete: write(({ id, signal }) =>
      api.write({ action: "delete", id, fields: {} }, signal, () => service.delete(id)),
    ),
  });
}
